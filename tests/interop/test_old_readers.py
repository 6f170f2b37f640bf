"""Every Parquet file that avdaq writes opens with the same values in old readers and new."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from conftest import PROJECT
from read_parquet import digests
from test_parts import CLOCKS, SIGNALS, as_csv

SHAPES = ["", "--wide", "--every 100ms", "--every 1s --wide", "--time elapsed", "--time unix-ns"]
READERS = [("old", name) for name in ["parquet-rs", "polars", "pyarrow", "duckdb"]] + [
    ("new", name) for name in ["polars", "duckdb"]
]


def read_with(age, reader, paths):
    python = os.environ["OLD_READERS_PYTHON"] if age == "old" else sys.executable
    script = Path(__file__).with_name("read_parquet.py")
    return subprocess.run(
        [python, script, reader, *paths], capture_output=True, text=True, check=False
    )


def assert_all_agree(paths):
    expected = {str(path): digests(pq.read_table(path)) for path in paths}
    assert expected
    for age, reader in READERS:
        done = read_with(age, reader, paths)
        assert done.returncode == 0, f"{age} {reader}: {done.stderr}"
        assert json.loads(done.stdout) == expected, f"{age} {reader}"


def test_parts_of_every_layout(sh, tmp_path):
    cases = [(signal, "even") for signal in SIGNALS] + [("quiet", clock) for clock in CLOCKS]
    for number, (signal, clock) in enumerate(cases):
        rows = as_csv(CLOCKS[clock](len(SIGNALS[signal])), SIGNALS[signal])
        sh(f"avdaq import - | avdaq archive standard{number}", stdin=rows)
        sh(f"cp -r standard{number} best{number} && avdaq recompress best{number} --best")
    assert_all_agree(sorted(tmp_path.rglob("part-*.parquet")))


def test_exports_of_every_shape(sh, tmp_path):
    awkward = SIGNALS["awkward"]
    sh("avdaq import - | avdaq archive", stdin=as_csv(CLOCKS["even"](len(awkward)), awkward))
    sh("avdaq stream --device sim --channels 9 --start 2026-09-23 --duration 20s | avdaq archive")
    for number, shape in enumerate(SHAPES):
        sh(f"avdaq export {shape} -o export{number}.parquet")
    sh("avdaq export --format parquet > piped.parquet")
    sh("avdaq export --start 2030-01-01 -o empty.parquet || [ $? = 3 ]")
    assert_all_agree(sorted(tmp_path.glob("*.parquet")))


def test_parts_of_the_first_release_open_after_a_plain_recompress(sh, tmp_path):
    shutil.copytree(PROJECT / "tests/fixtures/part-v1/root", tmp_path / "parquet")
    parts = sorted(tmp_path.rglob("part-*.parquet"))
    before = [digests(pq.read_table(part)) for part in parts]
    assert read_with("old", "parquet-rs", parts).returncode != 0
    sh("avdaq recompress")
    assert [digests(pq.read_table(part)) for part in parts] == before
    assert_all_agree(parts)


@pytest.mark.parametrize("shape", ["", "--wide"])
def test_an_export_states_no_extremes_for_columns_that_can_hold_nan(sh, tmp_path, shape):
    sh("avdaq stream --device sim --channels 9 --start 2026-09-23 --duration 1s | avdaq archive")
    sh(f"avdaq export {shape} -o x.parquet")
    group = pq.read_metadata(tmp_path / "x.parquet").row_group(0)
    columns = [group.column(index) for index in range(group.num_columns)]
    assert columns[0].is_stats_set
    assert not any(one.is_stats_set for one in columns if one.physical_type == "DOUBLE")
