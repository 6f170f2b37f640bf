"""`events` finds the vehicles of a made-up road, and writes them for other programs."""

import json
from xml.etree import ElementTree

import numpy as np
import openpyxl
import polars as pl
import pytest

from road import write_road
from vehicles import EVENTS, FLAGS, score


@pytest.mark.parametrize(
    ("seed", "rate", "speed", "minutes"), [(1, 2000, 28, 10), (2, 1000, 20, 8), (3, 10_000, 33, 3)]
)
def test_the_vehicles_are_found_on_gauges_that_read_up_and_down(
    sh, tmp_path, seed, rate, speed, minutes
):
    traffic = write_road(tmp_path / "parquet", seed, rate, speed, minutes)
    rows = sh(f"avdaq {EVENTS}")
    scores = {channel: score(rows, channel, traffic) for channel in (8, 9, 10, 11)}
    assert all(it.false <= 0.02 for it in scores.values()), scores
    for it in scores[8], scores[9], scores[10]:
        assert it.found >= 0.98 and it.axles_right >= 0.97, scores
    assert min(scores[8].peak_within_15_percent, scores[9].peak_within_15_percent) >= 0.95, scores
    # The filters take more off a downward axle, which is a stated limit above 30 m/s.
    assert scores[10].peak_within_15_percent >= (0.95 if speed <= 30 else 0.85), scores
    assert scores[8].speed_within_2_percent >= 0.95


@pytest.fixture
def traffic(tmp_path):
    return write_road(tmp_path / "parquet", seed=4, rate=2000, speed=28, minutes=1)


def test_every_format_has_the_same_vehicles(traffic, sh, tmp_path):
    events = f"avdaq events {FLAGS} --channels 8 --pair 8,9 --spacing 2"
    sh(f"for end in csv jsonl arrow parquet xlsx; do {events} -o x.$end || exit; done")
    table = pl.read_parquet(tmp_path / "x.parquet")
    assert table.equals(pl.read_ipc(tmp_path / "x.arrow"))
    first = table.filter(channel="ch08")
    for spacings, true in zip(first["spacings_m"], traffic, strict=True):
        np.testing.assert_allclose(spacings, true.spacings, rtol=0.03)

    header, *cells = openpyxl.load_workbook(tmp_path / "x.xlsx")["Data"].values
    workbook = pl.DataFrame(cells, schema=header, orient="row")
    for other in pl.read_csv(tmp_path / "x.csv"), pl.read_ndjson(tmp_path / "x.jsonl"), workbook:
        assert other.columns == table.columns
        numbers = "asset", "channel", "axles", "peak", "baseline", "unit", "speed_m_s"
        assert other.select(numbers).equals(table.select(numbers))

    axles = pl.read_ipc_stream(sh(f"{events} --axles --format arrow"))
    by_vehicle = axles.group_by("vehicle", maintain_order=True).agg(pl.col("axle", "peak").max())
    assert by_vehicle.rows() == table.select("start", "axles", "peak").rows()


def test_a_clip_has_the_samples_that_its_vehicle_was_found_in(traffic, sh, tmp_path):
    sh(f"avdaq events {FLAGS} --clips clips")
    clips = sorted((tmp_path / "clips").iterdir())
    for clip, true in zip(clips, traffic, strict=True):
        description = json.loads((clip / "vehicle.json").read_text())
        assert [it["channel"] for it in description["channels"]] == [8, 9, 10, 11]
        assert description["channels"][0]["calibration"]["unit"] == "kPa"
        assert description["channels"][0]["filters"]["periodic_hz"] == [10, 11.906]
        [seen] = [it for it in description["vehicles"] if it["channel"] == 8]
        top = pl.read_csv(clip / "samples.csv").filter(channel="ch08")["filtered_value"].max()
        assert top == pytest.approx(seen["baseline"] + seen["peak"], abs=1e-3)
        marks = ElementTree.parse(clip / "plot.svg").findall(".//*[@class='axle']")
        assert len(marks) == 3 * len(true.times)
