"""Reads as a recipient does. Takes a JSON list of requests on its input, and prints one answer for each."""
import json
import sys
import tempfile

import delta_sharing
import pandas


def plain(value):
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if pandas.api.types.is_list_like(value):
        return [plain(part) for part in value]
    if pandas.isna(value):
        return None
    return value.hex() if isinstance(value, bytes) else str(value)


def answer(profile, table=None, **options):
    with tempfile.NamedTemporaryFile("w", suffix=".share") as file:
        json.dump(profile, file)
        file.flush()
        if table is None:
            tables = delta_sharing.SharingClient(file.name).list_all_tables()
            return [f"{each.share}.{each.schema}.{each.name}" for each in tables]
        frame = delta_sharing.load_as_pandas(f"{file.name}#{table}", **options)
    rows = [plain(row) for row in frame.astype(object).itertuples(index=False, name=None)]
    return {"columns": list(frame.columns), "rows": sorted(rows, key=lambda row: row[0])}


def attempt(request):
    try:
        return answer(**request)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


json.dump([attempt(request) for request in json.load(sys.stdin)], sys.stdout)
