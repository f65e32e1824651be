"""Holds all loading still while collection goes on. The pause ends by itself if its holder dies."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event, Thread
from typing import Any

from redis import RedisError

from ..buffer.batches import PAUSE, Batch
from ..buffer.lane import LIVE, Lane
from ..counters.marks import request_rebuild
from ..install import Install
from ..load import upgrade
from ..load.loader import Loader
from . import lanes

LEASE_SECONDS = 10
FULLEST_BUFFER = 0.8  # the pause gives way here, so that no hit is refused for its sake

_held: ContextVar[Pause | None] = ContextVar("pause", default=None)


class Pause:
    def __init__(self, install: Install) -> None:
        self._install = install
        self._redis: Any = install.redis
        self._lease = self._redis.lock(
            PAUSE, LEASE_SECONDS, blocking_timeout=1.5 * LEASE_SECONDS, thread_local=False
        )
        self._ended = Event()
        self._why = "Loading resumed before the work was done, because this command stalled. Run it again."

    def confirm(self) -> None:
        """Raises ValueError unless the pause has lasted until now."""
        if not self._lease.owned():
            raise ValueError(self._why)

    def load_waiting(self, lane: Lane) -> None:
        """Store the entries that wait in the lane now."""
        loader, streams = Loader(self._install, lane), [lane.key(upgrade.STREAM), *lane.streams]
        newest = {
            stream: found[0][0] for stream in streams if (found := self._redis.xrevrange(stream, count=1))
        }
        self._recount(loader.load_round(despite_pause=True))  # at least one, which takes over an old format
        while any(self._redis.xrange(stream, "-", id, count=1) for stream, id in newest.items()):
            self._recount(loader.load_round(despite_pause=True))
        self._recount(loader.finish_sealed())

    @contextmanager
    def held(self) -> Iterator[Pause]:
        """Inside, no batch is half stored: each entry is either in the tables or in its lane."""
        if outer := _held.get():  # a restore that upgrades what it has restored
            yield outer
            return
        if not self._lease.acquire():
            raise ValueError("Another backup, restore or erasure is running, or an upgrade. Try again later.")
        renewing = Thread(target=self._renew, args=[self._is_crowded()], daemon=True)
        renewing.start()
        try:
            for lane in lanes.find(self._redis).values():
                self._recount(Loader(self._install, lane).finish_sealed())
            with _held.set(self):
                yield self
        finally:
            self._ended.set()
            renewing.join()
            with suppress(RedisError):
                self._lease.release()

    def _recount(self, batches: Iterable[Batch]) -> None:
        """The loaders that keep the counters have not seen these."""
        for site_id in {hit.site for batch in batches for hit in batch.hits}:
            request_rebuild(self._install, site_id)

    def _renew(self, began_crowded: bool) -> None:
        while not self._ended.wait(LEASE_SECONDS / 10):
            with suppress(RedisError):  # `confirm` tells whether it mattered
                if not began_crowded and self._is_crowded():
                    self._why = (
                        "The buffer was filling up, so loading resumed before the work was done. "
                        "Raise FOOTFALL_BUFFER_MB, or try at a quieter hour."
                    )
                    self._lease.release()
                    return
                self._lease.reacquire()

    def _is_crowded(self) -> bool:
        waiting = int(self._redis.hget(LIVE.state, "bytes") or 0)
        return waiting > FULLEST_BUFFER * self._install.budget.buffer
