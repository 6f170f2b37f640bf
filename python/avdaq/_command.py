"""Running the avdaq command, and turning its exit code into an exception or a warning."""

from __future__ import annotations

import atexit
import functools
import inspect
import io
import os
import socket
import subprocess
import tempfile
import threading
import time
import warnings
import weakref
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import IO

import pyarrow as pa

_DONE, _NEEDS_ATTENTION = 0, 3
_BUFFER_BYTES = 4 << 20
# How long Arrow's threads get to let go of a reader that has been closed.
_THREAD_SECONDS = 0.2


class AvdaqError(Exception):
    """The command failed. The message is its own."""

    __module__ = "avdaq"

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class AvdaqWarning(UserWarning):
    """There is a result, but something needs attention, such as a file that was left out."""

    __module__ = "avdaq"


@functools.cache
def _program() -> str:
    """The one that was installed with this module, even if another is first on the PATH."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("avdaq") or []:
            if file.parts[-2:] == ("bin", "avdaq") and Path(file.locate()).exists():
                return str(file.locate())
    return "avdaq"


class CommandOutput:
    """The stdout of a running command, as a file.

    The read that takes the last byte checks the exit code. Arrow never reads past the end of its
    stream, and a command that fails ends its stream properly all the same.
    """

    def __init__(self, arguments: list[str]) -> None:
        # A file, since a pipe that nobody reads would fill up.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        # Unlike a pipe, a socket lets its two ends copy at the same time.
        ours, theirs = socket.socketpair()
        with ours, theirs:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
            # In case the program has set a default time-out for sockets.
            theirs.setblocking(True)
            ours.setblocking(True)
            self._process = subprocess.Popen(
                [_program(), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=theirs.fileno(),
                stderr=self._stderr,
            )
            self._stdout = io.BufferedReader(io.FileIO(ours.detach()))
        self._stop = weakref.finalize(self, _stop, self._process, self._stdout, self._stderr)
        self._thread = threading.get_ident()
        self._has_ended = False
        self._failure: AvdaqError | None = None

    @property
    def closed(self) -> bool:
        return not self._stop.alive

    def close(self) -> None:
        """Ends the command if it still runs, and passes on what it has warned of so far."""
        message = "" if self._has_ended or self.closed else self._message()
        self._has_ended = True
        self._stop()
        if message:
            _warn(message)

    def read(self, size: int = -1) -> bytes:
        content = self._stdout.read(size)
        self._check_for_end()
        return content

    def read_buffer(self, size: int) -> pa.Buffer:
        """pyarrow prefers this to `read`. Its own memory is aligned, and quicker to fill."""
        if threading.get_ident() != self._thread:
            _outlast_at_exit(self)
        buffer = pa.allocate_buffer(size)
        length = self._stdout.readinto(buffer)
        self._check_for_end()
        return buffer.slice(0, length)

    def _check_for_end(self) -> None:
        if not self._has_ended and not self._stdout.peek(1):
            self._has_ended = True
            self._check_exit_code(self._process.wait())
        if self._failure:
            raise AvdaqError(str(self._failure), self._failure.exit_code)

    def _check_exit_code(self, code: int) -> None:
        message = self._message()
        ending = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
        if code not in (_DONE, _NEEDS_ATTENTION):
            self._failure = AvdaqError(message or f"avdaq {ending}", code)
        elif message or code == _NEEDS_ATTENTION:
            _warn(message or f"avdaq {ending}")

    def _message(self) -> str:
        """Its stderr, without what only a terminal needs."""
        file = self._stderr.fileno()
        stderr = os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")
        lines = []
        for line in stderr.partition("\nUsage:")[0].splitlines():
            text = line.removeprefix("avdaq: ").removeprefix("error: ").removeprefix("warning: ")
            if text and not text.startswith("For more information"):
                lines.append(text)
        return "\n".join(lines)


@functools.cache
def _outputs_read_by_threads() -> weakref.WeakSet[CommandOutput]:
    outputs: weakref.WeakSet[CommandOutput] = weakref.WeakSet()

    @atexit.register
    def end_reading() -> None:
        for output in list(outputs):
            output.close()
        time.sleep(_THREAD_SECONDS)

    return outputs


def _outlast_at_exit(output: CommandOutput) -> None:
    """Arrow's threads read ahead, and abort Python if they still do so while it shuts down."""
    _outputs_read_by_threads().add(output)


def _stop(process: subprocess.Popen[bytes], *files: IO[bytes]) -> None:
    process.kill()
    process.wait()
    for file in files:
        file.close()


def _warn(message: str) -> None:
    """As from the first frame outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, AvdaqWarning, stacklevel=level)
