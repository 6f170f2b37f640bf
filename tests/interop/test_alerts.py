"""The shipped alert rules, on the metrics of `avdaq status`, as Prometheus evaluates them."""

import asyncio
import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nats
import pytest

RULES = Path(__file__).parents[2] / "packaging/alerts.yml"
FAULTS = {1: "Stale", 2: "Skipped", 3: "Stuck", 4: "Clipping"}


def promtool(*arguments, stdin=None):
    program = shutil.which("promtool")
    assert program, "these tests need promtool"
    done = subprocess.run(
        [program, *arguments], input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def metrics(sh, tmp_path):
    """Those of a box whose channel 0 is well, and whose other channels have the FAULTS."""
    names = {"0": {"name": 'SG "1"\\\n'}}
    config = {"site_id": "a7", "box_id": "b1", "sensor_settings": {"channels": names}}
    (tmp_path / "c.json").write_text(json.dumps(config))
    recordings = [(0, "1 2"), (3600, "1 2"), (0, "NaN NaN"), (0, "3.7 3.7"), (0, "9 10.1")]
    for channel, (age, volts) in enumerate(recordings):
        start = (datetime.now(UTC) - timedelta(seconds=age + 20)).isoformat()
        flags = f"--config c.json --rate 1 --start {start} --channels {channel}"
        table = "\n".join(["volts", *volts.split() * 10, ""])
        sh(f"avdaq import - {flags} | avdaq archive", stdin=table.encode())
    sh("avdaq status --prometheus -o avdaq.prom", code=3)
    return (tmp_path / "avdaq.prom").read_text()


def values_of(metrics):
    return dict(line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#"))


def assert_firing(tmp_path, metrics, minutes, expression, expected, afterwards=""):
    """The metrics last some `minutes`, and those of `afterwards` follow. It looks at minute 20."""
    first, then = values_of(metrics), values_of(afterwards)
    series = [
        {"series": name, "values": f"{value}+0x{minutes}" + f" {then.get(name, '_')}" * 20}
        for name, value in first.items()
    ]
    samples = [{"labels": labels, "value": 1} for labels in expected]
    check = {"expr": expression, "eval_time": "20m", "exp_samples": samples}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    promtool("test", "rules", tmp_path / "test.yml")


def test_the_metrics_follow_the_conventions(metrics):
    promtool("check", "metrics", stdin=metrics)


def test_each_fault_of_a_channel_raises_its_own_alert(metrics, tmp_path):
    firing = 'sum by (alertname, channel) (ALERTS{alertstate="firing", channel!=""})'
    expected = [f'{{alertname="AvdaqChannel{name}", channel="{n}"}}' for n, name in FAULTS.items()]
    assert_firing(tmp_path, metrics, 30, firing, expected)


def test_two_recordings_at_once_raise_an_alert(sh, tmp_path):
    firing = 'count(ALERTS{alertstate="firing", alertname="AvdaqRecordingsOverlap"})'
    for seed, expected in [(1, []), (2, ["{}"])]:
        flags = f"--seed {seed} --start 2026-09-23T12:00:00.00{seed} --duration 10s --rate 100"
        sh(f"avdaq stream --device sim --channels 8 {flags} | avdaq archive")
        metrics = sh("avdaq status --prometheus", code=3).decode()
        assert_firing(tmp_path, metrics, 30, firing, expected)


@pytest.mark.parametrize(("age", "expected"), [("1d", []), ("1ms", ['{box="b1"}'])])
def test_a_sync_that_keeps_failing_raises_an_alert(sh, metrics, tmp_path, age, expected):
    sh("avdaq sync --to copy && rm -r copy && avdaq sync --to copy", code=1)
    failing = sh(f"avdaq status --prometheus --max-sync-age {age}", code=3).decode()
    assert "avdaq_last_sync_age_seconds{" in failing and "last_sync" not in metrics
    firing = 'sum by (box) (ALERTS{alertstate="firing", alertname="AvdaqSyncOverdue"})'
    assert_firing(tmp_path, failing, 30, firing, expected)


@pytest.mark.parametrize(("minutes", "expected"), [(30, []), (3, ['{box="b1"}'])])
def test_a_box_whose_metrics_stop_is_silent(metrics, tmp_path, minutes, expected):
    firing = 'sum by (box) (ALERTS{alertstate="firing", alertname="AvdaqBoxSilent"})'
    assert_firing(tmp_path, metrics, minutes, firing, expected)


@pytest.mark.parametrize(("has_key", "expected"), [(True, ['{box="b1"}']), (False, [])])
def test_the_silence_of_a_box_ends_with_its_key(sh, server, tmp_path, has_key, expected):
    async def change_bucket():
        async with await nats.connect(server) as client:
            bucket = await client.jetstream().create_key_value(bucket="avenabox")
            await bucket.put("a7.b1.t7.config", b'{"site_id":"a7","box_id":"b1","source_id":"t7"}')
            before = sh(f"avdaq status --nats --server {server} --prometheus", code=3)
            if not has_key:
                await bucket.delete("a7.b1.t7.config")
            return before.decode()

    before = asyncio.run(change_bucket())
    after = sh(f"avdaq status --nats --server {server} --prometheus", code=3).decode()
    firing = 'sum by (box) (ALERTS{alertstate="firing", alertname="AvdaqBoxSilent"})'
    assert_firing(tmp_path, before, 3, firing, expected, afterwards=after)
