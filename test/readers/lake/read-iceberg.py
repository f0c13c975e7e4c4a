"""Reads a table with `pyiceberg`, by its version hint. A snapshot's id is one more than its version."""
import math
import pyarrow as pa
from pyiceberg import expressions
from pyiceberg.table import StaticTable
from comparing import Reader, serve

comparisons = {
    "=": expressions.EqualTo, "!=": expressions.NotEqualTo,
    "<": expressions.LessThan, "<=": expressions.LessThanOrEqual,
    ">": expressions.GreaterThan, ">=": expressions.GreaterThanOrEqual,
}
tests = {"is null": expressions.IsNull, "is not null": expressions.NotNull, "is nan": expressions.IsNaN}


class Iceberg(Reader):
    def __init__(self, location, s3, version):
        properties = s3 and {
            "s3.endpoint": s3["endpoint"], "s3.region": s3["region"],
            "s3.access-key-id": s3["accessKeyId"], "s3.secret-access-key": s3["secretAccessKey"],
        }
        self.table = StaticTable.from_metadata(location, properties or {})
        self.snapshot = None if version is None else version + 1
        # It takes a filter's columns for those of the latest version, so an earlier one is filtered by its own file.
        self.own = self.table
        if version is not None:
            self.own = StaticTable.from_metadata(f"{location}/metadata/v{self.snapshot}.metadata.json", properties or {})

    def can_take(self, filter):
        """It takes an infinity for a number that no float of 32 bits has, and a name with a dot for a struct's field."""
        return "." not in filter.column and not (filter.type == pa.float32() and filter.value in (math.inf, -math.inf))

    def null_of(self, type):
        """It builds a list of structs anew from the file's, and forgets which were NULL."""
        return [] if pa.types.is_list(type) and pa.types.is_struct(type.value_type) else None

    def versions(self):
        return [snapshot.snapshot_id - 1 for snapshot in self.table.snapshots()]

    def rows(self):
        return self.table.scan(snapshot_id=self.snapshot).to_arrow()

    def numbers(self, filter):
        return self.scan(filter).to_arrow()["n"].to_pylist()

    def files_read(self, filter):
        return len(self.scan(filter).plan_files())

    def scan(self, filter):
        column, test, value, _ = filter
        condition = comparisons[test](column, value) if test in comparisons else tests[test](column)
        return self.own.scan(condition, ("n",))


serve(pyiceberg=Iceberg)
