"""Every lane in Redis: finding them, and copying them to and from a backup."""

import secrets
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from ..buffer.batches import Batches
from ..buffer.lane import LIVE, Lane
from .archive import Archive, SavedLane

_PIPELINE_BYTES = 1 << 20
_Item = tuple[str, dict[bytes, bytes]]  # of a stream: the id and the fields


def find(redis: Any) -> dict[str, Lane]:
    """By name: the live lane, and those of imports."""
    names = {_name(LIVE.stream)}
    for pattern in Lane.named("*"):
        names.update(_name(key.decode()) for key in redis.scan_iter(pattern, count=10_000))
    return {name: Lane.named(name) for name in sorted(names)}


def _name(key: str) -> str:
    return key.partition(":")[2].rpartition(":")[0]


def save(redis: Any, name: str, archive: Archive) -> SavedLane:
    """Call it in a pause. The stream goes on growing, so it is cut where it ended when the state was read."""
    lane = Lane.named(name)
    state, newest, expires_ms = (
        redis.pipeline().hgetall(lane.state).xrevrange(lane.stream, count=1).pttl(lane.state).execute()
    )
    ends = {"stream": newest[0][0].decode() if newest else "0-0", "visits": "+", "aside": "+"}
    for part, end in ends.items():
        with archive.writing(f"lanes/{name}/{part}") as member:
            for item in Batches(redis, lane).read(getattr(lane, part), "-", end):
                encoded = msgspec.msgpack.encode(item)
                member.write(len(encoded).to_bytes(4) + encoded)
    return SavedLane(name, {key.decode(): value.decode() for key, value in state.items()}, expires_ms)


def fill(redis: Any, saved: SavedLane, archive: Archive) -> None:
    """Call it in a pause. Replaces the lane."""
    lane = Lane.named(saved.name)
    # Under a new epoch, a running loader reads the open visits afresh, and no batch's token was seen before.
    state = {"number": "0"} | saved.state | {"epoch": secrets.token_hex(8)}
    redis.pipeline().unlink(*lane).hset(lane.state, mapping=state).execute()
    pipeline, size = redis.pipeline(transaction=False), 0
    for part in ("stream", "visits", "aside"):
        with archive.reading(f"lanes/{saved.name}/{part}") as member:
            for id, fields in _items(member):
                # Collectors may be adding counts of refusals to the stream, under later ids than these.
                pipeline.xadd(getattr(lane, part), fields, "*" if part == "stream" else id)
                if (size := size + sum(map(len, fields.values()))) > _PIPELINE_BYTES:
                    pipeline.execute()
                    size = 0
    if saved.expires_ms > 0:
        for key in (lane.stream, lane.state, lane.visits):
            pipeline.pexpire(key, saved.expires_ms)
    pipeline.execute()


def _items(member: IO[bytes]) -> Iterator[_Item]:
    while length := member.read(4):
        yield msgspec.msgpack.decode(member.read(int.from_bytes(length)), type=_Item)
