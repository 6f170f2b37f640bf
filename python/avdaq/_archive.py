"""The archive, with a method for each command."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from avdaq import _keywords, _reports
from avdaq._command import CommandOutput
from avdaq._flags import flags

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KEYWORDS: Mapping[str, type] = {
    "export": _keywords.Read,
    "ls": _keywords.Ls,
    "gaps": _keywords.Gaps,
    "events": _keywords.Events,
    "spectrum": _keywords.Spectrum,
}


def open(root: str | os.PathLike[str] | None = None) -> Archive:
    """Opens a folder or `s3://bucket/prefix`. The default is `$PARQUET_DIR`, or else `parquet`."""
    return Archive(root or os.environ.get("PARQUET_DIR", "").strip() or "parquet")


class Archive:
    """An archive of avdaq. It holds nothing open, and always shows the latest samples.

    Every method selects by `asset`, `channels`, `start`, `end`, `before`, `duration`, `last` and
    `tz`. The filters are `despike`, `periodic`, `notch`, `highpass` and `lowpass`.

    A failure raises `AvdaqError`. If a result lacks something, there is an `AvdaqWarning`.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.fspath(root)
        if "://" not in self.root:
            self.root = str(Path(root).expanduser().absolute())
            if not Path(self.root).is_dir():
                # This has avdaq say what is wrong.
                self.ls()

    def __repr__(self) -> str:
        return f"avdaq.open({self.root!r})"

    def read(self, **keywords: Unpack[_keywords.Read]) -> pa.Table:
        """The rows of `avdaq export`. It also takes filters, `wide`, `every`, `align` and `raw`."""
        return self._table("export", keywords)

    def batches(self, **keywords: Unpack[_keywords.Read]) -> pa.RecordBatchReader:
        """The same in small batches, for a range that does not fit in memory.

        Closing the reader ends the command. So does letting go of it.
        """
        return _BatchReader(self._run("export", "--format=arrow", keywords))

    def ls(self, **keywords: Unpack[_keywords.Ls]) -> pa.Table:
        """What the archive holds, `by` channel, day, file or calibration."""
        return _reports.listing(self._json("ls", keywords), keywords.get("by") or "channel")

    def gaps(self, **keywords: Unpack[_keywords.Gaps]) -> pa.Table:
        """What is missing, skipped or stored twice, as `avdaq gaps --json` has it."""
        return _reports.gaps(self._json("gaps", keywords))

    def events(self, **keywords: Unpack[_keywords.Events]) -> pa.Table:
        """A row for each vehicle and channel or, with `axles=True`, for each axle.

        It also takes filters, `threshold`, `join`, `baseline`, `pair`, `spacing` and `clips`.
        """
        return _reports.with_shared_unit(self._table("events", keywords))

    def spectrum(self, **keywords: Unpack[_keywords.Spectrum]) -> pa.Table:
        """The power spectral density of each channel. It also takes filters and `resolution`."""
        return self._table("spectrum", keywords)

    def _run(self, command: str, output: str, keywords: Mapping[str, object]) -> CommandOutput:
        given = flags(keywords, _KEYWORDS[command].__annotations__)
        return CommandOutput([command, "--quiet", output, *given, "--", self.root])

    def _table(self, command: str, keywords: Mapping[str, object]) -> pa.Table:
        with _BatchReader(self._run(command, "--format=arrow", keywords)) as reader:
            return reader.read_all()

    def _json(self, command: str, keywords: Mapping[str, object]) -> list[dict[str, object]]:
        with closing(self._run(command, "--json", keywords)) as output:
            return [json.loads(line) for line in output.read().splitlines()]


class _BatchReader(pa.ipc.RecordBatchStreamReader):  # type: ignore[misc]
    def __init__(self, output: CommandOutput) -> None:
        self._output = output
        try:
            super().__init__(output)
        except BaseException:
            output.close()
            raise

    def close(self) -> None:
        self._output.close()

    def __exit__(self, *_: object) -> None:
        self.close()
