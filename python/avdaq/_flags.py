"""Keywords as the flags of the command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta

# Other lists are one flag with commas.
_REPEATED = {"periodic", "notch"}
# These would send the result somewhere else.
_REFUSED = {"output", "format", "json", "split_rows", "help", "quiet"}


def flags(keywords: Mapping[str, object]) -> Iterator[str]:
    for keyword, value in keywords.items():
        if keyword in _REFUSED:
            raise TypeError(f"{keyword} is no keyword here, since the result is always a table")
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            yield flag
        elif value is not None and value is not False:
            texts = [_text(item) for item in _items(value)]
            for text in texts if keyword in _REPEATED else [",".join(texts)]:
                # With the equals sign, a value that begins with a dash is no flag.
                yield f"{flag}={text}"


def _items(value: object) -> Iterable[object]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
