"""A lane is one stream of entries with its bookkeeping, and this is how entries get into it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from ..hit import Hit, Refusal

HITS_AN_ENTRY = 1000


class Entry(msgspec.Struct, array_like=True):
    clock: int  # Unix seconds, by which open visits grow old: now, or how far a log has been read
    hits: Sequence[Hit]
    refusals: Sequence[tuple[Refusal, int]] = ()


class Lane(NamedTuple):
    """Live hits have one lane. Past hits take another, so that their clock cannot end live visits."""

    stream: str
    state: str  # a hash: the seal, the batch number, the backlog's size and the running totals
    visits: str  # a stream: what each batch did to the open visits
    aside: str  # a stream: entries that could not be loaded

    @classmethod
    def named(cls, name: str) -> "Lane":
        return cls(*(f"{{footfall}}:{name}:{part}" for part in cls._fields))


LIVE = Lane.named("live")

# KEYS: a lane. ARGV: the most bytes that may wait, the number of hits, the entries. Returns 0 when full.
APPEND = """
if tonumber(redis.call('HGET', KEYS[2], 'bytes') or 0) >= tonumber(ARGV[1]) then return 0 end
local bytes = 0
for i = 3, #ARGV do
  redis.call('XADD', KEYS[1], '*', 'entry', ARGV[i])
  bytes = bytes + #ARGV[i]
end
redis.call('HINCRBY', KEYS[2], 'bytes', bytes)
redis.call('HINCRBY', KEYS[2], 'accepted', ARGV[2])
return 1
"""

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Entry).decode


def append_arguments(
    hits: Sequence[Hit], refusals: Mapping[Refusal, int], clock: int, limit_bytes: int
) -> list[int | bytes]:
    entries = [
        encode(Entry(clock, hits[at : at + HITS_AN_ENTRY])) for at in range(0, len(hits), HITS_AN_ENTRY)
    ]
    if refusals:
        entries.append(encode(Entry(clock, (), list(refusals.items()))))
    return [limit_bytes, len(hits), *entries]
