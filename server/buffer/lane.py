"""A lane is a set of Redis streams with their bookkeeping, and this is how hits get into it.

Its hits are parted by visitor into shards, so that several loaders can share the work. Each shard has one
stream for live hits and one for past hits, so that the live ones never wait behind the others.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

import msgspec

from ..hit import IDLE_SECONDS, Hit, Refusal

ENTRY_BYTES = 64 << 10  # unless one hit is larger
ENTRY_DAYS = 8  # each day of an insert is a part of its own, which takes ClickHouse a while

Kind = Literal["live", "past"]
KINDS: tuple[Kind, ...] = ("past", "live")  # in the order of loading, which is that of a visit's hits


class Entry(msgspec.Struct, array_like=True):
    clock: int  # Unix seconds at which it was made; unused, but entries are arrays, so it keeps its place
    hits: Sequence[Hit]
    refusals: Sequence[tuple[Refusal, int]] = ()


class Lane(NamedTuple):
    """Collectors share one lane. Each site's imports have another."""

    name: str
    shards: int = 1

    @classmethod
    def named(cls, name: str) -> Lane:
        return LIVE if name == LIVE.name else cls(name)

    def key(self, part: str) -> str:
        return f"{{footfall}}:{self.name}:{part}"

    def stream(self, kind: Kind, shard: int) -> str:
        return self.key(f"{kind}-{shard}")

    @property
    def streams(self) -> list[str]:
        return [self.stream(kind, shard) for kind in KINDS for shard in range(self.shards)]

    @property
    def state(self) -> str:
        """A hash: the seals, the number of batches, the backlog's size and the running totals."""
        return self.key("state")

    @property
    def aside(self) -> str:
        """A stream: entries that could not be loaded."""
        return self.key("aside")

    @property
    def order_claims(self) -> str:
        """A hash: the batch that is storing each order."""
        return self.key("order-claims")


LIVE = Lane("live", shards=4)

# Part of a script. KEYS: a lane's state, then each entry's stream. ARGV: the most bytes that may wait, the
# number of hits, the bytes of the past entries, the entries.
ADD_ENTRIES = """
local bytes = 0
for i = 2, #KEYS do
  redis.call('XADD', KEYS[i], '*', 'entry', ARGV[i + 2])
  bytes = bytes + #ARGV[i + 2]
end
redis.call('HINCRBY', KEYS[1], 'bytes', bytes)
if ARGV[3] ~= '0' then redis.call('HINCRBY', KEYS[1], 'past_bytes', ARGV[3]) end
"""

# Past hits may fill half of the buffer. Returns 0 when it is full.
APPEND = f"""#!lua
local limit, waiting = tonumber(ARGV[1]), redis.call('HMGET', KEYS[1], 'bytes', 'past_bytes')
if tonumber(waiting[1] or 0) >= limit then return 0 end
if ARGV[3] ~= '0' and tonumber(waiting[2] or 0) >= limit / 2 then return 0 end
{ADD_ENTRIES}
redis.call('HINCRBY', KEYS[1], 'accepted', ARGV[2])
return 1
"""

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Entry).decode


def append_call(
    lane: Lane, hits: Sequence[Hit], refusals: Mapping[Refusal, int], now: int, limit_bytes: int
) -> tuple[list[str], list[int | bytes]]:
    """The keys and arguments of APPEND."""
    past, live = _past_and_live(hits, now)
    entries = [
        (lane.stream("past", shard), entry)
        for shard, some in _by_shard(lane, past)
        for days in _by_days(some)
        for entry in _encoded(days, now)
    ]
    past_bytes = sum(len(entry) for _, entry in entries)
    for shard, some in _by_shard(lane, live):
        entries += [(lane.stream("live", shard), entry) for entry in _encoded(some, now)]
    if refusals:
        entries.append((lane.stream("live", 0), encode(Entry(now, (), list(refusals.items())))))
    keys = [lane.state, *(stream for stream, _ in entries)]
    return keys, [limit_bytes, len(hits), past_bytes, *(entry for _, entry in entries)]


def has_past(hits: Iterable[Hit], now: int) -> bool:
    """Whether one is too old to be part of an open visit."""
    for hit in hits:  # noqa: SIM110 (twice as fast as any())
        if hit.time < now - IDLE_SECONDS:
            return True
    return False


def _past_and_live(hits: Sequence[Hit], now: int) -> tuple[Sequence[Hit], Sequence[Hit]]:
    """A hit that continues a past hit's visit goes with it, so that it cannot be loaded first."""
    if not has_past(hits, now):
        return (), hits
    past, live = [], []
    latest: dict[int, int] = {}  # by visitor: the time of a past hit
    for hit in sorted(hits, key=attrgetter("time")):
        follows = hit.type != "call" and hit.time - latest.get(hit.visitor, 0) <= IDLE_SECONDS
        if follows or hit.time < now - IDLE_SECONDS:
            past.append(hit)
            latest[hit.visitor] = hit.time
        else:
            live.append(hit)
    return past, live


def _by_shard(lane: Lane, hits: Sequence[Hit]) -> Iterable[tuple[int, list[Hit]]]:
    shards = defaultdict(list)
    count = lane.shards
    for hit in hits:
        shards[hit.shard_key % count].append(hit)
    return shards.items()


def _by_days(hits: Sequence[Hit]) -> Iterator[list[Hit]]:
    some: list[Hit] = []
    days: set[int] = set()
    for hit in hits:
        days.add(hit.time // 86400)
        if len(days) > ENTRY_DAYS:
            yield some
            some, days = [], {hit.time // 86400}
        some.append(hit)
    yield some


def _encoded(hits: Sequence[Hit], now: int) -> list[bytes]:
    entry = encode(Entry(now, hits))
    if len(entry) <= ENTRY_BYTES or len(hits) == 1:
        return [entry]
    count = max(len(hits) * ENTRY_BYTES // len(entry) * 3 // 4, 1)
    del entry
    return [each for at in range(0, len(hits), count) for each in _encoded(hits[at : at + count], now)]
