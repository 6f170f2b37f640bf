"""The shipped alert rules, on the metrics of `avdaq status`, as Prometheus evaluates them."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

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


def assert_firing(tmp_path, metrics, minutes, expression, expected):
    """The metrics stay as they are for some `minutes`, and then stop. It looks at minute 20."""
    lines = [line.rsplit(" ", 1) for line in metrics.splitlines() if not line.startswith("#")]
    series = [{"series": name, "values": f"{value}+0x{minutes}"} for name, value in lines]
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


@pytest.mark.parametrize(("minutes", "expected"), [(30, []), (3, ['{box="b1"}'])])
def test_a_box_whose_metrics_stop_is_silent(metrics, tmp_path, minutes, expected):
    firing = 'sum by (box) (ALERTS{alertstate="firing", alertname="AvdaqBoxSilent"})'
    assert_firing(tmp_path, metrics, minutes, firing, expected)
