"""Other people's readers, in one process, so that Spark starts once."""
import functools, gzip, json
import duckdb, pandas as pd, polars as pl, pyarrow as pa, pyarrow.csv, pyarrow.json, pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from answer import answer
from recipient import from_parquet, newest_version, spelled


@functools.cache
def spark():
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def json_type(type, floats):
    """The Arrow type of a value in a JSON file, by the table of values in the manual."""
    kind = type["kind"]
    if kind == "list":
        return pa.list_(json_type(type["element"], floats))
    if kind == "struct":
        return pa.struct([(field["name"], json_type(field["type"], floats)) for field in type["fields"]])
    if kind == "map":
        return pa.list_(pa.struct([(part, json_type(type[part], floats)) for part in ("key", "value")]))
    return {"boolean": pa.bool_(), "integer": pa.int64(), "float": floats}.get(kind, pa.string())


def json_schema(columns, floats=pa.float64()):
    return pa.schema([(column["name"], json_type(column["type"], floats)) for column in columns])


def names(columns):
    return [column["name"] for column in columns]


def pyarrow_csv(path, columns):
    text = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(names(columns), pa.string()),
        null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False,
    )
    return pa.csv.read_csv(path, parse_options=pa.csv.ParseOptions(newlines_in_values=True), convert_options=text)


def pyarrow_json(path, columns):
    """Columns of floats are left out of the schema, as pyarrow takes "NaN" only for a string."""
    known = [field for field, other in zip(json_schema(columns), json_schema(columns, pa.null())) if field == other]
    return pa.json.read_json(path, parse_options=pa.json.ParseOptions(explicit_schema=pa.schema(known)))


def duckdb_json(path, columns):
    types = dict(zip(names(columns), map(str, duckdb.from_arrow(json_schema(columns).empty_table()).types)))
    return duckdb.execute("FROM read_json(?, columns = ?, hive_partitioning = false)", [path, types]).to_arrow_table()


def from_pandas(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


readers = {
    "pyarrow": {
        "parquet": lambda path, _: pq.read_table(path),
        "csv": pyarrow_csv,
        "json": pyarrow_json,
    },
    "pandas": {
        "parquet": lambda path, _: from_pandas(pd.read_parquet(path, dtype_backend="pyarrow")),
        "csv": lambda path, _: from_pandas(pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])),
        "json": lambda path, _: from_pandas(pd.DataFrame(map(json.loads, gzip.open(path)), dtype=object)),
    },
    "polars": {
        "parquet": lambda path, _: pl.read_parquet(path).to_arrow(),
        "csv": lambda path, _: pl.read_csv(path, infer_schema=False).to_arrow(),
        "json": lambda path, columns: pl.read_ndjson(
            path, schema=pl.from_arrow(json_schema(columns, pa.string()).empty_table()).schema
        ).to_arrow(),
    },
    "DuckDB": {
        "parquet": lambda path, _: duckdb.read_parquet(path, hive_partitioning=False).to_arrow_table(),
        "csv": lambda path, _: duckdb.read_csv(
            path, header=True, sep=",", all_varchar=True, allow_quoted_nulls=False, hive_partitioning=False
        ).to_arrow_table(),
        "json": duckdb_json,
    },
    "Spark": {
        "parquet": lambda path, _: spark().read.parquet(path).toArrow(),
        "csv": lambda path, _: spark().read.csv(
            path, header=True, multiLine=True, escape='"', lineSep="\n", nullValue="\0"
        ).toArrow(),
        "json": lambda path, columns: spark().read.json(
            path, schema=from_arrow_schema(json_schema(columns)), mode="FAILFAST"
        ).toArrow(),
    },
}


def read(reader, root, table, paths=None):
    """The rows in the files of a table's newest version, or in `paths`, as the manual's text for each value."""
    shape, delivered = newest_version(root, table)
    columns = shape["columns"]
    files = [readers[reader][shape["format"]["type"]](path, columns) for path in paths or delivered]
    return [
        [spelled(from_parquet(file[column["name"]][row]), column["type"]) for column in columns]
        for file in files for row in range(file.num_rows)
    ]


def python(code, result):
    """Runs code, and gives the rows of the table that it leaves in the variable `result`."""
    if "pyspark" in code:
        spark()
    scope = {}
    exec(code, scope)
    table = scope[result]
    return (table.toArrow() if hasattr(table, "toArrow") else pa.table(table)).to_pylist()


def sql(statements, database=":memory:"):
    with duckdb.connect(database) as connection:
        return connection.execute(statements).to_arrow_table().to_pylist()


answer(read, python, sql)
