"""Prints a digest of what each Parquet reader gets from each file, as JSON.

It runs under today's readers and under the oldest that must open our files.
"""

import hashlib
import json
import sys
from io import BytesIO

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def with_parquet_rs(path):
    import arro3.io  # Only the old set has it.

    stream = BytesIO()
    arro3.io.write_ipc_stream(arro3.io.read_parquet(path), stream, compression=None)
    return pa.ipc.open_stream(stream.getvalue()).read_all()


def with_duckdb(path):
    return pa.table(duckdb.sql(f"from '{path}'").arrow())


READERS = {
    "pyarrow": pq.read_table,
    "polars": lambda path: pl.read_parquet(path).to_arrow(),
    "duckdb": with_duckdb,
    "parquet-rs": with_parquet_rs,
}


def digest(column):
    """Of every value's bits. DuckDB keeps a zoned time in microseconds, so all are cut to those."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", "UTC"), safe=False).cast(pa.int64())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        nulls = np.asarray(column.is_null())
        content = nulls.tobytes() + np.asarray(column.fill_null(0)).tobytes()
    else:
        content = json.dumps(column.to_pylist()).encode()
    return hashlib.sha256(content).hexdigest()


def digests(table):
    return {name: digest(table[name]) for name in table.column_names}


if __name__ == "__main__":
    reader, *paths = sys.argv[1:]
    print(json.dumps({path: digests(READERS[reader](path)) for path in paths}))
