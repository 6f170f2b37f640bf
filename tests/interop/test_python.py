"""The Python module: from its wheel, beside the command, and in the guide's examples."""

import gc
import os
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from avdaq import AvdaqError, AvdaqWarning
from avdaq import open as open_archive
from avdaq._archive import _KEYWORDS
from conftest import PROJECT

pytestmark = pytest.mark.filterwarnings("error::avdaq.AvdaqWarning")

NANOS = pa.timestamp("ns", "UTC")
FILTERS = {"despike": True, "periodic": [10, 11.906], "lowpass": 100}
EVERY_METHOD = """
import avdaq
archive = avdaq.open("parquet")
tables = [archive.read(wide=True), archive.ls(by="day"), archive.gaps(), archive.events()]
tables += [archive.spectrum(), archive.batches(every="1s").read_all()]
try:
    archive.read(start="noon")
except avdaq.AvdaqError:
    print(all(table.num_rows for table in tables))
"""


@pytest.fixture
def archive(sh, environment, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", environment["PATH"])
    record = f"--config {PROJECT}/packaging/config.json --start '2026-09-23 12:00' --duration 1m"
    sh(f"avdaq stream --device sim {record} | avdaq archive")
    return open_archive(tmp_path / "parquet")


def commands_running():
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return [int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "avdaq\n"]


def test_the_wheel_gives_a_fresh_environment_the_command_and_the_module(archive, avdaq, tmp_path):
    def run(*command, **variables):
        options = {"cwd": tmp_path, "env": os.environ | variables, "text": True}
        return subprocess.check_output(command, **options).strip()

    wheel = run(PROJECT / "scripts/wheel", "dist", AVDAQ=str(avdaq))
    run(sys.executable, "-m", "venv", "fresh")
    run("fresh/bin/pip", "install", "--quiet", "--disable-pip-version-check", wheel)
    assert run("fresh/bin/avdaq", "--version") == run(avdaq, "--version")
    assert run("fresh/bin/python", "-c", EVERY_METHOD, PATH="/nowhere") == "True"
    assert list(tmp_path.glob("fresh/lib/*/site-packages/avdaq/py.typed"))


def test_it_works_with_the_oldest_pyarrow(archive, sh, tmp_path):
    (tmp_path / "use.py").write_text(EVERY_METHOD)
    python = os.environ["OLD_READERS_PYTHON"]
    assert sh(f"PYTHONPATH={PROJECT}/python {python} use.py") == b"True\n"


def test_keywords_give_the_tables_of_the_flags(archive, sh):
    def by_flags(flags):
        flags += " --despike --periodic 10 --periodic 11.906 --lowpass 100 --format arrow"
        return pa.ipc.open_stream(sh(f"avdaq {flags}")).read_all()

    table = archive.read(channels=["PC-1", 9], wide=True, every="1s", **FILTERS)
    expected = by_flags("export --channels 8,9 --wide --every 1s")
    assert table.equals(expected, check_metadata=True)
    assert table.schema.field("timestamp").type == NANOS
    assert table.schema.field(1).metadata == {b"unit": b"kPa"}
    assert archive.read(wide=True).schema.field("ch10").metadata == {b"unit": b"V"}
    assert archive.spectrum(resolution=1, **FILTERS).equals(by_flags("spectrum --resolution 1"))
    vehicles = archive.events(channels=8, axles=False, threshold=None, **FILTERS)
    assert vehicles.equals(by_flags("events --channels 8"))
    assert vehicles.schema.field("peak").metadata == {b"unit": b"kPa"}


@pytest.mark.parametrize(
    "times",
    [
        {"start": "2026-09-23 07:00:10", "duration": "1.5s", "tz": "UTC-5"},
        {"start": datetime(2026, 9, 23, 12, 0, 10, tzinfo=UTC), "duration": timedelta(seconds=1.5)},
        {"start": datetime(2026, 9, 23, 14, 0, 10), "duration": 1.5, "tz": ZoneInfo("Europe/Rome")},
        {"start": "2026-09-23 12:00:10", "duration": 1.4999999999999998},
        {"start": pd.Timestamp("2026-09-23 12:00:09.999500001"), "before": "2026-09-23 12:00:11.5"},
    ],
)
def test_times_go_in_as_people_have_them(archive, times):
    stamps = archive.read(channels=8, **times)["timestamp"]
    assert (stamps[0].as_py(), len(stamps)) == (datetime(2026, 9, 23, 12, 0, 10, tzinfo=UTC), 3000)


def test_reports_have_their_columns_even_without_rows(archive):
    listing = archive.ls(by="calibration", tz="Asia/Kolkata")
    assert listing["last"][0].as_py() == datetime(2026, 9, 23, 12, 0, 59, 999_500, tzinfo=UTC)
    assert listing["name"].to_pylist() == ["PC-1", "SG-1", None, None]
    empty = archive.gaps(start="2026-09-23 12:00", duration="1s")
    assert (empty.num_rows, empty.schema) == (0, archive.gaps().schema)


def test_a_failure_raises_and_exit_code_3_warns(archive, tmp_path):
    with pytest.raises(AvdaqError, match="cannot open the archive"):
        open_archive(tmp_path / "nothing")
    with pytest.raises(AvdaqError, match="hertz above 0") as raised:
        archive.batches(lowpass=-1)
    assert raised.value.exit_code == 2
    with pytest.raises(TypeError, match="'lowpas' is no keyword"):
        archive.read(lowpas=100)

    (tmp_path / "parquet/asset1001/2026-09-23/ch08/part-0002.parquet").write_text("rubbish")
    with pytest.warns(AvdaqWarning, match="part-0002") as caught:
        assert archive.read(channels=8).num_rows == 120_000
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(AvdaqWarning, match="part-0002"), archive.batches(channels=8) as reader:
        reader.read_next_batch()


def test_two_recordings_at_once_are_a_warning(archive, sh):
    start = archive.read(channels=8, wide=True)[0][0].as_py() + timedelta(microseconds=7)
    flags = f"--asset 1001 --channels 8 --seed 5 --start {start.isoformat()} --duration 5s"
    sh(f"avdaq stream --device sim {flags} | avdaq archive")
    for read in archive.read, archive.gaps, archive.spectrum, archive.events:
        with pytest.warns(AvdaqWarning, match="two recordings overlap"):
            read(channels=8)


def test_a_command_that_dies_midway_is_an_error_for_any_reader(archive):
    for consume in list, lambda rows: duckdb.from_arrow(rows).count("*").fetchall():
        reader = archive.batches()
        os.kill(*commands_running(), signal.SIGKILL)
        with pytest.raises((AvdaqError, duckdb.Error), match="killed by signal 9"):
            consume(reader)


def test_stopping_early_leaves_no_process(archive):
    with archive.batches() as reader:
        assert isinstance(reader, pa.RecordBatchReader)
        assert reader.read_next_batch().num_rows > 0 and commands_running()
    assert not commands_running()

    gc.disable()
    try:
        for _ in archive.batches():
            break
        assert not commands_running()
    finally:
        gc.enable()


def test_python_exits_cleanly_while_arrow_reads_ahead(archive, sh, tmp_path):
    script = (
        "import avdaq, pyarrow.dataset as d; d.Scanner.from_batches(avdaq.open().batches()).head(1)"
    )
    for _ in range(4):
        sh(f"PYTHONPATH={PROJECT}/python {sys.executable} -c '{script}'")


def test_every_flag_that_shapes_the_result_is_a_keyword(sh):
    output = {"output", "format", "json", "split_rows", "width", "help", "quiet"}
    for command, keywords in _KEYWORDS.items():
        flags = re.findall(
            r"^(?:  -\w, | {6})--([a-z-]+)", sh(f"avdaq {command} -h").decode(), re.MULTILINE
        )
        assert {flag.replace("-", "_") for flag in flags} - output == set(keywords.__annotations__)


def test_the_guides_examples_run(sh, tmp_path):
    page = (PROJECT / "docs/guide/python.md").read_text()
    [recording] = re.findall(r"^\$ (avdaq stream .*)", page, re.MULTILINE)
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert all(any(name in it for it in examples) for name in ("pandas", "polars", "matplotlib"))
    (tmp_path / "guide.py").write_text("\n".join(examples))
    sh(recording)
    sh(f"PYTHONPATH={PROJECT}/python {sys.executable} -W error::UserWarning guide.py")
    assert (tmp_path / "truck.png").stat().st_size > 5000
