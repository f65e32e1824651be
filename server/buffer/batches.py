"""How entries leave a lane: sealed as a batch, then released in one atomic step.

A batch is the heads of some shards' streams, up to sealed ids. Whoever loads it, and however often, sees the
same hits in the same order. Until it is released, no other batch is taken from those shards.
"""

import heapq
import logging
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from redis import Redis

from ..hit import Hit, Refusal
from .lane import APPEND, Entry, Kind, Lane, append_call, decode, encode

log = logging.getLogger(__name__)

_ENTRIES_A_READ = 64  # a long read would keep Redis from acknowledging hits
_OVERTAKING_MILLISECONDS = 60_000

PAUSE = "{footfall}:pause"  # while this key exists, no lane seals a new batch


class Seal(Struct, frozen=True):
    epoch: str  # random; changes when Redis is emptied or restored
    number: int  # larger than that of any earlier batch of its shards, in this epoch
    shards: tuple[int, ...]
    ends: dict[str, str]  # by stream: the id of the batch's last entry
    owner: str  # the ClickHouse session that may store it
    token: str  # names the batch in the tables
    is_past: bool = False
    format: int = 2

    @property
    def stream(self) -> str:
        """Batches with the same name here are loaded one after another."""
        return f"{self.epoch}:{self.shards[0]}"

    @property
    def first_position(self) -> int:
        """In that stream, the batch's rows have later positions, and those of earlier batches none."""
        return self.number << 24


@dataclass
class Batch:
    hits: list[Hit] = field(default_factory=list)  # in the order of their times
    refusals: Counter[Refusal] = field(default_factory=Counter)
    unreadable: list[bytes] = field(default_factory=list)
    bytes: int = 0
    ends: dict[str, str] = field(default_factory=dict)
    full: bool = False  # more may wait behind it

    def add(self, stream: str, id: str, fields: Mapping[Any, Any]) -> Sequence[Hit]:
        encoded = fields.get(b"entry", b"")
        self.bytes += len(encoded)
        self.ends[stream] = id
        try:
            entry = decode(encoded)
        except ValueError, RecursionError:
            log.error("An entry could not be read, and is set aside")
            self.unreadable.append(encoded)
            return ()
        self.hits += entry.hits
        for refusal, count in entry.refusals:
            self.refusals[refusal] += count
        return entry.hits


class State(NamedTuple):
    epoch: str
    number: int
    seals: dict[int, Seal]  # by shard
    released: dict[int, str]  # by shard: the token of its latest batch
    paused: bool


