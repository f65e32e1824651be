"""The buffer's writer, held back from the last free space of the embedded Redis' disk."""

import asyncio
import time
from collections.abc import Sequence

from redis.asyncio import Redis

from .. import disk
from ..budget import budget
from ..buffer.writer import Writer
from ..hit import Hit, Reason
from ..settings import Settings

CHECK_SECONDS = 0.05


class DiskWriter(Writer):
    def __init__(self, redis: Redis, settings: Settings) -> None:
        super().__init__(redis, budget(settings))
        self._settings = settings
        self._disk_was_full = False
        self._next_disk_check = 0.0

    def is_disk_full(self) -> bool:
        if (now := time.monotonic()) >= self._next_disk_check:
            self._disk_was_full = disk.refuses_hits(self._settings)
            self._next_disk_check = now + CHECK_SECONDS
        return self._disk_was_full

    def write(self, hits: Sequence[Hit]) -> asyncio.Future[Reason | None]:
        if not self.is_disk_full():
            return super().write(hits)
        refused = asyncio.Future[Reason | None]()
        refused.set_result(Reason.DISK_FULL)
        return refused

    async def flush_refusals(self) -> None:
        """The counts stay in memory while the disk is full: over days, they would take what is left of it."""
        if not self.is_disk_full():
            await super().flush_refusals()
