"""Postgres to Parquet by ADBC and pyarrow, in two streams. Arguments: URL, table, folder, the middle page."""
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as parquet
from adbc_driver_postgresql import dbapi

url, table, folder, middle = sys.argv[1:]


def copy(half, side):
    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table} WHERE ctid {side} '({middle},0)'")
        batches = cursor.fetch_record_batch()
        with parquet.ParquetWriter(f"{folder}/{half}.parquet", batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


with ThreadPoolExecutor() as threads:
    list(threads.map(copy, [0, 1], ["<", ">="]))