class Batches:
    def __init__(self, redis: Redis, lane: Lane) -> None:
        self.lane = lane
        self._redis: Any = redis  # the client's annotations do not tell its sync answers from its async ones
        self._append, self._begin, self._seal, self._release = map(
            redis.register_script, (APPEND, _BEGIN, _SEAL, _RELEASE)
        )

    def append(
        self, hits: Sequence[Hit], refusals: Mapping[Refusal, int], now: int, limit_bytes: int
    ) -> bool:
        """For senders without an event loop. False if the lane is full."""
        return bool(self._append(*append_call(self.lane, hits, refusals, now, limit_bytes)))

    def prod(self) -> None:
        """Give an idle loader something to load: an entry without hits."""
        if not self.has_entries():
            entry = encode(Entry(0, ()))
            self._append([self.lane.state, self.lane.stream("live", 0)], [sys.maxsize, 0, 0, entry])

    def has_entries(self, wait_seconds: float = 0) -> bool:
        streams = dict.fromkeys(self.lane.streams, 0)
        return bool(self._redis.xread(streams, count=1, block=int(wait_seconds * 1000) or None))

    def state(self) -> State:
        fields, paused = self._begin([self.lane.state, PAUSE], [secrets.token_hex(8)])
        state = {name.decode(): value.decode() for name, value in zip(fields[::2], fields[1::2], strict=True)}
        shards = range(self.lane.shards)
        seals = {shard: sealed for shard in shards if (sealed := state.get(f"seal:{shard}"))}
        return State(
            state["epoch"],
            int(state["number"]),
            {shard: msgspec.json.decode(sealed, type=Seal) for shard, sealed in seals.items()},
            {shard: state.get(f"released:{shard}", "") for shard in shards},
            bool(paused),
        )

    def ends(self, kind: Kind, shards: Sequence[int]) -> dict[str, str]:
        """How far each stream may be read. Past hits must not overtake a backlog that began their visits."""
        end = "+"
        if kind == "past" and (oldest := oldest_entry(self._redis, self.lane, ["live"], shards)):
            end = str(oldest + _OVERTAKING_MILLISECONDS)
        return {self.lane.stream(kind, shard): end for shard in shards}

    def head(self, ends: Mapping[str, str], is_full: Callable[[Batch, Sequence[Hit]], bool]) -> Batch:
        """The oldest entries of these streams. `is_full` is given the batch and its latest hits."""
        batch = Batch()
        for stream, id, fields in self._merged(ends):
            if is_full(batch, batch.add(stream, id, fields)):
                batch.full = True
                break
        batch.hits.sort(key=attrgetter("time"))
        return batch

    def sealed(self, seal: Seal) -> Batch:
        """Whole only if the seal is still there afterwards."""
        batch = Batch()
        for entry in self._merged(seal.ends):
            batch.add(*entry)
        batch.hits.sort(key=attrgetter("time"))
        return batch

    def seal(self, state: State, seal: Seal, *, despite_pause: bool = False) -> bool:
        """False if the shards are not as they were in `state`, so that what was read since may be wrong."""
        expected = [
            part
            for shard in seal.shards
            for part in (shard, _encode(state.seals.get(shard)), state.released[shard])
        ]
        keys = [self.lane.state] if despite_pause else [self.lane.state, PAUSE]
        return bool(self._seal(keys, [seal.epoch, seal.number, _encode(seal), *expected]))

    def take_over(self, state: State, seal: Seal, owner: str) -> Seal | None:
        ours = replace(seal, owner=owner)
        return ours if self.seal(state, ours, despite_pause=True) else None

    def release(self, seal: Seal, batch: Batch, aside: Sequence[bytes], totals: Mapping[str, float]) -> bool:
        """Drop the batch, and add to the totals. False if another loader has taken it over."""
        changes = {
            "shards": list(map(str, seal.shards)),
            "next_ids": [_next_id(id) for id in seal.ends.values()],
            "bytes": str(-batch.bytes),
            "past_bytes": str(-batch.bytes * seal.is_past),
            "totals": {name: str(total) for name, total in totals.items()},
        }
        keys = [self.lane.state, self.lane.aside, *seal.ends, *self.lane.streams]
        return bool(self._release(keys, [_encode(seal), seal.token, msgspec.json.encode(changes), *aside]))

    def report(self, failure: str) -> None:
        """Say why loading fails, for `doctor`. The next release clears it."""
        self._redis.eval(_REPORT, 1, self.lane.state, failure)

    def forget_visits(self) -> None:
        """Make every loader empty its cache of open visits. Call it in a pause."""
        marks = {f"released:{shard}": secrets.token_hex(8) for shard in range(self.lane.shards)}
        self._redis.hset(self.lane.state, mapping=marks)

    def read(self, stream: str, first: str, last: str) -> Iterator[tuple[str, dict[bytes, bytes]]]:
        while page := self._redis.xrange(stream, first, last, _ENTRIES_A_READ):
            yield from ((id.decode(), fields) for id, fields in page)
            if len(page) < _ENTRIES_A_READ:
                return
            first = "(" + page[-1][0].decode()

    def _merged(self, ends: Mapping[str, str]) -> Iterator[tuple[str, str, dict[bytes, bytes]]]:
        """In the order of their arrival, and always in the same."""

        def entries(stream: str) -> Iterator[tuple[str, str, dict[bytes, bytes]]]:
            return ((stream, id, fields) for id, fields in self.read(stream, "-", ends[stream]))

        return heapq.merge(*map(entries, sorted(ends)), key=lambda entry: milliseconds(entry[1]))


