"""Takes one batch at a time, and releases it once it is stored. Another loader may take it over."""

import gc
import time
from collections.abc import Callable, Collection, Iterator, Sequence

from clickhouse_connect.driver.exceptions import DatabaseError

from ..buffer.batches import Batch, Batches, Seal, State
from ..buffer.lane import ENTRY_DAYS, KINDS, LIVE, Kind, Lane
from ..buffer.leases import Leases
from ..hit import Hit
from ..install import Install
from ..store.client import catch_up
from ..store.history import HISTORY
from ..store.retention import VISITS
from ..store.session import NOT_FOUND, Session, close_session
from . import open_visits, orders, receipts, upgrade
from .inserts import HITS, REFUSALS, Inserts, expired_before
from .open_visits import OpenVisits
from .storing import store

PAST_BYTES = 2 << 20

_POLL_SECONDS = 0.05
_MOST_LOST_SESSIONS = 5
_SHARING = "service"
_TABLES = (HITS, HISTORY, "footfall.summaries", REFUSALS, receipts.TABLE, open_visits.TABLE, orders.TABLE)


class Loader:
    """One that `shares` leaves the other running loaders their part of the shards."""

    def __init__(self, install: Install, lane: Lane = LIVE, *, shares: bool = False) -> None:
        self.batches = Batches(install.redis, lane)
        self._install, self._lane, self._shares = install, lane, shares
        self._leases = Leases(install.redis, lane.key("loaders"))
        self._session: Session | None = None
        self._lost_sessions = 0
        self._visits: OpenVisits | None = None
        self._released: dict[int, str] = {}  # the batch of each shard after which `_visits` is right

    def drain(self) -> None:
        """Until the lane is empty or paused."""
        while self.load_round() or self._has_work():
            pass

    def finish_sealed(self) -> list[Batch]:
        """Until no batch is half stored. Call it in a pause. Returns those that it had to store itself."""
        loaded = []
        while self.batches.state().seals:
            loaded += self.load_round(seals_new=False)
            time.sleep(_POLL_SECONDS)
        return loaded

    def load_round(self, *, seals_new: bool = True, despite_pause: bool = False) -> list[Batch]:
        """Store what others abandoned, then a batch of past hits, then one of live hits."""
        loaded = []
        try:
            session = self._session = self._session or self._begin_session()
            holders = self._leases.renew(session.id)
            with self._leases.kept(session.id):
                for batch in self._batches(session, holders, seals_new, despite_pause):
                    if batch:
                        loaded.append(batch)
            self._lost_sessions = 0
        except BaseException as error:
            self.leave()
            if not (isinstance(error, DatabaseError) and error.code == NOT_FOUND):
                raise
            # Its batch was taken over, or ClickHouse has restarted. Again and again, it is a proxy's doing.
            self._lost_sessions += 1
            if self._lost_sessions > _MOST_LOST_SESSIONS:
                raise
        finally:
            gc.collect(0)  # a failed insert leaves its rows in reference cycles
        return loaded

    def leave(self) -> None:
        """Let others have its shards, and any batch that it has not finished, at once."""
        if session := self._session:
            self._session, self._visits = None, None
            self._leases.give_up(session.id)

    def _batches(
        self, session: Session, holders: Sequence[str], seals_new: bool, despite_pause: bool
    ) -> Iterator[Batch | None]:
        old_format = upgrade.is_needed(self._install.redis, self._lane)
        if old_format and self.batches.state().paused and not despite_pause:
            seals_new = False  # a restore may be filling the lane
        elif old_format:
            upgrade.prepare(self._install, self.batches)
        for seal in {seal.token: seal for seal in self.batches.state().seals.values()}.values():
            if seal.owner == session.id or seal.owner not in holders:
                yield self._take_over(session, seal)
        if seals_new and old_format:
            yield self._load_new(session, range(self._lane.shards), None, despite_pause)
        elif seals_new:
            for kind in KINDS:
                yield self._load_new(session, self._share(session, holders), kind, despite_pause)

    def _has_work(self) -> bool:
        """After a round that stored nothing, because other loaders had the shards."""
        state = self.batches.state()
        if state.seals:
            time.sleep(_POLL_SECONDS)
        return bool(state.seals) or (not state.paused and self.batches.has_entries())

    def _begin_session(self) -> Session:
        return Session(self._install.clickhouse, _SHARING if self._shares else "command")

    def _share(self, session: Session, holders: Sequence[str]) -> range:
        if not self._shares:
            return range(self._lane.shards)
        loaders = [holder for holder in holders if holder.startswith(_SHARING)]
        return range(loaders.index(session.id), self._lane.shards, len(loaders))

    def _take_over(self, session: Session, seal: Seal) -> Batch | None:
        state = self.batches.state()
        if seal not in state.seals.values():
            return None
        if seal.owner != session.id and not close_session(self._install.clickhouse, seal.owner):
            return None
        batch = self.batches.sealed(seal)
        ours = self.batches.take_over(state, seal, session.id)
        return self._load(session, state, ours, batch, in_doubt=True) if ours else None

    def _load_new(
        self, session: Session, wanted: Collection[int], kind: Kind | None, despite_pause: bool
    ) -> Batch | None:
        """With no `kind`, from the one stream of format 1."""
        state, lane = self.batches.state(), self._lane
        shards = tuple(shard for shard in wanted if shard not in state.seals)
        if (state.paused and not despite_pause) or not shards or (kind is None and state.seals):
            return None
        ends = self.batches.ends(kind, shards) if kind else {lane.key(upgrade.STREAM): "+"}
        batch = self.batches.head(ends, self._limit(kind))
        if not batch.ends:
            return None
        number = state.number + 1
        token = f"{state.epoch}:{number}:{shards[0]}"
        seal = Seal(state.epoch, number, shards, batch.ends, session.id, token, is_past=kind == "past")
        if not self.batches.seal(state, seal, despite_pause=despite_pause):
            return None
        return self._load(session, state, seal, batch, in_doubt=False)

    def _limit(self, kind: Kind | None) -> Callable[[Batch, Sequence[Hit]], bool]:
        """Live hits wait while past ones load, so a batch of those is small, and makes few parts."""
        budget = self._install.budget
        if kind != "past":
            return lambda batch, _: batch.bytes >= budget.batch
        parts, expired = set[int](), 0  # each day makes a part; once its visits expire too, each month

        def is_full(batch: Batch, added: Sequence[Hit]) -> bool:
            nonlocal expired
            expired = expired or expired_before(self._install, VISITS)
            parts.update(hit.time // (86400 if hit.time >= expired else 30 * 86400) for hit in added)
            return batch.bytes >= min(budget.batch, PAST_BYTES) or len(parts) >= ENTRY_DAYS

        return is_full

    def _load(self, session: Session, state: State, seal: Seal, batch: Batch, in_doubt: bool) -> Batch | None:
        began, install = time.monotonic(), self._install
        inserts = (upgrade.TokenInserts if seal.format == 1 else Inserts)(install, session, seal, batch.hits)
        if in_doubt:
            catch_up(install.clickhouse, _TABLES if install.settings.clickhouse_cluster else ())
            inserts.look()
        visits = self._open_visits(state, seal)
        stored = store(install, self._lane, seal, batch, inserts, visits)
        totals = {**stored.totals, "insert_seconds": time.monotonic() - began}
        if not self.batches.release(seal, batch, stored.aside, totals):
            return None
        if batch.hits:
            visits.remember(stored.visits, batch.hits[-1].time)
        self._released |= dict.fromkeys(seal.shards, seal.token)
        return batch

    def _open_visits(self, state: State, seal: Seal) -> OpenVisits:
        changed = any(self._released.get(shard) != state.released[shard] for shard in seal.shards)
        if changed or self._visits is None:
            self._visits, self._released = OpenVisits(self._install, self._lane), {}
        return self._visits
