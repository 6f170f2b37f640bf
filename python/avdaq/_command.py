"""Running the avdaq command, and turning its exit code into an exception or a warning."""

from __future__ import annotations

import fcntl
import functools
import inspect
import io
import subprocess
import tempfile
import warnings
import weakref
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

_DONE, _NEEDS_ATTENTION = 0, 3
# The most that Linux lets any user have. The usual 64 KiB would make the two sides take turns.
_PIPE_BYTES = 1 << 20


class AvdaqError(Exception):
    """The command failed. The message is its own."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class AvdaqWarning(UserWarning):
    """There is a result, but something needs attention, such as a file that was left out."""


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
        self._process = subprocess.Popen(
            [_program(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
        )
        self._stdout = cast("io.BufferedReader", self._process.stdout)
        self._stop = weakref.finalize(self, _stop, self._process, self._stdout, self._stderr)
        self._has_ended = False
        self._failure: AvdaqError | None = None
        with suppress(OSError):
            fcntl.fcntl(self._stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def closed(self) -> bool:
        return not self._stop.alive

    def close(self) -> None:
        """Ends the command, if it still runs."""
        self._stop()

    def read(self, size: int = -1) -> bytes:
        content = self._stdout.read(size)
        self._check_for_end()
        return content

    def read_buffer(self, size: int) -> pa.Buffer:
        """pyarrow prefers this to `read`. Its own memory is aligned, and quicker to fill."""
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
        self._stderr.seek(0)
        message = _message(self._stderr.read().decode(errors="replace"))
        message_or_code = message or f"avdaq ended with exit code {code}"
        if code not in (_DONE, _NEEDS_ATTENTION):
            self._failure = AvdaqError(message_or_code, code)
        elif message or code == _NEEDS_ATTENTION:
            warnings.warn(message_or_code, AvdaqWarning, stacklevel=_level_of_caller())


def _stop(process: subprocess.Popen[bytes], *files: IO[bytes]) -> None:
    process.kill()
    process.wait()
    for file in files:
        file.close()


def _message(stderr: str) -> str:
    """Without what only a terminal needs."""
    lines = []
    for line in stderr.partition("\nUsage:")[0].splitlines():
        text = line.removeprefix("avdaq: ").removeprefix("error: ").removeprefix("warning: ")
        if text and not text.startswith("For more information"):
            lines.append(text)
    return "\n".join(lines)


def _level_of_caller() -> int:
    """The `stacklevel` of the first frame outside this package."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
