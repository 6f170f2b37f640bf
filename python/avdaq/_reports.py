"""The JSON Lines of a report as a table, with the same columns whether it has rows or not."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import pyarrow as pa

Rows = Sequence[Mapping[str, object]]

_TIME = pa.timestamp("ns", "UTC")


def _measured(name: str, kind: pa.DataType, unit: str) -> pa.Field:
    return pa.field(name, kind, metadata={"unit": unit})


_CHANNEL = [pa.field("asset", pa.int64()), pa.field("channel", pa.int64())]
_LISTING = [
    *_CHANNEL,
    pa.field("first", _TIME),
    pa.field("last", _TIME),
    pa.field("rows", pa.int64()),
    pa.field("files", pa.int64()),
    pa.field("bytes", pa.int64()),
    _measured("rate_hz", pa.float64(), "Hz"),
    pa.field("unit", pa.string()),
    pa.field("name", pa.string()),
    _measured("range", pa.float64(), "V"),
]
_LISTING_BY = {
    "day": [pa.field("day", pa.date32())],
    "file": [pa.field("day", pa.date32()), pa.field("path", pa.string())],
    "calibration": [pa.field("calibration", pa.string())],
}
_GAPS = [
    *_CHANNEL,
    pa.field("kind", pa.string()),
    pa.field("start", _TIME),
    pa.field("end", _TIME),
    _measured("seconds", pa.float64(), "s"),
    pa.field("samples", pa.int64()),
]


def listing(rows: Rows, by: str) -> pa.Table:
    return _table(rows, _LISTING + _LISTING_BY.get(by.lower(), []))


def gaps(rows: Rows) -> pa.Table:
    return _table(rows, _GAPS)


def with_shared_unit(vehicles: pa.Table) -> pa.Table:
    """Puts the unit into the schema too, if all rows have the same."""
    units = vehicles["unit"].unique().to_pylist()
    if len(units) != 1 or units[0] is None:
        return vehicles
    fields = [
        field.with_metadata({"unit": units[0]}) if field.name in ("peak", "baseline") else field
        for field in vehicles.schema
    ]
    return pa.table(vehicles.columns, schema=pa.schema(fields, vehicles.schema.metadata))


def _table(rows: Rows, fields: list[pa.Field]) -> pa.Table:
    columns = [_column([row.get(field.name) for row in rows], field.type) for field in fields]
    return pa.table(columns, schema=pa.schema(fields))


def _column(cells: list[object], kind: pa.DataType) -> pa.Array:
    if kind == _TIME:
        return pa.array(cells, pa.string()).cast(kind)
    if kind == pa.date32():
        return pa.array(cells, pa.string()).cast(pa.timestamp("s")).cast(kind)
    # A calibration's keys depend on its type, so it stays JSON.
    return pa.array([json.dumps(it) if isinstance(it, dict) else it for it in cells], kind)
