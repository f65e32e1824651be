"""Every lane in Redis: finding them, and copying them to and from a backup."""

import secrets
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from ..buffer.batches import Batches
from ..buffer.lane import LIVE, Lane
from ..load import upgrade
from .archive import Archive, SavedLane

_PIPELINE_BYTES = 1 << 20
_Item = tuple[str, dict[bytes, bytes]]  # of a stream: the id and the fields


def find(redis: Any) -> dict[str, Lane]:
    """By name: the live lane, and those of imports."""
    names = {LIVE.name}
    for pattern in (Lane("*").state, Lane("*").aside):
        names.update(_name(key.decode()) for key in redis.scan_iter(pattern, count=10_000))
    return {name: Lane.named(name) for name in sorted(names)}


def _name(key: str) -> str:
    return key.partition(":")[2].rpartition(":")[0]


def streams(lane: Lane) -> list[str]:
    """All of them, with those of an earlier format."""
    return [*lane.streams, lane.aside, lane.key(upgrade.STREAM), lane.key(upgrade.VISITS)]


def save(redis: Any, name: str, archive: Archive) -> SavedLane:
    """Call it in a pause. The streams go on growing, so each is cut where it ended with this state."""
    lane = Lane.named(name)
    transaction = redis.pipeline().hgetall(lane.state).pttl(lane.state)
    for stream in streams(lane):
        transaction.xrevrange(stream, count=1)
    state, expires_ms, *newest = transaction.execute()
    if b"seal" in state:
        raise ValueError("The previous version left a batch half stored. Run `footfall serve` first.")
    ends = {
        stream: found[0][0].decode() for stream, found in zip(streams(lane), newest, strict=True) if found
    }
    parts = [stream.rpartition(":")[2] for stream in ends]
    for part, (stream, end) in zip(parts, ends.items(), strict=True):
        with archive.writing(f"lanes/{name}/{part}") as member:
            for item in Batches(redis, lane).read(stream, "-", end):
                encoded = msgspec.msgpack.encode(item)
                member.write(len(encoded).to_bytes(4) + encoded)
    return SavedLane(name, {key.decode(): value.decode() for key, value in state.items()}, expires_ms, parts)


def clear(redis: Any, lane: Lane) -> None:
    redis.unlink(lane.state, lane.order_claims, *streams(lane))


def fill(redis: Any, saved: SavedLane, archive: Archive) -> None:
    """Call it in a pause. Replaces the lane."""
    lane = Lane.named(saved.name)
    # Under a new epoch, no stored row has the stamp of a batch to come, and loaders read the visits afresh.
    kept = {name: value for name, value in saved.state.items() if not name.startswith("released:")}
    transaction = redis.pipeline()
    clear(transaction, lane)
    transaction.hset(lane.state, mapping={"number": "0"} | kept | {"epoch": secrets.token_hex(8)}).execute()
    pipeline, size = redis.pipeline(transaction=False), 0
    for part in saved.streams:
        with archive.reading(f"lanes/{saved.name}/{part}") as member:
            for id, fields in _items(member):
                # Collectors may be adding counts of refusals to the streams, under later ids than these.
                pipeline.xadd(lane.key(part), fields, id if lane.key(part) == lane.aside else "*")
                if (size := size + sum(map(len, fields.values()))) > _PIPELINE_BYTES:
                    pipeline.execute()
                    size = 0
    if saved.expires_ms > 0:
        for key in {lane.state, *streams(lane)} - {lane.aside}:
            pipeline.pexpire(key, saved.expires_ms)
    pipeline.execute()


def _items(member: IO[bytes]) -> Iterator[_Item]:
    while length := member.read(4):
        yield msgspec.msgpack.decode(member.read(int.from_bytes(length)), type=_Item)
