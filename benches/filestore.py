"""Times `avdaq filestore` beside TesterKit: one small put, and a listing of 10,000 artifacts.

Usage: python benches/filestore.py target/release/avdaq
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ARTIFACTS = 10_000
SESSIONS = 100
ROUNDS = 3

# Putting one file from a shell takes a whole process with either program.
TESTERKIT_PUT = """
import sys
from pathlib import Path
from testerkit.data.files import FileStore
store = FileStore(_data_dir=Path(sys.argv[1]))
print(store.write("small", Path(sys.argv[2]), session_id="theirs"))
"""

Timed = tuple[float, list[str]]


def process(*command: str | Path) -> Timed:
    """The seconds that a command takes, and the lines that it prints."""
    began = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - began, done.stdout.decode().splitlines()


def catalog_scan(data_dir: Path) -> Timed:
    """TesterKit's scan into an empty catalog, without its start-up, and the URIs that it finds."""
    # Imported by name, so that checking this file's types needs neither package.
    catalog = importlib.import_module("testerkit.data.files.catalog")
    with importlib.import_module("duckdb").connect() as db:
        catalog.ensure_schema(db)
        began = time.perf_counter()
        catalog.scan_sidecars(db, data_dir / "files")
        seconds = time.perf_counter() - began
        rows = db.execute("SELECT uri FROM file_catalog").fetchall()
    return seconds, sorted(uri for (uri,) in rows)


def race(job: str, ours: Callable[[], Timed], theirs: Callable[[], Timed]) -> None:
    rounds = [(ours()[0], theirs()[0]) for _ in range(ROUNDS)]
    our_best, their_best = (min(times) for times in zip(*rounds, strict=True))
    print(
        f"{job:<28} avdaq {our_best * 1e3:7.1f} ms   TesterKit {their_best * 1e3:7.1f} ms"
        f"   {their_best / our_best:6.1f} times as fast"
    )


def bench_put(avdaq: Path, data_dir: Path, small: Path) -> None:
    race(
        "filestore put, 1 KiB",
        lambda: process(avdaq, "filestore", "put", small, "--data-dir", data_dir),
        lambda: process(sys.executable, "-c", TESTERKIT_PUT, data_dir, small),
    )
    _, stored = process(avdaq, "filestore", "ls", "--verify", "--quiet", "--data-dir", data_dir)
    if len(stored) != 2 * ROUNDS:
        sys.exit(f"{2 * ROUNDS} puts stored {len(stored)} artifacts")


def bench_ls(avdaq: Path, data_dir: Path) -> None:
    store = importlib.import_module("testerkit.data.files").FileStore(_data_dir=data_dir)
    for n in range(ARTIFACTS):
        attributes = {"channel": f"ch{n % 14:02}", "index": n}
        store.write(f"capture{n}", b"blob", session_id=f"s{n % SESSIONS}", attributes=attributes)

    def ls() -> Timed:
        return process(avdaq, "filestore", "ls", "--data-dir", data_dir)

    _, listed = ls()
    if len(listed) != ARTIFACTS or listed != catalog_scan(data_dir)[1]:
        sys.exit("avdaq and TesterKit list different artifacts")
    race(f"filestore ls, {ARTIFACTS:,}", ls, lambda: catalog_scan(data_dir))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("avdaq", type=Path, help="a release build")
    avdaq = parser.parse_args().avdaq.resolve(strict=True)
    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch, "small.dat")
        small.write_bytes(bytes(1024))
        bench_put(avdaq, Path(scratch, "put"), small)
        bench_ls(avdaq, Path(scratch, "ls"))


if __name__ == "__main__":
    main()
