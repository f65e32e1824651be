"""Hands an ordinary hit straight to its endpoint. ASGI and routing would take a third of its time."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from starlette.responses import Response
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from .protocol import LimitedProtocol

Take = Callable[[Any, bytearray, Callable[[Response], None]], None]


class _Cycle:
    """What uvicorn keeps about a request, so that its shutdown and its pipelining see this one too."""

    keep_alive = more_body = True
    response_started = response_complete = disconnected = False
    message_event = asyncio.Event()  # uvicorn sets it, and nothing waits for it

    def __init__(self) -> None:
        self.body = bytearray()


class ExpressProtocol(LimitedProtocol):
    def __init__(self, take: Take, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._take = take
        self._express: _Cycle | None = None

    def on_headers_complete(self) -> None:
        if not self._is_ordinary_hit():
            return super().on_headers_complete()
        scope: Any = self.scope
        scope["method"] = "POST" if self.url == b"/hit" else "GET"
        scope["query_string"] = self.url.partition(b"?")[2]
        self.head_room = None
        self.cycle = self._express = _Cycle()  # type: ignore[assignment]
        return None

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if self._express is not None and self._express is self.cycle:  # type: ignore[comparison-overlap]
            self._take(self.scope, self._express.body, self._reply)

    def _is_ordinary_hit(self) -> bool:
        parser, url = self.parser, self.url
        wanted = b"POST" if url == b"/hit" else b"GET" if url.startswith(b"/hit.gif?") else None
        if parser.get_method() != wanted or self.expect_100_continue or self.flow.write_paused:
            return False
        headers = dict(self.headers)
        return (
            (self.cycle is None or self.cycle.response_complete)
            and parser.get_http_version() == "1.1"
            and parser.should_keep_alive()
            and not parser.should_upgrade()
            and b"transfer-encoding" not in headers
            and int(headers.get(b"content-length", 0)) <= HIGH_WATER_LIMIT
        )

    def _reply(self, response: Response) -> None:
        cycle, self._express = self._express, None
        if cycle is None or self.transport.is_closing():
            return
        self.transport.write(_spelled(response))
        cycle.response_complete = True
        if not cycle.keep_alive:
            self.transport.close()
        elif self.pipeline:  # else it would only set an idle timer, and the connection has its own
            self.on_response_complete()


@lru_cache(8)
def _spelled(response: Response) -> bytes:
    headers = b"".join(b"%b: %b\r\n" % header for header in response.raw_headers)
    return b"%b%b\r\n%b" % (STATUS_LINE[response.status_code], headers, bytes(response.body))
