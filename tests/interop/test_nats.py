"""nats-py and flatbuffers publish scans for avdaq to archive, and read the ones that it sends."""

import asyncio
import json
import math
import struct
from contextlib import nullcontext
from pathlib import Path

import flatbuffers
import jsonschema
import nats
import pyarrow.parquet as pq
import pytest
from flatbuffers import number_types

PROJECT = Path(__file__).parents[2]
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
    jsonschema.validate(document, json.loads((PROJECT / f"schema/{name}.schema.json").read_text()))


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
    assert label.pop("sensor") == {"site": "a7", "box": "b1"}
    assert label == {"v": 1, "asset": 1001, "rotate_secs": 10, "calibration": CALIBRATION}
    assert sh("avdaq export parquet") == sh("avdaq export piped")


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ("checkpoint", f"tests/fixtures/checkpoint-v1/{LIVE}.ch08.json"),
        ("config", "tests/fixtures/spool-v1/config.json"),
        ("config", "packaging/config.json"),
    ],
)
def test_the_schemas_fit_the_projects_files(schema, path):
    validate(json.loads((PROJECT / path).read_text()), schema)


def test_the_schemas_fit_what_a_box_writes_before_its_first_part(server, sh, tmp_path):
    async def put_config(jetstream):
        bucket = await jetstream.create_key_value(bucket="avenabox", history=5)
        await bucket.put("lj2", json.dumps(CONFIG).encode())

    with_jetstream(server, put_config)
    source = f"--nats --server {server} --config-key lj2"
    sh(f"avdaq stream {source} --device sim --start 2100-01-01 --duration 1s --spool-dir spool")
    sh(f"avdaq archive {source}")

    _checksum, remembered = (tmp_path / "spool/config").read_text().split(" ", 1)
    validate(json.loads(json.loads(remembered)["document"]), "config")
    state = tmp_path / f"parquet/.archiver-state/labjacks/{LIVE}.ch09.json"
    checkpoint = json.loads(state.read_text())
    assert checkpoint["avdaq"]["last_sample"] is None
    validate(checkpoint, "checkpoint")


@pytest.mark.parametrize(
    ("is_good", "change"),
    [
        (True, {}),
        (True, {"site_id": None, "nats_stream": "", "max_channels": 14}),
        (True, {"sensor_settings": {"scan_rate": 50, "sampling_rate": 500}}),
        (True, {"sensor_settings": {"channels_enabled": [], "labjack_on_off": False}}),
        (True, {"sensor_settings": {"calibrations": {"1": {"type": "polynomial", "coeffs": [1]}}}}),
        (False, {"asset_number": -1}),
        (False, {"rotate_secs": 0}),
        (False, {"nats_stream": "a.b"}),
        (False, {"sensor_settings": {"scan_rate_hz": 0}}),
        (False, {"sensor_settings": {"sampling_rate": 0}}),
        (False, {"sensor_settings": {"scans_per_read": 100_001}}),
        (False, {"sensor_settings": {"scan_rate": 0}}),
        (False, {"sensor_settings": {"channels_enabled": [256]}}),
        (False, {"sensor_settings": {"channels_enabled": []}}),
        (False, {"sensor_settings": {"calibrations": {"x": None}}}),
        (False, {"sensor_settings": {"calibrations": {"1": {"type": "spline"}}}}),
        (False, {"sensor_settings": {"calibrations": {"1": {"type": "linear", "a": 2}}}}),
    ],
    ids=str,
)
def test_the_config_schema_and_avdaq_agree(is_good, change, sh, tmp_path):
    document = CONFIG | change
    (tmp_path / "box.json").write_text(json.dumps(document))
    reading = "avdaq import - --config box.json --channels 8"
    sh(reading, code=0 if is_good else 1, stdin=b"time,volts\n2020-01-01T00:00:00Z,1\n")
    with nullcontext() if is_good else pytest.raises(jsonschema.ValidationError):
        validate(document, "config")
