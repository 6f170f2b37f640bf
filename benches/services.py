"""What the programs that run for months cost, as /proc tells it."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    mib: float
    peak_mib: float


@contextmanager
def service(*arguments: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    """An avdaq that is stopped at the end, and must then report no loss."""
    with subprocess.Popen(["avdaq", "--quiet", *arguments]) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
    if process.returncode != 0:
        raise SystemExit(f"avdaq {arguments[0]} exited {process.returncode}")


def usage(process: subprocess.Popen[bytes]) -> Usage | None:
    """None once it has ended."""
    folder = Path(f"/proc/{process.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    if "VmRSS" not in status:
        return None
    ticks = sum(map(int, (folder / "stat").read_text().split()[13:15]))
    now, peak = (int(status[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM"))
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), now, peak)
