"""Other programs read our parts bit for bit, and we read theirs."""

import io
import json

import duckdb
import fastparquet
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archives import SCHEMA, START, T7_STEP, TIME, VALUE, Recording, write_archive, write_part

RNG = np.random.default_rng(1)
CH08 = "parquet/asset001/2026-09-23/ch08"
SIGNALS = {
    "awkward": np.array([np.nan, -0.0, 0.0, 5e-324, 1e308, 0.1] * 50),
    "one row": np.array([1.5]),
    "one value": np.full(5000, 0.25),
    "quiet": RNG.integers(0, 12, 40_000) / 8,
    "gauge": next(Recording(minutes=1).stretches(8))[1],
    "roaming": np.cumsum(RNG.integers(-40, 41, 50_000)) / 1024,
    "70,000 values": RNG.permutation(140_000) % 70_000 / 7,
    "all distinct": RNG.random(140_000),
}
CLOCKS = {
    "even": lambda count: START + np.arange(count) * 500_000,
    "uneven": lambda count: START + np.cumsum(RNG.integers(1, 2_000_000, count)),
    "steps of 28 and 29 bits": lambda count: (
        START
        + np.cumsum(np.where(np.arange(count) % 99 > 96, 2**28 + np.arange(count) // 9000 - 2, 1))
    ),
    "long gaps": lambda count: (
        START + np.arange(count) * (280 * 10**9 // count) // 9**11 * 9**11 + np.arange(count)
    ),
}
READERS = {
    "pyarrow": pq.read_table,
    "duckdb": lambda path: duckdb.sql(f"from '{path}'").fetchnumpy(),
    "polars": pl.read_parquet,
    "fastparquet": lambda path: fastparquet.ParquetFile(io.BytesIO(path.read_bytes())).to_pandas(),
}


def as_csv(times, volts):
    rows = (f"{time},{value!r}\n" for time, value in zip(times, volts.tolist(), strict=True))
    return ("time,ch08\n" + "".join(rows)).encode()


def assert_same_bits(table, times, volts, note=""):
    assert np.array_equal(np.asarray(table[TIME]), times), note
    assert np.asarray(table[VALUE]).tobytes() == volts.tobytes(), note


def exported(sh, code=0):
    table = pa.ipc.open_stream(sh("avdaq export --format arrow --time unix-ns", code)).read_all()
    return {TIME: table["timestamp"], VALUE: table["raw_value"]}


def size(root):
    return sum(part.stat().st_size for part in root.rglob("*.parquet"))


@pytest.mark.parametrize(
    ("signal", "clock"),
    sorted({(signal, "even") for signal in SIGNALS} | {("quiet", clock) for clock in CLOCKS}),
)
def test_every_reader_gets_our_bits(sh, tmp_path, signal, clock):
    volts = SIGNALS[signal]
    times, part = CLOCKS[clock](len(volts)), tmp_path / CH08 / "part-0001.parquet"
    sh("avdaq import - | avdaq archive", stdin=as_csv(times, volts))
    for effort in "true", "avdaq recompress --all --best":
        sh(effort)
        for name, read in READERS.items():
            assert_same_bits(read(part), times, volts, f"{name} after `{effort}`")


def test_a_part_has_the_schema_metadata_and_encodings_of_the_format(sh, tmp_path):
    sh("avdaq stream --device sim --channels 8 --start 2026-09-23 --duration 9s | avdaq archive")
    file = pq.ParquetFile(tmp_path / CH08 / "part-0001.parquet")
    assert file.schema_arrow == SCHEMA
    assert json.loads(file.metadata.metadata[b"calibration"]) == {"id": None, "type": "identity"}
    assert file.num_row_groups == 1
    times, values = map(file.metadata.row_group(0).column, (0, 1))
    assert times.compression == values.compression == "ZSTD"
    assert "DELTA_BINARY_PACKED" in times.encodings
    assert "RLE_DICTIONARY" in values.encodings


WRITERS = {
    "pyarrow": pq.write_table,
    "pyarrow v2": lambda t, path: pq.write_table(t, path, data_page_version="2.0"),
    "pyarrow gzip": lambda t, path: pq.write_table(t, path, compression="gzip"),
    "pyarrow brotli": lambda t, path: pq.write_table(t, path, compression="brotli"),
    "pyarrow lz4": lambda t, path: pq.write_table(t, path, compression="lz4"),
    "pyarrow split": lambda t, path: pq.write_table(
        t, path, use_dictionary=False, use_byte_stream_split=True, write_statistics=False
    ),
    "polars": lambda t, path: pl.from_arrow(t).write_parquet(path),
    "duckdb": lambda t, path: duckdb.from_arrow(t).write_parquet(str(path)),
    "pandas": lambda t, path: t.to_pandas().to_parquet(path, index=False),
    "fastparquet": lambda t, path: fastparquet.write(str(path), t.to_pandas()),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_we_sort_and_dedupe_every_writers_part(sh, tmp_path, writer):
    volts = np.append(SIGNALS["gauge"][:9000], np.nan)
    times = CLOCKS["even"](len(volts))
    order = np.append(np.roll(np.arange(len(volts)), 700), np.arange(100))
    (tmp_path / CH08).mkdir(parents=True)
    table = pa.table({TIME: times[order], VALUE: volts[order]})
    WRITERS[writer](table, tmp_path / CH08 / "part-0001.parquet")
    assert_same_bits(exported(sh), times, volts)


def test_zero_rows_are_fine_and_a_foreign_part_is_named(sh, tmp_path):
    times, volts, folder = CLOCKS["even"](300), SIGNALS["awkward"], tmp_path / CH08
    write_part(folder, times, volts, legacy=True)
    write_part(folder, times[:0], volts[:0])
    assert_same_bits(exported(sh), times, volts)
    later = pa.table({TIME: times + 1, VALUE: volts})
    for table, cause in [
        (pa.table(pd.DataFrame({"x": [1]})), b"its columns are x"),
        (later.replace_schema_metadata({"calibration": "{"}), b"calibration does not parse"),
    ]:
        pq.write_table(table, folder / "part-0003.parquet")
        assert_same_bits(exported(sh, 3), times, volts)
        assert cause in sh("avdaq export 2>&1 >/dev/null", 3)


UNSUPPORTED = {
    "microseconds": lambda t: t.cast(pa.schema({TIME: pa.timestamp("us"), VALUE: pa.float64()})),
    "spline": lambda t: t.replace_schema_metadata({"calibration": '{"type":"spline"}'}),
    "before 1970": lambda t: t.set_column(0, TIME, pa.array([-5, 1, 2])),
    "no time": lambda t: t.set_column(0, TIME, pa.array([START, None, START + 2])),
}


@pytest.mark.parametrize("cause", UNSUPPORTED)
@pytest.mark.parametrize("name", ["part-0002.parquet", "part-0002.parquet.corrupt.quarantined-1-0"])
def test_a_sound_file_that_we_cannot_read_is_named_and_left(sh, tmp_path, cause, name):
    times, folder = CLOCKS["even"](300), tmp_path / CH08
    write_part(folder, times, SIGNALS["awkward"])
    table = pa.table({TIME: times[:3] + 10**9, VALUE: [1.0, 2.0, 3.0]})
    pq.write_table(UNSUPPORTED[cause](table), folder / name)
    content = (folder / name).read_bytes()
    for command in "verify", "quarantine-repair --delete":
        finding, _summary = map(json.loads, sh(f"avdaq {command} --json", 3).splitlines())
        assert (finding["kind"], finding["fix"]) == ("unsupported", None)
        assert cause in finding["detail"]
    sh("avdaq dedupe || [ $? = 3 ]")
    assert (folder / name).read_bytes() == content


def test_verify_notes_a_part_whose_calibration_pandas_dropped(sh, tmp_path):
    times, volts = CLOCKS["even"](300), SIGNALS["awkward"]
    parts = [write_part(tmp_path / CH08, times + second * 10**9, volts) for second in range(3)]
    assert sh("avdaq verify") == b""
    pd.read_parquet(parts[1]).to_parquet(parts[1], index=False)
    finding, _summary = map(json.loads, sh("avdaq verify --json").splitlines())
    assert (finding["kind"], finding["path"]) == ("no_calibration", f"{CH08}/{parts[1].name}")


@pytest.mark.parametrize(("kind", "most"), [("stock", 0.82), ("distinct", 1.02)])
def test_our_parts_are_no_larger_than_promised(sh, tmp_path, kind, most):
    write_archive(tmp_path / "parquet", kind, Recording(channels=[8], minutes=5))
    stock = size(tmp_path / "parquet")
    sh("avdaq recompress --all")
    assert size(tmp_path / "parquet") <= most * stock


def test_a_plain_recompress_says_what_it_has_left(sh, tmp_path):
    write_archive(tmp_path / "parquet", "stock", Recording(channels=[8], rate=10, minutes=1))
    assert b"--all takes them too" in sh("avdaq recompress 2>&1")
    assert b"--all" not in sh("avdaq recompress --all 2>&1")


def test_a_slow_swell_over_many_values_is_no_larger_than_stock(sh, tmp_path):
    swell = np.convolve(np.random.default_rng(2).normal(0, 40, 12_199), np.hanning(200), "valid")
    volts = (np.rint(swell).astype(np.float32) * T7_STEP).astype(np.float64)
    part = write_part(tmp_path / CH08, START + np.arange(len(volts)) * 10**7, volts)
    stock = part.stat().st_size
    sh("avdaq recompress --all")
    assert part.stat().st_size <= stock
