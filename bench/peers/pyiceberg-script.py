"""An Iceberg table in a folder, its argument. Each line of input is "append" or "upsert", and a Parquet file."""
import sys

import pyarrow
import pyarrow.parquet as parquet
from pyiceberg.catalog.memory import InMemoryCatalog

catalog = InMemoryCatalog("bench", warehouse=f"file://{sys.argv[1]}")
catalog.create_namespace("shop")

for line in sys.stdin:
    action, file = line.strip().split(" ", 1)
    rows = parquet.read_table(file)
    if action == "append":
        schema = pyarrow.schema(field.with_nullable(True) for field in rows.schema)
        table = catalog.create_table("shop.orders", schema)
        table.append(rows)
        print(len(rows), flush=True)
    else:
        result = table.upsert(rows, join_cols=["id"])
        print(result.rows_updated + result.rows_inserted, flush=True)
