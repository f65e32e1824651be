"""Takes over what format 1 left in a lane: one stream for all visitors, its seal, and the open visits."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import lz4.frame  # type: ignore[import-untyped]
import msgspec
from clickhouse_connect.driver.exceptions import DatabaseError

from ..buffer.batches import Batches, Seal
from ..buffer.lane import Lane
from ..hit import Hit, Refusal
from ..install import Install
from ..store.client import OUT_OF_MEMORY, insert, select
from ..store.session import Session
from . import open_visits
from .inserts import HITS, STAMPED, Inserts, Slice
from .open_visits import OpenVisits
from .rows import COLUMNS, Row

log = logging.getLogger(__name__)

STREAM, VISITS = "stream", "visits"
_VISITS_AN_INSERT = 20_000


def is_needed(redis: Any, lane: Lane) -> bool:
    return any(redis.pipeline(transaction=False).xlen(lane.key(STREAM)).xlen(lane.key(VISITS)).execute())


def prepare(install: Install, batches: Batches) -> None:
    """Its stream is then to be loaded first, for all shards at once."""
    _move_visits(install, batches.lane)
    _convert_seal(install.redis, batches)


def _move_visits(install: Install, lane: Lane) -> None:
    redis: Any = install.redis
    visits, key = OpenVisits(install, lane), lane.key(VISITS)
    site = lane.name.partition(":")[2]  # the records of live visits did not say
    rows: list[Row] = []
    ids: list[bytes] = []
    while True:
        page = redis.xrange(key, b"(" + ids[-1] if ids else "-", count=1)  # one may hold 70,000 visits
        for id, fields in page:
            _, changed = msgspec.msgpack.decode(lz4.frame.decompress(fields[b"visits"]))
            rows += visits.rows(((site, each, open_visits.decode(changed[each])) for each in changed), "")
            ids.append(id)
        if page and len(rows) < _VISITS_AN_INSERT:
            continue
        if rows:
            insert(install.clickhouse, open_visits.TABLE, open_visits.COLUMNS, [*zip(*rows, strict=True)], {})
        if not ids:
            return
        redis.xdel(key, *ids)
        rows, ids = [], []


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
        self._memory = 0  # such a slice cannot be split, so it may take all that the server has

    def add_hits(self, rows: Slice, start: int) -> None:
        token, stored = f"{self._seal.token}:{start}", [row for row in rows if row]
        _, stamp = self._names(start + len(rows))
        self._insert(token, HITS, (*STAMPED, "summarized_apart"), stored, *stamp, True)
        sql = f"SELECT 1 FROM {HITS} WHERE stream = %s AND stream_position = %s LIMIT 1"
        if select(self._install.clickhouse, sql, stamp):  # no repeat, and summaries came after the hits
            self._splitting(self._summarize, rows, start)
            return
        try:
            self._insert(token, HITS, COLUMNS, stored)  # for the summaries, if it was cut off between the two
        except DatabaseError as error:
            if error.code != OUT_OF_MEMORY:
                raise
            log.warning("%d stored hits do not fit in memory again, and are taken as summarized", len(stored))

    def add_refusals(self, refusals: Mapping[Refusal, int]) -> None:
        self._attempt = self._seal.token
        super().add_refusals(refusals)