def oldest_entry(redis: Any, lane: Lane, kinds: Iterable[Kind], shards: Iterable[int]) -> int | None:
    """When it was added, in milliseconds."""
    heads = redis.xread({lane.stream(kind, shard): 0 for kind in kinds for shard in shards}, count=1)
    return min((milliseconds(entries[0][0].decode()) for _, entries in heads), default=None)


def milliseconds(id: str) -> int:
    """When a stream's entry was added, by Redis' clock."""
    return int(id.partition("-")[0])


def _next_id(id: str) -> str:
    return f"{milliseconds(id)}-{int(id.partition('-')[2]) + 1}"


def _encode(seal: Seal | None) -> bytes:
    return msgspec.json.encode(seal) if seal else b""


# Only scripts marked allow-oom can drain a Redis at its memory limit.
_BEGIN = """#!lua flags=allow-oom
if redis.call('HSETNX', KEYS[1], 'epoch', ARGV[1]) == 1 then redis.call('HSET', KEYS[1], 'number', 0) end
return {redis.call('HGETALL', KEYS[1]), redis.call('EXISTS', KEYS[2])}
"""

_SEAL = """#!lua flags=allow-oom
if KEYS[2] and redis.call('EXISTS', KEYS[2]) == 1 then return false end
local state = redis.call('HMGET', KEYS[1], 'epoch', 'number')
if state[1] ~= ARGV[1] then return false end
for i = 4, #ARGV, 3 do
  local shard = redis.call('HMGET', KEYS[1], 'seal:' .. ARGV[i], 'released:' .. ARGV[i])
  if (shard[1] or '') ~= ARGV[i + 1] or (shard[2] or '') ~= ARGV[i + 2] then return false end
end
local fields = {'number', string.format('%d', math.max(state[2], ARGV[2]))}
for i = 4, #ARGV, 3 do
  fields[#fields + 1] = 'seal:' .. ARGV[i]
  fields[#fields + 1] = ARGV[3]
end
redis.call('HSET', KEYS[1], unpack(fields))
return true
"""

_RELEASE = """#!lua flags=allow-oom
local changes = cjson.decode(ARGV[3])
if redis.call('HGET', KEYS[1], 'seal:' .. changes.shards[1]) ~= ARGV[1] then return false end
for i = 4, #ARGV do redis.call('XADD', KEYS[2], '*', 'entry', ARGV[i]) end
for i, id in ipairs(changes.next_ids) do redis.call('XTRIM', KEYS[i + 2], 'MINID', id) end
local waiting = 0
for i = 3, #KEYS do waiting = waiting + redis.call('XLEN', KEYS[i]) end
for _, name in ipairs({'bytes', 'past_bytes'}) do
  if redis.call('HINCRBY', KEYS[1], name, changes[name]) < 0 or waiting == 0 then
    redis.call('HSET', KEYS[1], name, 0)
  end
end
for name, total in pairs(changes.totals) do redis.call('HINCRBYFLOAT', KEYS[1], name, total) end
redis.call('HDEL', KEYS[1], 'failure')
for _, shard in ipairs(changes.shards) do
  redis.call('HSET', KEYS[1], 'released:' .. shard, ARGV[2])
  redis.call('HDEL', KEYS[1], 'seal:' .. shard)
end
return true
"""

_REPORT = """#!lua flags=allow-oom
if redis.call('HGET', KEYS[1], 'failure') ~= ARGV[1] then redis.call('HSET', KEYS[1], 'failure', ARGV[1]) end
"""
