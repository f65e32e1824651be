"""One line of an access log, in the common or the combined format.

apachelogs compiles the format and reads times and escapes. Its patterns for text are replaced, because they
backtrack without end on a cut-off line of `\\xNN` escapes, and its `LogEntry` alone takes longer than the
rest of an import.
"""

import re
from functools import lru_cache
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote

from apachelogs import COMMON, parse_apache_timestamp  # type: ignore[import-untyped]
from apachelogs.directives import PLAIN_DIRECTIVES, format2regex  # type: ignore[import-untyped]
from apachelogs.util import FieldType, unescape  # type: ignore[import-untyped]

_TEXT = r'[^"\\]*+(?:\\(?:[^x]|x[0-9a-fA-F]{2})[^"\\]*+)*+'
_FIELDS = {"h": r"\S++", "l": r"\S++", "u": r".{1,256}?", "t": r"\[[^][]{25,26}\]", "r": _TEXT}
_DIRECTIVES = {letter: (letter, FieldType(pattern, str)) for letter, pattern in _FIELDS.items()}
_, _COMMON = format2regex(COMMON, PLAIN_DIRECTIVES | _DIRECTIVES)
# The combined format's two fields; the one that nginx's default adds; and whatever else is whole.
_LINE = re.compile(
    rf'{_COMMON}(?: "({_TEXT})" "({_TEXT})")?(?: "({_TEXT})")?(?:\s[^"]*+(?:"{_TEXT}"[^"]*+)*+)?', re.ASCII
)


class Line(NamedTuple):
    """Its text is as the server escaped it, with one character for each byte."""

    client: str
    identity: str
    user: str
    stamp: str
    request: str
    status: str
    size: str
    referrer: str | None  # None in the common format
    user_agent: str | None
    forwarded_for: str | None


def parse(text: str) -> Line | None:
    return Line._make(found.groups()) if (found := _LINE.fullmatch(text)) else None


def seconds(stamp: str) -> int:
    """Unix time, from `[02/Jan/2027:15:04:05 +0800]`. ValueError if it is no time."""
    return _minute(f"{stamp[:19]}00{stamp[21:]}") + int(stamp[19:21])


@lru_cache(1024)
def _minute(stamp: str) -> int:
    return int(parse_apache_timestamp(stamp).timestamp())


def web_address(logged: str) -> str:
    """Bytes beyond ASCII become percent escapes, so that they are read as UTF-8 or GBK like any others."""
    return logged if logged.isascii() and "\\" not in logged else quote(unescape(logged), safe=punctuation)


def header(logged: str) -> str:
    return logged if logged.isascii() and "\\" not in logged else str(unescape(logged), errors="replace")
