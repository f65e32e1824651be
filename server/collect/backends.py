"""POST /api/v1/sites/{id}/hits: batches from a back end, which a write token lets say who, where and when."""

import asyncio
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..enrich.visit import ACTIONS
from ..hit import Hit, Reason, Refused
from . import answers, wire
from .address import parse_address
from .body import Room, read_body
from .collector import Collector
from .gate import Gate

MAX_HITS = 10_000
MAX_BODY_BYTES = 16 << 20
EARLIEST = int(datetime(2000, 1, 1, tzinfo=UTC).timestamp())
CLOCK_SLACK_SECONDS = 300
_HITS_BETWEEN_PAUSES = 100  # browsers' hits wait while a batch is admitted

# Whether a token may write to a site. It may block, and raises ConnectionError when it cannot tell.
Authority = Callable[[str, str], bool]
Row = msgspec.Raw | bytes | bytearray


class ServerBeacon(wire.Beacon, gc=False):
    site: str = ""
    url: str = ""
    time: float | Annotated[datetime, Meta(tz=True)] | None = None
    ip: str | None = None
    user_agent: str | None = None
    status: Annotated[int, Meta(ge=0, le=999)] = 0
    duration: Annotated[float, Meta(ge=0)] | None = None  # of a call, in milliseconds


def routes(collector: Collector, may_write: Authority, room_bytes: int) -> list[Route]:
    room = Room(room_bytes)

    async def post(request: Request) -> Response:
        site_id = request.path_params["id"]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer" or not await run_in_threadpool(may_write, token.strip(), site_id):
                message = "This needs a token that may write to the site"
                return _refuse(Refused(Reason.NEEDS_TOKEN, message), 403 if token else 401)
            return await take(request, await collector.gate(site_id, int(time.time())))
        except ConnectionError:
            return _refuse(Refused(Reason.BUFFER_AWAY, "The token cannot be checked now. Try again later."))
        except Refused as refused:
            refused.site = site_id
            await collector.count(refused, int(time.time()))
            return _refuse(refused)

    async def take(request: Request, gate: Gate) -> Response:
        headers, key = dict(request.scope["headers"]), request.headers.get("idempotency-key")
        async with AsyncExitStack() as stack:

            async def make_room() -> None:
                await stack.enter_async_context(
                    room.taken(int(headers.get(b"content-length", MAX_BODY_BYTES)))
                )

            rows = _rows(await read_body(request.receive, headers, MAX_BODY_BYTES, make_room))
            hits, refusals = await _admit_rows(collector, gate, rows, key)
            del rows
            if hits and (failure := await collector.writer.write(hits)):
                return _refuse(collector.unbuffered(hits, failure))
        return JSONResponse(answers.receipt(len(hits), refusals))

    return [Route("/api/v1/sites/{id}/hits", post, methods=["POST"])]


async def _admit_rows(
    collector: Collector, gate: Gate, rows: Sequence[Row], key: str | None
) -> tuple[list[Hit], dict[int, Refused]]:
    hits: list[Hit] = []
    refusals: dict[int, Refused] = {}
    now = int(time.time())
    for index, row in enumerate(rows):
        try:
            hits.append(admit(gate, _decoded(row, key and f"{key}:{index}"), now))
        except Refused as refused:
            refused.site = gate.site.id
            refusals[index] = refused.with_traceback(None)
            await collector.count(refused, now)
        if index % _HITS_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    return hits, refusals


def admit(gate: Gate, beacon: ServerBeacon, now: int) -> Hit:
    if beacon.site not in ("", gate.site.id):
        raise Refused(Reason.MALFORMED, "`site` is not the site that the batch was sent to")
    when = beacon.time.timestamp() if isinstance(beacon.time, datetime) else beacon.time
    if when is not None and not EARLIEST <= when <= now + CLOCK_SLACK_SECONDS:
        raise Refused(Reason.MALFORMED, "`time` must be Unix seconds or RFC 3339, from 2000 until now")
    if (address := parse_address(beacon.ip or "0.0.0.0")) is None:
        raise Refused(Reason.MALFORMED, "`ip` is not an address")
    if beacon.type == "call":
        if not beacon.name:
            raise Refused(Reason.MALFORMED, "A call needs its interface's `name`")
        beacon.url = beacon.url or gate.home
        beacon.value = beacon.value if beacon.duration is None else beacon.duration
    sender = wire.Sender(address, beacon.user_agent, has_token=True)
    hit = gate.admit(beacon, sender, now if when is None else int(when))
    hit.status = beacon.status
    hit.untrusted_proxy, hit.has_token = False, True
    hit.receipt_minute = 0  # a back end that tries again does not say when it first did
    _identify(gate, hit, beacon)
    return hit


def _identify(gate: Gate, hit: Hit, beacon: ServerBeacon) -> None:
    """A back end may know less about the visitor than a browser does."""
    is_named = beacon.visitor not in (None, "") and not gate.site.cookieless
    # A page view with a user agent stands for a browser's request, which came from where it says.
    if hit.type in ACTIONS and not (hit.type == "pageview" and beacon.user_agent):
        hit.follows = "visitor" if is_named else "user" if hit.user_id else ""
    if is_named:
        return
    hit.sender = 0
    if beacon.ip or beacon.user_agent:
        return
    hit.former_visitor = 0
    if hit.user_id:
        hit.visitor = gate.hash(f"user{hit.user_id}".encode())
    elif hit.type == "order" and hit.name:  # somebody bought it, and reached the goals of orders
        hit.visitor = gate.hash(f"buyer{hit.name}".encode())
    else:
        hit.visitor = 0


def _rows(sent: bytearray) -> Sequence[Row]:
    """A JSON array, one object, or JSON Lines."""
    body = wire.mend_escapes(sent).removeprefix(BOM_UTF8).lstrip()
    is_array = body.startswith(b"[")
    rows: Sequence[Row]
    try:
        rows = msgspec.json.decode(body if is_array else b"[" + body + b"]", type=list[msgspec.Raw])
    except wire.UNREADABLE as error:
        if is_array:
            raise Refused(Reason.MALFORMED, str(error)) from None
        rows = [line for line in body.split(b"\n") if line.strip()]
    if len(rows) > MAX_HITS:
        raise Refused(Reason.TOO_LARGE, f"A batch holds at most {MAX_HITS} hits")
    return rows


_decode = msgspec.json.Decoder(ServerBeacon, strict=False).decode


def _decoded(row: Row, default_id: str | None) -> ServerBeacon:
    try:
        beacon = _decode(bytes(row).decode(errors="replace"))
    except wire.UNREADABLE as error:
        raise Refused(Reason.MALFORMED, str(error)) from None
    beacon.id = beacon.id or default_id
    return beacon


def _refuse(refused: Refused, status: int = 0) -> Response:
    status = status or answers.STATUS[refused.reason]
    challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
    return JSONResponse({"error": str(refused)}, status, answers.headers(refused) | challenge)
