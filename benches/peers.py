"""Each job as a user would do it without avdaq, by the peer's fastest ordinary route.

They do less than avdaq: no export sorts or drops copies, and no rewrite syncs or reads back.
"""

import json
import socket
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.parquet as pq

from archives import GAIN, OFFSET, SECOND, STOCK, TIME, VALUE


def folders(root: Path) -> list[Path]:
    return sorted(root.glob("asset*/*/ch*"))


def scan(root: Path) -> pl.LazyFrame:
    return pl.concat(
        pl.scan_parquet(folder / "*.parquet").with_columns(channel=pl.lit(folder.name))
        for folder in folders(root)
    )


def polars_export(root: Path, out: Path) -> None:
    scan(root).select(
        timestamp=pl.col(TIME).cast(pl.Datetime("ns")),
        channel="channel",
        raw_value=VALUE,
        calibrated_value=pl.col(VALUE) * GAIN + OFFSET,
        calibration_id=pl.lit("linear"),
    ).sink_csv(out)


def polars_buckets(root: Path, out: Path) -> None:
    volts = pl.col(VALUE).fill_nan(None)
    buckets = scan(root).group_by("channel", second=pl.col(TIME) // SECOND)
    summed = buckets.agg(min=volts.min(), max=volts.max(), mean=volts.mean(), count=volts.count())
    summed.sort("channel", "second").sink_csv(out)


def duckdb_buckets(root: Path, out: Path) -> None:
    rows = " union all ".join(
        f"select *, '{folder.name}' channel from '{folder}/*.parquet'" for folder in folders(root)
    )
    duckdb.sql("set enable_progress_bar = false")
    duckdb.sql(
        f"""copy (select channel, {TIME} // {SECOND} "second", min(value) "min", max(value) "max",
                avg(value) mean, count(*) count
            from ({rows}) where not isnan(value) group by all order by all)
            to '{out}' (format csv, use_tmp_file false)"""
    )


def mirrored(path: Path, root: Path, out: Path) -> Path:
    target = out / path.relative_to(root)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def pyarrow_recompress(root: Path, out: Path) -> None:
    for part in sorted(root.rglob("*.parquet")):
        pq.write_table(pq.ParquetFile(part).read(), mirrored(part, root, out), **STOCK)


def polars_dedupe(root: Path, out: Path) -> None:
    for folder in folders(root):
        rows = pl.scan_parquet(folder / "*.parquet").unique().sort(TIME)
        rows.sink_parquet(mirrored(folder / "all.parquet", root, out))


def drain(port: int, stream: str, messages: int) -> None:
    """Reads a whole stream through one push consumer, with no parsing and no acknowledgements."""
    config = {"deliver_subject": "drain", "ack_policy": "none"}
    request = json.dumps({"stream_name": stream, "config": config})
    # Each message's reply subject holds its place in the stream and in the consumer.
    last = f".{messages}.{messages}.".encode()
    with socket.create_connection(("127.0.0.1", port), timeout=60) as server:
        server.sendall(
            f'CONNECT {{"verbose":false,"headers":true}}\r\nSUB drain 1\r\n'
            f"PUB $JS.API.CONSUMER.CREATE.{stream} made {len(request)}\r\n{request}\r\n".encode()
        )
        buffer, tail = bytearray(1 << 20), b""
        while last not in tail:
            length = server.recv_into(buffer)
            if length == 0:
                raise ConnectionError("the server hung up")
            tail = (tail + buffer[max(0, length - 4096) : length])[-4096:]
