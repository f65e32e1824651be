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
        | (?<![\w$]) \$(?P<tag>\w*)\$ .*? \$(?P=tag)\$
        | (?P<open>\() | (?P<close>\)) | (?P<end>;)
        | (?<![\w.]) (?: (?P<values>VALUES) \b | (?P<select>SELECT) \b | (?P<input>input) (?=\s*\()
                       | (?P<settings>SETTINGS) \b | FORMAT (?="""
    + _GAP
    + rb"++ (?P<format>\w+) ))",
    _FLAGS,
)
_NOTHING_MORE = re.compile(rb"(?: ; | " + _GAP + rb")*+", _FLAGS)
_BEFORE_ROWS = re.compile(rb"[ \t\f]*\r?\n?")


class Insert(NamedTuple):
    statement: bytes
    format: str
    rows: bytes


def split_insert(sql: bytes) -> Insert | None:
    """The parts of an `INSERT … FORMAT name` that rows follow; None for any other statement."""
    if not _INSERT.match(sql):
        return None
    takes_rows = True
    for mark, outermost in _landmarks(sql):
        # chdb refuses rows for `input()` when they are streamed, but would silently drop them otherwise.
        if mark["select"] or mark["input"]:
            takes_rows = bool(mark["input"])
        if outermost and (mark["values"] or mark["end"]):
            break
        if outermost and mark["format"] and takes_rows:
            gap = _BEFORE_ROWS.match(sql, mark.end("format"))
            assert gap
            return Insert(sql[: mark.start()], mark["format"].decode(), sql[gap.end() :])
    return None


def redirections(sql: bytes, path: str) -> Iterator[tuple[bytes, str | None]]:
    """Ways to send a query's output to a path, likeliest first, each with the format that it names.

    `format` and `settings` can also be names, so only the engine's parser can tell which way is right.
    """
    end = len(sql)
    format = settings = None
    for mark, outermost in _landmarks(sql):
        if mark["end"]:
            if _NOTHING_MORE.fullmatch(sql, mark.end()):
                end = mark.start()
                break
        elif outermost:
            format = mark if mark["format"] else format
            settings = mark if mark["settings"] else None if mark["select"] else settings
    places = [(format.start(), format["format"].decode())] if format else []
    for place, name in [*places, (end, None)]:
        redirected = sql[:place] + f"\nINTO OUTFILE '{path}' APPEND ".encode() + sql[place:end]
        if settings and settings.start() < place:
            # Under `EXECUTE AS`, only settings that come last reach the output.
            yield redirected + b"\n" + sql[settings.start() : place], name
        yield redirected, name


def _landmarks(sql: bytes) -> Iterator[tuple[re.Match[bytes], bool]]:
    """Each landmark, and whether it is outside all brackets."""
    depth = 0
    for mark in _LANDMARK.finditer(sql):
        depth += bool(mark["open"]) - bool(mark["close"])
        yield mark, depth == 0
