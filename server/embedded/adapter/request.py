"""An HTTP request, read as ClickHouse reads it."""

import io
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from typing import IO, Any
from urllib.parse import parse_qsl

from . import codecs
from .errors import Code, QueryError

PIECE_BYTES = 1 << 20
LONGEST_TEXT = 64 << 20  # of a statement or a form; an insert's rows have no limit

# Parameters that are about HTTP, where any other is a setting.
_NOT_SETTINGS = frozenset(
    "query database default_format user password query_id quota_key session_id session_check "  # noqa: SIM905
    "session_timeout close_session buffer_size wait_end_of_query client_protocol_version stacktrace".split()
)


class Body(io.RawIOBase):
    """A request's body, whether sized or chunked. One that is cut short is an error, never an end."""

    def __init__(self, source: io.BufferedIOBase, headers: Message) -> None:
        self._source = source
        self._chunked = headers.get("Transfer-Encoding", "").lower() == "chunked"
        self._left = 0 if self._chunked else _size(headers.get("Content-Length", "0"), 10)

    @property
    def finished(self) -> bool:
        return not self._left and not self._chunked

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._chunked and not self._left:
            self._left = _size(self._source.readline(256).partition(b";")[0].decode("latin-1"), 16)
            if not self._left:
                self._chunked = False
                while self._source.readline(4096).strip():
                    pass
        if not self._left:
            return 0
        count = self._source.readinto(memoryview(buffer)[: self._left])
        if not count:
            raise _cut_short()
        self._left -= count
        if self._chunked and not self._left:
            self._source.readline(2)
        return count


@dataclass(frozen=True)
class Request:
    sql: bytes  # the statement's start, perhaps with an insert's first rows
    rest: Iterator[bytes]
    database: str
    default_format: str
    parameters: dict[str, str]
    settings: dict[str, str]


def fields_of(query_string: str) -> dict[str, str]:
    return dict(parse_qsl(query_string.encode("latin-1").decode(errors="replace"), keep_blank_values=True))


def credentials(fields: dict[str, str], headers: Message) -> tuple[str, str]:
    if "X-ClickHouse-User" in headers:
        return headers["X-ClickHouse-User"], headers.get("X-ClickHouse-Key", "")
    scheme, _, encoded = headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            user, _, password = b64decode(encoded).decode().partition(":")
        except ValueError:
            return "", ""
        return user, password
    return fields.get("user", ""), fields.get("password", "")


def read_request(fields: dict[str, str], headers: Message, body: Body, database: str) -> Request:
    coding = headers.get("Content-Encoding", "").lower()
    pieces = _pieces(codecs.decoding(io.BufferedReader(body), coding))
    if headers.get_content_type() == "multipart/form-data":
        fields = fields | _form(whole(b"", pieces), headers.get_boundary(""))
    in_url = fields.get("query", "").encode()
    first = next(pieces, b"")
    return Request(
        sql=in_url + b"\n" + first if in_url and first else in_url or first,
        rest=pieces,
        database=fields.get("database") or headers.get("X-ClickHouse-Database", database),
        default_format=fields.get("default_format") or headers.get("X-ClickHouse-Format", "TabSeparated"),
        parameters={name[6:]: value for name, value in fields.items() if name.startswith("param_")},
        settings={
            name: value
            for name, value in fields.items()
            if name not in _NOT_SETTINGS and not name.startswith("param_")
        },
    )


def whole(start: bytes, rest: Iterator[bytes]) -> bytes:
    text = bytearray(start)
    for piece in rest:
        text += piece
        if len(text) > LONGEST_TEXT:
            raise QueryError.of(Code.BAD_ARGUMENTS, f"The request is longer than {LONGEST_TEXT >> 20} MiB")
    return bytes(text)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    try:
        while piece := file.read(PIECE_BYTES):
            yield piece
    except QueryError:
        raise
    except Exception as error:  # each compression library has errors of its own
        raise QueryError.of(Code.CANNOT_READ_ALL_DATA, f"Cannot read the request's body: {error}") from error


def _form(body: bytes, boundary: str) -> dict[str, str]:
    from email import message_from_bytes

    form = message_from_bytes(f'Content-Type: multipart/form-data; boundary="{boundary}"\n\n'.encode() + body)
    fields = {}
    for part in list(form.walk())[1:]:
        value = part.get_payload(decode=True)
        if part.get_filename() is not None or not isinstance(value, bytes):
            raise QueryError.of(Code.NOT_IMPLEMENTED, "The embedded ClickHouse takes no external tables")
        fields[str(part.get_param("name", header="Content-Disposition"))] = value.decode(errors="replace")
    return fields


def _size(text: str, base: int) -> int:
    try:
        size = int(text, base)
    except ValueError:
        raise _cut_short() from None
    if size < 0:
        raise _cut_short()
    return size


def _cut_short() -> QueryError:
    return QueryError.of(Code.CANNOT_READ_ALL_DATA, "The request's body is malformed or cut short")
