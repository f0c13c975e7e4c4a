"""Postgres to Parquet by dlt, fed Arrow batches by ADBC. Arguments: URL, table, folder."""
import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from adbc_driver_postgresql import dbapi

url, table, folder = sys.argv[1:4]


@dlt.resource(name=table)
def batches():
    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table}")
        yield from cursor.fetch_record_batch()


pipeline = dlt.pipeline("bench", f"{folder}/state", destination=dlt.destinations.filesystem(f"{folder}/out"))
pipeline.run(batches, loader_file_format="parquet")
