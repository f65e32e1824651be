"""uvicorn's HTTP protocol, with the limits that it lacks: on a request's head, and on slow senders."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
SLOW_SECONDS = 30  # a connection that ends no request in one such period is closed
# Unfinished requests wait in memory. Of those longer than any hit, the oldest is cut off when there are more.
ORDINARY_BYTES = 8 * 1024
MAX_LONG_REQUESTS = 500

_long_requests: dict["LimitedProtocol", None] = {}

_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nx-footfall-refused: too_large\r\n"
    b"content-length: 0\r\nconnection: close\r\n\r\n"
)


class LimitedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.head_room: int | None = MAX_HEAD_BYTES  # None while a body is being read
        self._received = 0  # of the unfinished request
        self._progressed = False
        self._refused = False
        self._watch = self.loop.call_later(SLOW_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        _long_requests.pop(self, None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > ORDINARY_BYTES:
            self._make_room()
        while data and not self._refused:
            room = self.head_room
            if room is None:
                return super().data_received(data)
            if room == 0:
                return self._refuse()
            part, data = data[:room], data[room:]
            self.head_room = room - len(part)
            super().data_received(part)
            self._refused = self.transport.is_closing()
        return None

    def on_headers_complete(self) -> None:
        self.head_room = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self.head_room, self._received, self._progressed = MAX_HEAD_BYTES, 0, True
        _long_requests.pop(self, None)
        super().on_message_complete()

    def _make_room(self) -> None:
        _long_requests[self] = None
        if len(_long_requests) > MAX_LONG_REQUESTS:
            oldest = next(iter(_long_requests))
            del _long_requests[oldest]
            oldest.transport.abort()

    def _refuse(self) -> None:
        """Go on reading and dropping: closing on unread bytes resets the connection and loses the answer."""
        self._refused = True
        self.transport.write(_TOO_LARGE)
        self.transport.write_eof()
        self.loop.call_later(2, self.transport.close)

    def _check_progress(self) -> None:
        answering = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        if self._progressed or (answering and not self.flow.write_paused):
            self._progressed = False
            self._watch = self.loop.call_later(SLOW_SECONDS, self._check_progress)
        else:
            self.transport.abort()
