"""Upkeep of parts that pyarrow wrote, judged by what pyarrow and DuckDB then read."""

import json

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archives import (
    CALIBRATION,
    SCHEMA,
    SECOND,
    START,
    STOCK,
    TIME,
    VALUE,
    Recording,
    write_archive,
    write_part,
)

CH08 = "parquet/asset1001/2026-09-23/ch08"
TIMES, VOLTS = next(Recording(minutes=1).stretches(8))
TABLE = pa.table([TIMES, VOLTS], schema=SCHEMA)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / CH08).mkdir(parents=True)
    return tmp_path / CH08


def parts(folder):
    return sorted(folder.glob("*.parquet"))


def stored(folder):
    """Every row as time and bits, copies included, sorted."""
    table = pa.concat_tables(pq.read_table(part).cast(SCHEMA) for part in parts(folder))
    rows = np.stack([table[TIME].to_numpy(), table[VALUE].to_numpy().view(np.int64)], axis=1)
    return rows[np.lexsort(rows.T[::-1])]


def originals(rows=slice(None)):
    return np.stack([TIMES[rows], VOLTS[rows].view(np.int64)], axis=1)


def keys(part):
    return {key.decode(): text.decode() for key, text in pq.read_metadata(part).metadata.items()}


def salvaged(report):
    return next(line for line in map(json.loads, report.splitlines()) if line["type"] == "salvage")


@pytest.mark.parametrize(("kind", "command"), [("legacy", "recompress"), ("replayed", "dedupe")])
def test_a_rewrite_leaves_each_sample_once_in_one_part_a_window(
    sh, tmp_path, folder, kind, command
):
    write_archive(tmp_path / "parquet", kind, Recording(channels=[8], rate=200, minutes=14))
    rows, export = np.unique(stored(folder), axis=0), sh("avdaq export")
    sh(f"avdaq {command}")
    assert np.array_equal(stored(folder), rows)
    assert sh("avdaq export") == export
    cells = f"select distinct filename, {TIME} // {300 * SECOND} from '{folder}/*.parquet'"
    assert len(duckdb.sql(cells).fetchall()) == len(parts(folder)) == 3
    assert all(json.loads(keys(part)["calibration"]) == CALIBRATION for part in parts(folder))


@pytest.mark.parametrize(
    "command",
    [
        "recompress --all",
        "dedupe --rotate-secs 20",
        """recalibrate --channels 8 --calibration '{"type":"identity"}'""",
    ],
)
def test_metadata_that_we_do_not_know_survives(sh, folder, command):
    calibration = json.dumps(CALIBRATION | {"certificate": "C-17"})
    table = TABLE.replace_schema_metadata({"calibration": calibration, "site": "µ north"})
    pq.write_table(table, folder / "part-0001.parquet")
    sh(f"avdaq {command}")
    for part in parts(folder):
        assert pq.read_metadata(part).created_by.startswith("avdaq")
        assert keys(part)["site"] == "µ north"
        assert keys(part)["avdaq.original_calibration"] == calibration


def test_pyarrow_sees_a_corrected_calibration_and_the_one_it_replaced(sh, folder):
    table = TABLE.replace_schema_metadata({"calibration": json.dumps(CALIBRATION)})
    pq.write_table(table, folder / "part-0001.parquet")
    new = {"id": "2026b", "type": "polynomial", "coeffs": [1.0, 2.0]}
    edges = "--start 2026-09-23T12:00:10 --before 2026-09-23T12:00:20"
    sh(f"avdaq recalibrate --channels 8 {edges} --calibration '{json.dumps(new)}'")
    assert np.array_equal(stored(folder), originals())
    tables = [pq.read_table(part) for part in parts(folder)]
    found = [json.loads(table.schema.metadata[b"calibration"]) for table in tables]
    assert found == [CALIBRATION, new, CALIBRATION]
    assert np.array_equal(tables[1][TIME], TIMES[(TIMES - START) // (10 * SECOND) == 1])
    assert json.loads(keys(parts(folder)[1])["avdaq.replaced_calibrations"]) == [CALIBRATION]


LAYOUTS = {
    "legacy": {"compression": "none"},
    "plain": {"compression": "none", "use_dictionary": False},
    "stock": STOCK,
    "version 2 pages": STOCK | {"data_page_version": "2.0"},
    "page checksums": STOCK | {"write_page_checksum": True},
}


@pytest.mark.parametrize("nullable", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_that_was_cut_short_gives_back_its_whole_row_groups(sh, folder, layout, nullable):
    table, part = pa.table({TIME: TIMES, VALUE: VOLTS}), folder / "part-0001.parquet"
    pq.write_table(table if nullable else TABLE, part, row_group_size=1000, **LAYOUTS[layout])
    torn = pq.read_metadata(part).row_group(70).column(1).data_page_offset + 50
    part.write_bytes(part.read_bytes()[:torn])
    write_part(folder, TIMES[:0], VOLTS[:0])
    report = salvaged(sh("avdaq quarantine-repair --json --delete", 3))
    assert (report["added"], report["deleted"]) == (70_000, False)
    assert report["unverified"] == (layout != "page checksums")
    assert np.array_equal(stored(folder), originals(slice(70_000)))
    assert all(json.loads(keys(part)["calibration"]) == CALIBRATION for part in parts(folder))


def test_a_row_group_that_fails_its_checksum_is_left_out(sh, folder):
    part = folder / "part-0001.parquet"
    pq.write_table(TABLE, part, row_group_size=1000, compression="none", write_page_checksum=True)
    content = bytearray(part.read_bytes())
    content[pq.read_metadata(part).row_group(70).column(1).data_page_offset + 500] ^= 1
    part.write_bytes(content)
    sh("avdaq quarantine-repair", 3)
    assert np.array_equal(stored(folder), originals(np.r_[:70_000, 71_000 : len(TIMES)]))
