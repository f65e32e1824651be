"""Takes over what format 1 left in a lane: one stream for all visitors, its seal, and the open visits."""

from collections.abc import Mapping, Sequence
from typing import Any

import lz4.frame  # type: ignore[import-untyped]
import msgspec
from clickhouse_connect.driver.exceptions import DatabaseError

from ..buffer.batches import Batches, Seal
from ..buffer.lane import Lane
from ..hit import Hit, Refusal
from ..install import Install
from ..store.client import OUT_OF_MEMORY, insert
from ..store.session import Session
from . import open_visits
from .inserts import HITS, Inserts
from .open_visits import OpenVisits
from .rows import COLUMNS, Row

STREAM, VISITS = "stream", "visits"


def is_needed(redis: Any, lane: Lane) -> bool:
    return any(redis.pipeline(transaction=False).xlen(lane.key(STREAM)).xlen(lane.key(VISITS)).execute())


def prepare(install: Install, batches: Batches) -> bool:
    """Whether there was anything. Its stream is then to be loaded first, for all shards at once."""
    if not is_needed(install.redis, batches.lane):
        return False
    _move_visits(install, batches.lane)
    _convert_seal(install.redis, batches)
    return True


def _move_visits(install: Install, lane: Lane) -> None:
    visits, key = OpenVisits(install, lane), lane.key(VISITS)
    redis: Any = install.redis
    while page := redis.xrange(key, count=1):  # one record may hold 70,000 visits
        [(id, fields)] = page
        _, changed = msgspec.msgpack.decode(lz4.frame.decompress(fields[b"visits"]))
        site = lane.name.partition(":")[2]  # the records of live visits did not say
        if rows := visits.rows(((site, each, open_visits.decode(changed[each])) for each in changed), ""):
            insert(install.clickhouse, open_visits.TABLE, open_visits.COLUMNS, [*zip(*rows, strict=True)], {})
        redis.xdel(key, id)


def _convert_seal(redis: Any, batches: Batches) -> None:
    """It becomes the seal of a batch that its loader has abandoned, with the token that it had."""
    lane, state = batches.lane, batches.state()
    if (end := redis.hget(lane.state, "seal")) is None:
        return
    ends, token = {lane.key(STREAM): end.decode()}, f"{state.epoch}:{state.number}:{end.decode()}"
    if not state.seals and not state.released[0]:
        seal = Seal(state.epoch, state.number + 1, tuple(range(lane.shards)), ends, "gone", token, format=1)
        batches.seal(state, seal, despite_pause=True)
    redis.hdel(lane.state, "seal")


class TokenInserts(Inserts):
    """Format 1 stamped no rows. It sent them again under the same tokens, for ClickHouse to drop repeats."""

    def __init__(self, install: Install, session: Session, seal: Seal, hits: Sequence[Hit]) -> None:
        super().__init__(install, session, seal, hits)
        self.slice_hits = 16_000

    def add_hits(self, rows: Sequence[Row | None], start: int) -> None:
        stamps = [*self._days.values(), *self._months.values()]
        is_slice = start % self.slice_hits == 0 and len(rows) == len(self._hits[start:][: self.slice_hits])
        if is_slice and not any(stamp > start for stamp in stamps):
            try:
                token = f"{self._seal.token}:{start}"
                return self._insert(token, HITS, COLUMNS, [row for row in rows if row])
            except DatabaseError as error:
                if error.code != OUT_OF_MEMORY:  # or else it never fitted, which is why it is still here
                    raise
        return super().add_hits(rows, start)

    def add_refusals(self, refusals: Mapping[Refusal, int]) -> None:
        self._attempt = self._seal.token
        super().add_refusals(refusals)
