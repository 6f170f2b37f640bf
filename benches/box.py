"""What recording costs a box, and how soon its samples and its status can be seen."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean, median

import polars as pl

import peers
from archives import WINDOW_SECS
from measure import ROUNDS, avdaq, best_of_avdaq, fresh, row, table, timed
from services import piped_recorders, recorders, usage

SAMPLES_PER_SECOND = 4 * 2000


def status_of(root: Path) -> list[dict[str, float]]:
    """The lines of the channels."""
    command = ["avdaq", "status", "--json", str(root)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 3):
        raise SystemExit(f"avdaq status exited {done.returncode}")
    return [json.loads(line) for line in done.stdout.splitlines()[1:]]


def in_real_time() -> None:
    """For as long as a window, so that each channel stores one part."""
    ages: dict[str, list[float]] = {"piped": [], "followed": []}
    table("In real time", "Of a core", "Peak memory", "Bytes written for a sample")
    with recorders() as (_, through_nats), piped_recorders() as through_pipe:
        end = time.monotonic() + WINDOW_SECS
        time.sleep(5)
        while time.monotonic() < end:
            for root, seen in ages.items():
                seen += (channel["age_s"] for channel in status_of(Path(root)))
            # Out of step with the recorders' own periods.
            time.sleep(0.37)
        for name, process in (through_pipe | through_nats).items():
            used = usage(process) or sys.exit(f"{name} has ended")
            written = used.written_bytes / (WINDOW_SECS * SAMPLES_PER_SECOND)
            share = used.cpu_seconds / WINDOW_SECS
            row(name, f"{share:.1%}", f"{used.peak_mib:.0f} MiB", f"{written:.1f}")
    table("Age of the newest sample", "Median", "Highest")
    for root, seen in ages.items():
        row(root, f"{median(seen):.2f} s", f"{max(seen):.2f} s")


def over_a_day() -> None:
    table("A simulated day", "Memory, by quarter", "Peak memory")
    with recorders("--start", "2026-09-23", "--duration", "24h") as (nats, services):
        readings = []
        while len(reading := [used for used in map(usage, services.values()) if used]) == 2:
            readings.append(reading)
            time.sleep(0.25)
        for name, series in zip(services, zip(*readings, strict=True), strict=True):
            quarters = (series[len(series) * n // 4 : len(series) * (n + 1) // 4] for n in range(4))
            means = (f"{fmean(used.mib for used in quarter):.0f}" for quarter in quarters)
            row(name, f"{', '.join(means)} MiB", f"{series[-1].peak_mib:.0f} MiB")
        follower = services["`archive --follow`"]
        follower.terminate()
        follower.wait()
        avdaq("archive", "followed", *nats, "--flush")
        idle = best_of_avdaq("archive", "followed", *nats)
    if (
        peers.scan(Path("followed")).select(pl.len()).collect().item()
        != 86_400 * SAMPLES_PER_SECOND
    ):
        raise SystemExit("the archive does not hold a day")
    table("On the stream of that day", "avdaq")
    row("`archive --nats`, nothing to do", f"{idle.seconds:.3f} s")


def recorded_days(days: int) -> Path:
    """Four channels up to today, with a part an hour. Made once a day, and kept for later runs."""
    today = datetime.now(UTC).date()
    root = Path(f"{days}-days-to-{today}")
    if not root.exists():
        span = f"--start {today - timedelta(days)} --duration {days * 24}h"
        stream = f"avdaq -q stream --device sim --rate 0.1 --rotate-secs 3600 {span}"
        script = f"{stream} | avdaq -q archive {fresh('unfinished')}"
        subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)
        Path("unfinished").rename(root)
    return root


def status() -> None:
    table("`status` on", "Parts", "avdaq")
    for days in 7, 365:
        root = recorded_days(days)
        seconds = min(timed(partial(status_of, root)) for _ in range(ROUNDS))
        row(f"{days} days", len(list(root.rglob("*.parquet"))), f"{seconds:.3f} s")
