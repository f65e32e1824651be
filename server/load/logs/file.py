"""The lines of one log file, plain or gzipped."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .line import Line, parse

LONGEST_LINE = 1 << 17  # servers take 8 KB in each of three fields, and an escape makes four bytes of one
PATIENCE = 1000  # a file that begins with this many unreadable lines is no access log

_BYTE_ORDER_MARK = "\xef\xbb\xbf"
_MISTAKES = {
    r"\xff\xfe|\xfe\xff|.\x00.\x00": "it is saved as UTF-16. Save it as UTF-8",
    r"PK\x03\x04|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|\x1f\x8b": "it is an archive. Unpack it",
    r"\d{4}/\d\d/\d\d [\d:]+ \[\w+\]|\[\w{3} \w{3} ": "it is an error log",
    r"\[?\{": "it is JSON",
    r"#(?:Software|Version|Fields):": "it is in the W3C format",
}


class NotALog(ValueError):
    pass


class LogFile:
    def __init__(self, name: str, stream: Any, progress: Callable[[int], None] = lambda size: None) -> None:
        """`progress` hears of the bytes that are read from the binary `stream`."""
        self.name = name
        self.unreadable = 0
        self.first_unreadable = 0  # a line number
        self.damage = ""  # why the file could not be read to its end
        self._bytes = io.BufferedReader(_Watched(stream, progress))

    def __iter__(self) -> Iterator[tuple[str, Line]]:
        """Each readable line: its text, the same however the file was saved, and its fields."""
        latest = mistake = ""
        for number, raw in enumerate(self._lines(), 1):
            if not (text := raw.removeprefix(_BYTE_ORDER_MARK).strip(" \t\n\0")):
                continue
            # A line that is still being written may look like one of a shorter format. It would then count
            # again when it is whole.
            cut = raw[-1] != "\n" and _quotes(text) < _quotes(latest)
            if not cut and (line := parse(text)):
                latest = text
                yield text, line
                continue
            self.unreadable += 1
            self.first_unreadable = self.first_unreadable or number
            mistake = mistake or _mistake(text, number)
            if not latest and self.unreadable == PATIENCE:
                break
        if mistake and not latest:
            raise NotALog(f"{self.name} is not an access log in the common or combined format: {mistake}.")

    def _lines(self) -> Iterator[str]:
        packed = self._bytes.peek().startswith(b"\x1f\x8b")
        unpacked = gzip.GzipFile(fileobj=self._bytes) if packed else self._bytes
        try:
            with io.TextIOWrapper(unpacked, "latin-1") as text:
                read = partial(text.readline, LONGEST_LINE)
                for line in iter(read, ""):
                    if len(line) == LONGEST_LINE and line[-1] != "\n":
                        while (rest := read()) and rest[-1] != "\n":
                            pass
                    yield line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.damage = str(error)


class _Watched(io.RawIOBase):
    def __init__(self, stream: Any, progress: Callable[[int], None]) -> None:
        self._stream = stream
        self._progress = progress

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self._progress(size)
        return size


def _quotes(text: str) -> int:
    return text.count('"') - text.count('\\"')


def _mistake(text: str, number: int) -> str:
    known = (cause for start, cause in _MISTAKES.items() if re.match(start, text))
    return next(known, f"line {number} begins {text.encode('latin-1').decode(errors='replace')[:100]!r}")
