"""nats-py and flatbuffers publish scans for avdaq to archive, and read the ones that it sends."""

import asyncio
import json
import math
import struct
from pathlib import Path

import flatbuffers
import jsonschema
import nats
import pyarrow.parquet as pq
import pytest
from flatbuffers import number_types

SCHEMAS = Path(__file__).parents[2] / "schema"
LIVE = "avenars.a7.b1.lj2.live"
START = 1_577_836_800 * 10**9
CALIBRATION = {"id": "gauge\r\nNats-Rollup: all", "type": "linear", "a": 2.5, "b": -1, "unit": "µε"}
CONFIG = {
    "labjack_name": "LJ2",
    "asset_number": 1001,
    "site_id": "a7",
    "box_id": "b1",
    "rotate_secs": 10,
    "sensor_settings": {
        "scans_per_read": 50,
        "scan_rate_hz": 100,
        "channels_enabled": [8, 9],
        "gains": 1,
        "calibrations": {"8": CALIBRATION},
    },
}


@pytest.fixture(autouse=True)
def config(tmp_path):
    (tmp_path / "box.json").write_text(json.dumps(CONFIG))


def with_jetstream(url, work):
    async def run():
        client = await nats.connect(url)
        try:
            return await work(client.jetstream(timeout=60))
        finally:
            await client.close()

    return asyncio.run(run())


def encode(first, interval, sequence, values):
    """A Scan with a sixth field, as a future device might send."""
    builder = flatbuffers.Builder()
    builder.StartVector(8, len(values), 8)
    for value in reversed(values):
        builder.PrependFloat64(value)
    vector = builder.EndVector()
    builder.StartObject(6)
    builder.PrependUint64Slot(0, first, 0)
    builder.PrependUint64Slot(1, interval, 0)
    builder.PrependFloat64Slot(2, 1e9 / interval, 0)
    builder.PrependUint64Slot(3, sequence, 0)
    builder.PrependUOffsetTRelativeSlot(4, vector, 0)
    builder.PrependUint32Slot(5, 7, 0)
    builder.Finish(builder.EndObject())
    return bytes(builder.Output())


def decode(payload):
    table = flatbuffers.Table(payload, struct.unpack_from("<I", payload)[0])
    first, interval, sequence = (
        table.GetSlot(at, 0, number_types.Uint64Flags) for at in (4, 6, 10)
    )
    vector = table.Offset(12)
    values = struct.unpack_from(f"<{table.VectorLen(vector)}d", payload, table.Vector(vector))
    return first, interval, sequence, values


def rows(first, interval, values):
    return [(first + at * interval, struct.pack("<d", value)) for at, value in enumerate(values)]


def archived(parts):
    columns = pq.read_table(parts).to_pydict()
    bits = (struct.pack("<d", value) for value in columns["value"])
    return list(zip(columns["timestamp_unix_ns"], bits, strict=True))


def validate(document, name):
    jsonschema.validate(document, json.loads((SCHEMAS / f"{name}.schema.json").read_text()))


def test_another_publishers_scans_are_archived_bit_for_bit(server, sh, tmp_path):
    values = [0.1, -0.0, math.nan, math.inf, 5e-324, 2.5, 1 / 3]
    reads = [(START + read * 7 * 10**9, 10**9, read, values) for read in range(4)]

    async def publish(jetstream):
        await jetstream.add_stream(name="labjacks", subjects=[f"{LIVE}.*"])
        for read in reads:
            await jetstream.publish(f"{LIVE}.ch08", encode(*read))

    with_jetstream(server, publish)
    sh(f"avdaq archive --nats --server {server} --config box.json")

    parts = sorted(tmp_path.glob("parquet/asset1001/2020-01-01/ch08/*"))
    assert len(parts) == 3
    assert archived(parts) == rows(START, 10**9, values * 4)
    assert json.loads(pq.read_metadata(parts[0]).metadata[b"calibration"]) == CALIBRATION
    state = tmp_path / f"parquet/.archiver-state/labjacks/{LIVE}.ch08.json"
    checkpoint = json.loads(state.read_text())
    assert checkpoint["archived_through_seq"] == 4
    validate(checkpoint, "checkpoint")
    validate(CONFIG, "config")


def test_our_scans_are_read_by_others_and_archived_as_from_a_pipe(server, sh, tmp_path):
    sampling = "avdaq stream --device sim --config box.json --start 2020-01-01 --duration 15s"
    sh(f"{sampling} | avdaq archive piped")
    sh(f"{sampling} --nats --server {server}")
    sh(f"avdaq archive --nats --server {server} --site a7 --box b1 --source lj2")

    async def read(jetstream):
        subscription = await jetstream.subscribe(f"{LIVE}.ch08")
        return [await subscription.next_msg(timeout=60) for _ in range(30)]

    messages = with_jetstream(server, read)
    scans = [decode(message.data) for message in messages]
    assert [sequence for _, _, sequence, _ in scans] == list(range(30))
    sent = [row for first, interval, _, values in scans for row in rows(first, interval, values)]
    assert sent == archived(sorted(tmp_path.glob("piped/asset1001/*/ch08/*")))
    label = json.loads(messages[0].headers["Avdaq-Label"])
    assert label == {"v": 1, "asset": 1001, "rotate_secs": 10, "calibration": CALIBRATION}
    assert sh("avdaq export parquet") == sh("avdaq export piped")
