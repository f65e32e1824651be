"""The two places at which the adapter has to cut a statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = rb"--[^\n]*+ | \#[ !][^\n]*+ | /\*.*?\*/"
_GAP = rb"(?: \s | " + _COMMENT + rb")"
_FLAGS = re.IGNORECASE | re.DOTALL | re.VERBOSE

_INSERT = re.compile(_GAP + rb"*+ INSERT \b", _FLAGS)
_LANDMARK = re.compile(
    _COMMENT
    + rb"""| '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `(?:[^`\\]|\\.)*+`
        | (?P<open>\() | (?P<close>\)) | (?P<end>;)
        | (?<![\w.]) (?: (?P<values>VALUES) \b | (?P<select>SELECT) \b | (?P<input>input) (?=\s*\()
                       | FORMAT (?="""
    + _GAP
    + rb"++ (?P<format>\w+) ))",
    _FLAGS,
)
_BEFORE_ROWS = re.compile(rb"[ \t\f]*\r?\n?")


class Insert(NamedTuple):
    statement: bytes
    format: str
    rows: bytes


def split_insert(sql: bytes) -> Insert | None:
    """The parts of an `INSERT … FORMAT name` that rows follow; None for any other statement."""
    if not _INSERT.match(sql):
        return None
    selects = reads_input = False
    for mark, outermost in _landmarks(sql):
        selects |= bool(mark["select"])
        reads_input |= bool(mark["input"])
        if outermost and (mark["values"] or mark["end"]):
            break
        if outermost and mark["format"] and (reads_input or not selects):
            gap = _BEFORE_ROWS.match(sql, mark.end("format"))
            assert gap
            return Insert(sql[: mark.start()], mark["format"].decode(), sql[gap.end() :])
    return None


def output_places(sql: bytes) -> list[tuple[int, str | None]]:
    """Where an `INTO OUTFILE` might belong, likeliest first, each with the format that is named there.

    `format` can also be a column's name, so only the engine's parser can tell which is right.
    """
    end = len(sql)
    formats: list[tuple[int, str | None]] = []
    for mark, outermost in _landmarks(sql):
        if mark["end"]:
            end = mark.start()
            break
        if outermost and mark["format"]:
            formats = [(mark.start(), mark["format"].decode())]
    return [*formats, (end, None)]


def _landmarks(sql: bytes) -> Iterator[tuple[re.Match[bytes], bool]]:
    """Each landmark, and whether it is outside all brackets."""
    depth = 0
    for mark in _LANDMARK.finditer(sql):
        depth += bool(mark["open"]) - bool(mark["close"])
        yield mark, depth == 0
