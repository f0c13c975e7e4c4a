"""The two ways in which `deltalake` reads a table. They skip files by different code."""
import math, re
import pyarrow as pa, pyarrow.dataset as ds
from deltalake import DeltaTable, QueryBuilder
from comparing import Reader, comparisons, serve


def open_table(location, s3, version):
    options = s3 and {
        "endpoint": s3["endpoint"], "region": s3["region"], "allow_http": "true",
        "access_key_id": s3["accessKeyId"], "secret_access_key": s3["secretAccessKey"],
    }
    return DeltaTable(location, version=version, storage_options=options)


class Dataset(Reader):
    def __init__(self, *place):
        self.table = open_table(*place)
        self.dataset = self.table.to_pyarrow_dataset()

    def versions(self):
        return sorted(commit["version"] for commit in self.table.history())

    def rows(self):
        return self.dataset.to_table()

    def numbers(self, filter):
        return self.dataset.to_table(["n"], self.condition(filter))["n"].to_pylist()

    def files_read(self, filter):
        return len(list(self.dataset.get_fragments(self.condition(filter))))

    def condition(self, filter):
        field = ds.field(filter.column)
        if filter.test in comparisons:
            return comparisons[filter.test](field, pa.scalar(filter.value, filter.type))
        return {"is null": field.is_null, "is not null": field.is_valid, "is nan": field.is_nan}[filter.test]()


class Sql(Reader):
    def __init__(self, *place):
        self.table = open_table(*place)
        self.queries = QueryBuilder().register("t", self.table)

    def order(self, value):
        """DataFusion puts NaN last, and -0 before 0."""
        if not isinstance(value, float):
            return value
        return (1,) if math.isnan(value) else (0, value, math.copysign(1, value))

    def can_take(self, filter):
        """It fails on a name with a dot, which it takes for a struct's field."""
        return "." not in filter.column

    def run(self, sql):
        return pa.table(self.queries.execute(sql).read_all())

    def rows(self):
        return self.run("SELECT * FROM t")

    def numbers(self, filter):
        return self.run(self.select(filter))["n"].to_pylist()

    def files_read(self, filter):
        plan = str(self.run(f"EXPLAIN ANALYZE {self.select(filter)}").to_pylist())
        return int(re.search(r"count_files_scanned=(\d+)", plan)[1])

    def select(self, filter):
        name = '"' + filter.column.replace('"', '""') + '"'
        if filter.test == "is nan":
            return f"SELECT n FROM t WHERE isnan({name})"
        return f"SELECT n FROM t WHERE {name} {filter.test} {self.literal(filter) if filter.test in comparisons else ''}"

    def literal(self, filter):
        value, type = filter.value, filter.type
        if isinstance(value, bytes):
            return f"X'{value.hex()}'"
        text = "'" + (format(value, "f") if pa.types.is_decimal(type) else str(value)).replace("'", "''") + "'"
        if pa.types.is_timestamp(type):
            zone = 'Some("UTC")' if type.tz else "None"
            return f"arrow_cast({text}, 'Timestamp(Microsecond, {zone})')"
        if pa.types.is_decimal(type):
            return f"{text}::DECIMAL({type.precision}, {type.scale})"
        names = {"int32": "INT", "int64": "BIGINT", "bool": "BOOLEAN", "date32[day]": "DATE"}
        return text if pa.types.is_string(type) else f"{text}::{names.get(str(type), type)}"


serve(deltalake=Dataset, deltalake_sql=Sql)
