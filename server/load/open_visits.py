"""The open visits: held in the loader's memory, and saved in Redis as one record of changes a batch.

Any loader rebuilds the same memory by replaying the records, and a batch costs Redis a single command.
"""

from collections import deque
from dataclasses import dataclass, field

import lz4.frame  # type: ignore[import-untyped]
import msgspec

from ..enrich.visit import Visit
from ..hit import IDLE_SECONDS

_SPAN_SECONDS = 600
_ENTRY_BYTES = 100  # what Python needs to hold a visit, beside the visit
_encode = msgspec.msgpack.Encoder().encode
_decode_visit = msgspec.msgpack.Decoder(Visit).decode


class Changes(msgspec.Struct, array_like=True):
    clock: int
    visits: dict[int, bytes]  # by visitor; encoded, they take a third of the memory

    @classmethod
    def of(cls, clock: int, visits: dict[int, Visit]) -> "Changes":
        return cls(clock, {visitor: _encode(visit) for visitor, visit in visits.items()})

    @classmethod
    def unpack(cls, record: bytes) -> "Changes":
        return msgspec.msgpack.decode(lz4.frame.decompress(record), type=cls)

    def pack(self) -> bytes:
        return bytes(lz4.frame.compress(_encode(self)))


@dataclass
class _Generation:
    """The visits changed in one span of the clock. Old ones are forgotten a generation at a time."""

    span: int
    first_batch: int
    weight: int = 0  # the bytes of its changes
    visits: dict[int, bytes] = field(default_factory=dict)


class OpenVisits:
    def __init__(self, megabytes: int) -> None:
        self._budget = megabytes << 20
        self._generations = deque[_Generation]()  # newest first

    @property
    def oldest_batch(self) -> int:
        return self._generations[-1].first_batch if self._generations else 0

    def get(self, visitor: int) -> Visit | None:
        for generation in self._generations:
            if encoded := generation.visits.get(visitor):
                return _decode_visit(encoded)
        return None

    def apply(self, batch_number: int, changes: Changes) -> None:
        generations, span = self._generations, changes.clock // _SPAN_SECONDS
        if not generations or generations[0].span != span or generations[0].weight > self._budget // 4:
            generations.appendleft(_Generation(span, batch_number))
        generations[0].visits.update(changes.visits)
        generations[0].weight += sum(map(len, changes.visits.values())) + _ENTRY_BYTES * len(changes.visits)
        while len(generations) > 1 and (
            abs(span - generations[-1].span) > IDLE_SECONDS // _SPAN_SECONDS
            or sum(generation.weight for generation in generations) > self._budget
        ):
            generations.pop()
