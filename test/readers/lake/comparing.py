"""Compares what a reader finds in a lake table with a Parquet file of the source's rows. A row is known by its `n`."""
import collections, json, math, operator, random
import pyarrow as pa, pyarrow.parquet as pq
from answer import answer
from recipient import from_parquet, spelled

comparisons = {"=": operator.eq, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge, "!=": operator.ne}
Filter = collections.namedtuple("Filter", "column test value type")


def type_name(type):
    """The same for each of Arrow's layouts of one type."""
    if pa.types.is_struct(type):
        return {field.name: type_name(field.type) for field in type}
    if pa.types.is_map(type):
        return ["map", type_name(type.key_type), type_name(type.item_type)]
    if pa.types.is_nested(type):
        return ["list", type_name(type.value_type)]
    return str(type).replace("large_", "").replace("_view", "")


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def passes(filter, value, order):
    if filter.test in ("is null", "is not null"):
        return (value is None) == (filter.test == "is null")
    if filter.test == "is nan":
        return is_nan(value)
    return value is not None and comparisons[filter.test](order(value), order(filter.value))


def filters_on(field, values, draw):
    """Equality with each value, and one other comparison. A file of few rows has its values as bounds."""
    pairs = [("is null", None), ("is not null", None)]
    for value in {repr(value): value for value in values if value is not None}.values():
        others = list(comparisons)[1:]
        pairs += [("is nan", None)] if is_nan(value) else [("=", value), (draw.choice(others), value)]
    return [Filter(field.name, test, value, field.type) for test, value in pairs]


def drawn_filters(schema, columns, seed, count, names):
    """So many, or with no count all. Each column is as likely as another."""
    draw = random.Random(seed)
    fields = [field for field in schema if not pa.types.is_nested(field.type) and field.name in (names or columns)]
    if count is None:
        return [filter for field in fields for filter in filters_on(field, columns[field.name], draw)]
    return [draw.choice(filters_on(field, columns[field.name], draw)) for field in draw.choices(fields, k=count)]


def difference(expected, found):
    expected, found = collections.Counter(expected), collections.Counter(found)
    sides = {"lacks": expected - found, "has extra": found - expected}
    return ", ".join(f"{name} {rows.total()}, such as {list(rows)[:2]}" for name, rows in sides.items() if rows)


def shape_of(table):
    return [json.dumps([index, field.name, type_name(field.type)]) for index, field in enumerate(table.schema)]


def rows_of(columns):
    return [json.dumps(row, default=str) for row in zip(*columns.values())]


def faults_of(check):
    try:
        return check()
    except BaseException as error:  # A panic in Rust is no Exception.
        return f"fails with {error!r}"[:500]


class Reader:
    """Made from a table's location, its store's settings, and a version or None for the latest.

    Each kind has `rows()`, the `numbers(filter)` of rows, and `files_read(filter)`. These are for where it is peculiar.
    """

    def order(self, value):
        return value

    def can_take(self, filter):
        return True

    def null_of(self, type):
        return None


def skips_files(reader, filter):
    """By their bounds, and not only for having nothing but NULL."""
    return reader.files_read(filter) < reader.files_read(filter._replace(test="is not null"))


def serve(**readers):
    def compare(table, version, source_file, seed, count, names):
        source = pq.ParquetFile(source_file).read()
        columns = source.to_pydict()
        filters = drawn_filters(source.schema, columns, seed, count, names)
        faults, skipping = [], {}
        for name, kind in readers.items():
            try:
                reader = kind(table["location"], table.get("s3"), version)
            except Exception as error:
                faults.append(f"{name} cannot open it: {error!r}")
                continue
            skipping[name] = set()

            def whole():
                found = reader.rows()
                nulls = {field.name: reader.null_of(field.type) for field in source.schema}
                rows = rows_of({key: [nulls[key] if value is None else value for value in columns[key]] for key in columns})
                return difference(shape_of(source), shape_of(found)) or difference(rows, rows_of(found.to_pydict()))

            def filtered(filter):
                expected = [n for n, value in zip(columns["n"], columns[filter.column]) if passes(filter, value, reader.order)]
                if count is None and filter.test == "=" and filter.column not in skipping[name] and skips_files(reader, filter):
                    skipping[name].add(filter.column)
                return difference(expected, reader.numbers(filter))

            found = [("all rows", faults_of(whole))]
            for each in (each for each in filters if reader.can_take(each)):
                found.append((f"{each.column} {each.test} {ascii(each.value)[:90]}", faults_of(lambda: filtered(each))))
            faults += [f"{name}, {what}: {fault}" for what, fault in found if fault]
        return {"faults": faults, "skipping": {name: sorted(found) for name, found in skipping.items()}}

    def read(table, types):
        """For each reader: the rows, as the manual's text for each value."""
        found = {name: kind(table["location"], table.get("s3"), None).rows() for name, kind in readers.items()}
        return {
            name: [[spelled(from_parquet(column[row]), type) for column, type in zip(rows.columns, types)] for row in range(len(rows))]
            for name, rows in found.items()
        }

    def versions(table):
        return next(iter(readers.values()))(table["location"], table.get("s3"), None).versions()

    answer(compare, read, versions)
