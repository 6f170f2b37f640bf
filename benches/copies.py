"""`avdaq sync` beside `rclone sync`, each into SeaweedFS."""

import os
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from archives import WINDOW_SECS
from measure import best_of, fresh, row, table
from seaweedfs import KEY, SECRET, seaweedfs, variables
from traffic import counted

WINDOWS = 7500
SETTLING_SECONDS = 30
START = datetime(2026, 8, 1, tzinfo=UTC)
ROOT = "copied"
RCLONE = ["rclone", "sync", "--quiet", "--exclude", "/.*/**", ROOT, "far:lab/rclone"]
COMMANDS = {
    "avdaq": ["avdaq", "sync", "--quiet", ROOT, "--to", "s3://lab/avdaq"],
    "rclone": RCLONE,
}
# Far quicker, but blind to a part that was rewritten at the same size.
BY_SIZE = {"rclone `--size-only --fast-list`": [*RCLONE, "--size-only", "--fast-list"]}


def record(first_window: int, windows: int, rate: float) -> None:
    start = START + timedelta(seconds=first_window * WINDOW_SECS)
    span = f"--start {start.isoformat()} --duration {windows * WINDOW_SECS}s"
    script = f"avdaq -q stream --device sim --rate {rate} {span} | avdaq -q archive {ROOT}"
    subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)


def use_server(address: str) -> None:
    remote = {
        "TYPE": "s3",
        "PROVIDER": "SeaweedFS",
        "ENDPOINT": f"http://{address}",
        "ACCESS_KEY_ID": KEY,
        "SECRET_ACCESS_KEY": SECRET,
    }
    os.environ |= {f"RCLONE_CONFIG_FAR_{name}": value for name, value in remote.items()}
    os.environ |= variables(address) | {"RCLONE_CONFIG": os.devnull}


def compare(job: str, commands: dict[str, list[str]], address: str, is_idle: bool = False) -> None:
    for name, command in commands.items():
        with counted(address) as traffic:
            use_server(traffic.address)
            run = best_of(command, rounds=1)
        if is_idle:
            # It can be repeated, so it is timed without the counting.
            use_server(address)
            run = best_of(command)
        sent = len(traffic.requests), f"{traffic.total_bytes / 1000:,.0f} kB"
        row(job, name, *sent, f"{run.seconds:.2f} s", f"{run.peak_mib:.0f} MiB")


def part_bytes() -> int:
    return sum(part.stat().st_size for part in Path(ROOT).rglob("*.parquet"))


def beside_rclone() -> None:
    fresh(ROOT)
    record(0, WINDOWS, rate=0.1)
    old_bytes = part_bytes()
    fresh("seaweedfs").mkdir()
    table("Job", "Program", "Requests", "Bytes", "Time", "Peak memory")
    with seaweedfs(Path("seaweedfs")) as address:
        # A new server holds writes up while it waits for more volume servers, which would be
        # charged to whichever program came first.
        time.sleep(SETTLING_SECONDS)
        compare(f"A first copy, {old_bytes / 1000:,.0f} kB", COMMANDS, address)
        record(WINDOWS, 1, rate=2000)
        compare(f"One window, {(part_bytes() - old_bytes) / 1000:,.0f} kB", COMMANDS, address)
        compare("Idle", COMMANDS | BY_SIZE, address, is_idle=True)
        subprocess.run([*COMMANDS["avdaq"], "--check"], check=True)
