"""A request's body, up to a limit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from starlette.types import Receive

from ..hit import Reason, Refused

SMALL_BYTES = 64 * 1024


async def read_body(
    receive: Receive,
    headers: Mapping[bytes, bytes],
    limit: int,
    make_room: Callable[[], Awaitable[None]] | None = None,
) -> bytearray:
    """`make_room` is awaited once, if the body proves to be large."""
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise Refused(Reason.MALFORMED, "Send the body uncompressed")
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limit:
            raise Refused(Reason.TOO_LARGE, f"The body is larger than {limit:,} bytes")
        if make_room and len(body) > SMALL_BYTES:
            await make_room()
            make_room = None
        if not message.get("more_body"):
            break
    if message["type"] == "http.disconnect" or len(body) < int(headers.get(b"content-length", 0)):
        raise Refused(Reason.MALFORMED, "The body was cut off")
    return body


class Room:
    """Makes large bodies take turns, so that together they fit in memory."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit = self._free = limit_bytes
        self._queue = asyncio.Lock()  # first come, first served
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def taken(self, size: int) -> AsyncIterator[None]:
        size = min(size, self._limit)
        async with self._queue:
            while self._free < size:
                self._freed.clear()
                await self._freed.wait()
            self._free -= size
        try:
            yield
        finally:
            self._free += size
            self._freed.set()
