"""Timing a job, and printing it beside its peer."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 3
DISCARD = Path(os.devnull)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float


def avdaq(*arguments: str | Path) -> None:
    subprocess.run(["avdaq", "--quiet", *arguments], check=True)


def fresh(name: str, copy_of: Path | None = None) -> Path:
    shutil.rmtree(name, ignore_errors=True)
    if copy_of:
        shutil.copytree(copy_of, name)
    # Otherwise the job's own syncs would wait for this.
    os.sync()
    return Path(name)


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def best_of_peer(job: Callable[[], object]) -> float:
    """Inside this process, so that neither the interpreter's start nor imports count."""
    return min(timed(job) for _ in range(ROUNDS))


def best_of(
    command: Sequence[str | Path],
    before: Callable[[], object] = lambda: None,
    rounds: int = ROUNDS,
) -> Run:
    """As a whole process, with its output discarded. The peak is the highest of all rounds."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        # A child of this process would report our own, far larger, peak as its own.
        measured = ["time", "--format=%M", "--append", "--output", peaks.name, *command]
        times = []
        for _ in range(rounds):
            before()
            times.append(
                timed(lambda: subprocess.run(measured, stdout=subprocess.DEVNULL, check=True))
            )
        return Run(min(times), max(map(int, peaks)) / 1024)


def best_of_avdaq(*arguments: str | Path, before: Callable[[], object] = lambda: None) -> Run:
    return best_of(["avdaq", "--quiet", *arguments], before)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def beside(job: str, ours: Run, peer: str, seconds: float) -> None:
    ratio = seconds / ours.seconds
    times = f"{ours.seconds:.3f} s", f"{peer}, {seconds:.2f} s"
    row(job, *times, f"{ratio:.1f}", f"{ours.peak_mib:.0f} MiB")
