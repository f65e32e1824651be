"""uvicorn's HTTP protocol, with the limits that it lacks: on a request's head, and on slow senders.

It overrides only asyncio's and httptools' callbacks, and uses nothing of uvicorn's own.
"""

import asyncio
import re
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
SLOW_SECONDS = 30  # a connection is closed if its request or answer stalls for one such period
ORDINARY_BYTES = 8 * 1024  # of an unfinished request; no hit is longer
_HELD_BYTES = 320 * 1024  # of any request, at most; the API reads a longer one only when it has room
_LINE_BYTES = 128  # what Python needs to hold a header

_UPGRADE = re.compile(rb"\nupgrade(?=:)", re.IGNORECASE)
_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nx-footfall-refused: too_large\r\n"
    b"content-length: 0\r\nconnection: close\r\n\r\n"
)


class LongRequests:
    """Unfinished requests wait in memory. When the long ones take too much, the oldest is cut off."""

    def __init__(self, limit_bytes: int) -> None:
        self._room = limit_bytes
        self._sizes: dict[asyncio.Transport, int] = {}

    def hold(self, link: asyncio.Transport, size: int) -> None:
        self._room -= size - self._sizes.get(link, 0)
        self._sizes[link] = size
        while self._room < 0:
            self.forget(oldest := next(iter(self._sizes)))
            oldest.abort()

    def forget(self, link: asyncio.Transport) -> None:
        self._room += self._sizes.pop(link, 0)


class LimitedProtocol(HttpToolsProtocol):
    # Beyond 30 attributes in its dictionary, Python finds each of an object's more slowly.
    __slots__ = (
        *("_head_room", "_head_tail", "_link", "_long_requests"),
        *("_progressed", "_received", "_receiving", "_refused", "_watch"),
    )

    def __init__(self, long_requests: LongRequests, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._long_requests = long_requests
        self._head_room: int | None = MAX_HEAD_BYTES  # None while a body is being read
        self._head_tail = b""
        self._receiving = True
        self._received = 0  # the memory that the unfinished request takes
        self._progressed = self._refused = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._link = transport
        self._watch = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        self._long_requests.forget(self._link)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._receiving = True
        if self._head_room == MAX_HEAD_BYTES and len(data) <= ORDINARY_BYTES and not _UPGRADE.search(data):
            self._head_room -= len(data)  # most requests come whole, and need nothing more
            super().data_received(bytes(data))
        else:
            self._feed(bytes(data))
        if self._receiving:
            self._hold(bytes(data))

    def _feed(self, rest: bytes) -> None:
        while rest and not self._refused:
            if (room := self._head_room) is None:
                return super().data_received(rest)
            if room == 0:
                return self._refuse()
            part, rest = rest[:room], rest[room:]
            self._head_room = room - len(part)
            super().data_received(self._without_upgrade(part))
            self._refused = self._link.is_closing()
        return None

    def _hold(self, data: bytes) -> None:
        """Of a request that is not finished."""
        self._received += len(data)
        if self._head_room is not None:
            self._received += _LINE_BYTES * data.count(b"\n")
            self._head_tail = (self._head_tail + data)[-len(b"\nupgrade") :]
        if self._received > ORDINARY_BYTES:
            self._long_requests.hold(self._link, min(self._received, _HELD_BYTES))

    def on_headers_complete(self) -> None:
        self._head_room, self._head_tail, self._receiving = None, b"", True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_room, self._receiving, self._progressed = MAX_HEAD_BYTES, False, True
        if self._received:
            self._received = 0
            self._long_requests.forget(self._link)
        super().on_message_complete()

    def _without_upgrade(self, part: bytes) -> bytes:
        """Rename the header by which Java and curl offer HTTP/2: the parser would drop the body."""
        tail = self._head_tail
        seen = tail + part
        if (found := _UPGRADE.search(seen)) and b"\r\n\r\n" not in seen[: found.end()]:
            colon = found.end() - len(tail)
            return part[:colon] + b"-declined" + part[colon:]
        return part

    def _refuse(self) -> None:
        """Go on reading and dropping: closing on unread bytes resets the connection and loses the answer."""
        self._refused = True
        self._link.write(_TOO_LARGE)
        self._link.write_eof()
        asyncio.get_running_loop().call_later(2, self._link.close)

    def _check_progress(self) -> None:
        if self._progressed or not (self._receiving or self._link.get_write_buffer_size()):
            self._progressed = False
            self._watch = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._check_progress)
        else:
            self._link.abort()
