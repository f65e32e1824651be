"""Holds all loading still while collection goes on. The pause ends by itself if its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from redis import RedisError

from ..buffer.batches import PAUSE
from ..buffer.lane import LIVE, Lane
from ..counters.marks import request_rebuild
from ..install import Install
from ..load.loader import Loader
from . import lanes

LEASE_SECONDS = 10
FULLEST_BUFFER = 0.8  # the pause gives way here, so that no hit is refused for its sake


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
        loader = Loader(self._install, lane)
        if newest := self._redis.xrevrange(lane.stream, count=1):
            while self._redis.xrange(lane.stream, "-", newest[0][0], count=1):
                self._load_batch(loader)

    @contextmanager
    def held(self) -> Iterator["Pause"]:
        """Inside, no batch is half stored: each entry is either in the tables or in its lane."""
        if not self._lease.acquire():
            raise ValueError("Another backup, restore or erasure is running. Try again when it is done.")
        renewing = Thread(target=self._renew, args=[self._is_crowded()], daemon=True)
        renewing.start()
        try:
            for lane in lanes.find(self._redis).values():
                if self._redis.hexists(lane.state, "seal"):
                    self._load_batch(Loader(self._install, lane))
            yield self
        finally:
            self._ended.set()
            renewing.join()
            with suppress(RedisError):
                self._lease.release()

    def _load_batch(self, loader: Loader) -> None:
        """If another loader is at work on the same batch, its inserts are dropped as repeats."""
        if batch := loader.batches.seal(despite_pause=True):
            for site_id in {hit.site for hit in loader.load(batch)}:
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
