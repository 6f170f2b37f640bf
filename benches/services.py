"""What the programs that run for months cost, as /proc tells it."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import avdaq, fresh

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    mib: float
    peak_mib: float
    written_bytes: int


@contextmanager
def service(
    *arguments: str | Path, stdin: int | None = None, stdout: int | None = None
) -> Iterator[Process]:
    """An avdaq that is stopped at the end, and must then report no loss."""
    with subprocess.Popen(["avdaq", "--quiet", *arguments], stdin=stdin, stdout=stdout) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
    if process.returncode != 0:
        raise SystemExit(f"avdaq {arguments[0]} exited {process.returncode}")


@contextmanager
def nats_server() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["nats-server", "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", str(fresh("nats"))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stderr or [] if "Server is ready" in line)
            yield port
        finally:
            server.terminate()


@contextmanager
def recorders(*sampling: str) -> Iterator[tuple[list[str], dict[str, Process]]]:
    """The flags for a server, and a `stream` and an `archive --follow` that work through it."""
    with nats_server() as port:
        nats = ["--nats", "--server", f"nats://127.0.0.1:{port}"]
        stream = ["stream", "--device", "sim", *nats, "--spool-dir", str(fresh("spool"))]
        avdaq(*stream, "--start", "2026-09-23", "--duration", "0", "--stream-max-bytes", "2GB")
        with (
            service("archive", fresh("followed"), *nats, "--follow") as follower,
            service(*stream, *sampling) as sampler,
        ):
            yield nats, {"`stream --nats`": sampler, "`archive --follow`": follower}


@contextmanager
def piped_recorders() -> Iterator[dict[str, Process]]:
    reading, writing = os.pipe()
    with (
        service("archive", fresh("piped"), stdin=reading) as archiver,
        service("stream", "--device", "sim", stdout=writing) as sampler,
    ):
        os.close(reading)
        os.close(writing)
        yield {"`stream` into a pipe": sampler, "`archive` from a pipe": archiver}


def usage(process: Process) -> Usage | None:
    """None once it has ended."""
    folder = Path(f"/proc/{process.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    if "VmRSS" not in status:
        return None
    ticks = sum(map(int, (folder / "stat").read_text().split()[13:15]))
    now, peak = (int(status[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM"))
    io = dict(line.split(": ") for line in (folder / "io").read_text().splitlines())
    written = int(io["write_bytes"]) - int(io["cancelled_write_bytes"])
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), now, peak, written)
