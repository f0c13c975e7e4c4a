"""Postgres to Parquet by dlt's SQL source, on its pyarrow back end. Arguments: URL, table, folder."""
import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from dlt.sources.sql_database import sql_table

url, table, folder = sys.argv[1:4]

source = sql_table("postgresql+psycopg2://" + url.split("://")[1], table=table, backend="pyarrow")
pipeline = dlt.pipeline("bench", f"{folder}/state", destination=dlt.destinations.filesystem(f"{folder}/out"))
pipeline.run(source, loader_file_format="parquet")
