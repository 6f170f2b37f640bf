"""`ls` on a year of one box, with the index and without."""

import os
import shutil
import subprocess
from datetime import date, timedelta
from pathlib import Path

from measure import avdaq, best_of_avdaq, fresh, row, table

FIRST_DAY = date(2025, 1, 1)
DAYS = 365
ROOT = Path("year")
INDEX = ROOT / ".avdaq/index"
ASIDE = ROOT / ".avdaq/aside"


def record_a_day(root: Path) -> None:
    """Four channels at a slow rate, since only the number of parts matters here."""
    span = f"--start {FIRST_DAY} --duration 1d"
    script = f"avdaq -q stream --device sim --rate 0.1 {span} | avdaq -q archive {root}"
    subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)


def link_a_year() -> None:
    """Every day's folder has hard links to the parts of one day, which is all that `ls` needs."""
    record_a_day(fresh("one-day"))
    for folder in Path("one-day").glob("asset*/*/ch*"):
        for day in range(DAYS):
            name = str(FIRST_DAY + timedelta(days=day))
            target = Path("unfinished", folder.parts[1], name, folder.name)
            shutil.copytree(folder, target, copy_function=os.link)


def answer(*arguments: str | Path) -> bytes:
    return subprocess.run(["avdaq", "--quiet", *arguments], check=True, capture_output=True).stdout


def compare(label: str, *arguments: str) -> None:
    indexed, said = best_of_avdaq(*arguments, ROOT), answer(*arguments, ROOT)
    INDEX.rename(ASIDE)
    try:
        plain, said_without = best_of_avdaq(*arguments, ROOT), answer(*arguments, ROOT)
    finally:
        ASIDE.rename(INDEX)
    if said != said_without:
        raise SystemExit(f"the index changes the answer of {label}")
    times = f"{indexed.seconds:.3f} s", f"{plain.seconds:.2f} s"
    row(label, *times, f"{plain.seconds / indexed.seconds:.1f}", f"{indexed.peak_mib:.0f} MiB")


def a_year_of_parts() -> None:
    if not ROOT.exists():
        fresh("unfinished")
        link_a_year()
        Path("unfinished").rename(ROOT)
    # It finds nothing to rewrite, and leaves the index.
    avdaq("recompress", ROOT)
    parts = sum(1 for _ in ROOT.glob("asset*/*/ch*/*.parquet"))
    table(f"Job, on {parts:,} parts", "With the index", "Without", "Ratio", "Peak memory")
    compare("`ls`", "ls")
    compare("`ls --by day`", "ls", "--by", "day")
    compare("`ls --by calibration`", "ls", "--by", "calibration")
