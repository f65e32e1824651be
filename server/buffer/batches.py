"""How entries leave a lane: sealed as a batch, then released in one atomic step.

A batch is always the head of the stream up to a sealed id. Whoever loads it, and however often, sees the same
entries under the same token, which is what lets ClickHouse drop a repeat.
"""

import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from redis import Redis

from ..hit import Hit, Refusal
from .lane import APPEND, LIVE, Lane, append_arguments

BATCH_BYTES = 24 << 20  # about 70,000 hits
_ENTRIES_A_READ = 100  # a long read would keep Redis from acknowledging hits

PAUSE = "{footfall}:pause"  # while this key exists, no lane seals a new batch
_PAUSE_POLL_SECONDS = 0.2


class Position(NamedTuple):
    epoch: str  # random; changes when Redis is emptied
    number: int  # of batches released in this epoch


@dataclass(frozen=True)
class Batch:
    position: Position
    last_id: str
    entries: list[bytes]

    @property
    def token(self) -> str:
        return f"{self.position.epoch}:{self.position.number}:{self.last_id}"

    @property
    def time(self) -> int:
        """When its last entry was appended, by Redis' clock."""
        return int(self.last_id.partition("-")[0]) // 1000

    @property
    def bytes(self) -> int:
        return sum(map(len, self.entries))


class Batches:
    def __init__(self, redis: Redis, lane: Lane) -> None:
        self.lane = lane
        self._redis: Any = redis  # the client's annotations do not tell its sync answers from its async ones
        self._append, self._look, self._seal, self._release = map(
            redis.register_script, (APPEND, _LOOK, _SEAL, _RELEASE)
        )

    def append(
        self, hits: Sequence[Hit], refusals: Mapping[Refusal, int], clock: int, limit_bytes: int
    ) -> bool:
        """For senders without an event loop. False if the lane is full."""
        return bool(self._append(self.lane, append_arguments(hits, refusals, clock, limit_bytes)))

    def wait(self, seconds: float) -> None:
        """Until the lane has an entry, or for this long."""
        self._redis.xread({self.lane.stream: 0}, count=1, block=int(seconds * 1000))

    def seal(self, *, despite_pause: bool = False) -> Batch | None:
        """The sealed batch, else a newly sealed one; None when the lane is empty.

        In a pause the live lane seems empty, so that its loader goes on with its other duties. Other lanes
        wait, since an import takes an empty lane to mean that its hits are stored.
        """
        keys = self.lane if despite_pause else (*self.lane, PAUSE)
        while True:
            if not (found := self._look(keys, [secrets.token_hex(8)])):
                time.sleep(_PAUSE_POLL_SECONDS)
                if self.lane == LIVE:
                    return None
                continue
            epoch, number, sealed = found
            entries, size, last_id = [], 0, ""
            for last_id, fields in self.read(self.lane.stream, "-", sealed or "+"):  # noqa: B007
                entries.append(fields.get(b"entry", b""))
                size += len(entries[-1])
                if size >= BATCH_BYTES and not sealed:
                    break
            if not (entries or sealed):
                return None
            position = Position(epoch.decode(), int(number))
            last_id = sealed.decode() if sealed else last_id
            # Checked after the read: had another loader released meanwhile, entries could be missing.
            if self._seal(keys, [*position, last_id]):
                return Batch(position, last_id, entries)

    def release(
        self, batch: Batch, visits: bytes, keep_from: int, aside: Sequence[bytes], totals: Mapping[str, float]
    ) -> bool:
        """Drop the batch, save what it did to the open visits, and add to the totals.

        `keep_from` is the oldest batch number whose visits are still open. False if another loader was first.
        """
        milliseconds, sequence = batch.last_id.split("-")
        next_id = f"{milliseconds}-{int(sequence) + 1}"
        counted = [part for total in totals.items() for part in total]
        arguments = [*batch.position, next_id, batch.bytes, visits, keep_from, len(aside), *aside, *counted]
        return bool(self._release(self.lane, arguments))

    def saved_visits(self, first: int, before: int) -> Iterator[tuple[int, bytes]]:
        """What the batches with these numbers did to the open visits."""
        for id, fields in self.read(self.lane.visits, f"{first}-1", f"{before}-0"):
            yield int(id.partition("-")[0]), fields[b"visits"]

    def set_aside(self) -> Iterator[tuple[str, bytes]]:
        return ((id, fields[b"entry"]) for id, fields in self.read(self.lane.aside, "-", "+"))

    def read(self, stream: str, first: str, last: str) -> Iterator[tuple[str, dict[bytes, bytes]]]:
        while page := self._redis.xrange(stream, first, last, _ENTRIES_A_READ):
            yield from ((id.decode(), fields) for id, fields in page)
            if len(page) < _ENTRIES_A_READ:
                return
            first = "(" + page[-1][0].decode()


# KEYS are a lane's, then perhaps PAUSE. Only scripts marked allow-oom can drain a Redis at its memory limit.
_UNLESS_PAUSED = """
if KEYS[5] and redis.call('EXISTS', KEYS[5]) == 1 and redis.call('HEXISTS', KEYS[2], 'seal') == 0 then
  return false
end"""

_LOOK = f"""#!lua flags=allow-oom{_UNLESS_PAUSED}
if redis.call('HSETNX', KEYS[2], 'epoch', ARGV[1]) == 1 then
  redis.call('HSET', KEYS[2], 'number', 0)
  redis.call('DEL', KEYS[3])
end
return redis.call('HMGET', KEYS[2], 'epoch', 'number', 'seal')
"""

_AT_POSITION = """#!lua flags=allow-oom
local position = redis.call('HMGET', KEYS[2], 'epoch', 'number')
if position[1] ~= ARGV[1] or position[2] ~= ARGV[2] then return false end
"""

_SEAL = f"""{_AT_POSITION}{_UNLESS_PAUSED}
redis.call('HSETNX', KEYS[2], 'seal', ARGV[3])
return redis.call('HGET', KEYS[2], 'seal') == ARGV[3]
"""

_RELEASE = f"""{_AT_POSITION}
redis.call('XADD', KEYS[3], 'MINID', ARGV[6], ARGV[2] .. '-1', 'visits', ARGV[5])
redis.call('XTRIM', KEYS[1], 'MINID', ARGV[3])
redis.call('HINCRBY', KEYS[2], 'bytes', 0 - ARGV[4])
if redis.call('XLEN', KEYS[1]) == 0 then redis.call('HSET', KEYS[2], 'bytes', 0) end
local last_aside = 7 + ARGV[7]
for i = 8, last_aside do redis.call('XADD', KEYS[4], '*', 'entry', ARGV[i]) end
for i = last_aside + 1, #ARGV, 2 do redis.call('HINCRBYFLOAT', KEYS[2], ARGV[i], ARGV[i + 1]) end
redis.call('HSET', KEYS[2], 'number', ARGV[2] + 1) -- Redis may replay a script that a power cut tore
redis.call('HDEL', KEYS[2], 'seal')
return true
"""
