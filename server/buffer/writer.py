"""Grouped appends: the hits that arrive during one write to Redis all leave with the next."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace
from redis import OutOfMemoryError, RedisError
from redis.asyncio import Redis

from ..budget import Budget
from ..hit import Hit, Reason, Refusal
from .connect import Link
from .lane import APPEND, LIVE, append_call, has_past
from .roster import Missing

log = logging.getLogger(__name__)

MAX_DETAILS = 50  # distinct hosts named in one count of refusals; a flood of them loses only the names
TICK_SECONDS = 0.25
DISK_SECONDS = 0.05  # between checks of its free space
_HIT_BYTES = 2048  # of memory, while it waits


Failure = asyncio.Future[Reason | None]


class _Groups:
    """One write at a time, of all the hits that came during the one before."""

    def __init__(self, send: Callable[[list[Hit]], Awaitable[Reason | None]]) -> None:
        self.waiting: list[Hit] = []
        self._send = send
        self._written: Failure | None = None
        self._writing: asyncio.Task[None] | None = None

    def join(self, hits: Sequence[Hit]) -> Failure:
        self.waiting += hits
        if self._written is None:
            self._written = asyncio.Future()
            self._writing = self._writing or asyncio.create_task(self._write())
        return self._written

    async def _write(self) -> None:
        while (written := self._written) is not None:
            hits, self.waiting, self._written = self.waiting, [], None
            failure: Reason | None = Reason.BUFFER_AWAY
            try:
                failure = await self._send(hits)
            except Exception:
                log.exception("A group of hits could not be written")
            if not written.cancelled():  # as at the end of a shutdown
                written.set_result(failure)
        self._writing = None


class Writer:
    def __init__(self, redis: Redis, budget: Budget, is_disk_full: Callable[[], bool]) -> None:
        self.away = False  # while set, callers refuse at once instead of waiting for a timeout
        self._check_disk = is_disk_full
        self._disk = -1.0, False  # when it was checked, and whether it was full
        self._tending = Link(redis)
        self._limit_bytes = budget.buffer
        self._most_waiting = budget.requests // _HIT_BYTES
        # A group is refused whole, and past hits are refused sooner.
        self._live = _Groups(partial(self._send, Link(redis)))
        self._past = _Groups(partial(self._send, Link(redis)))
        self._refusals = Counter[Refusal]()

    def write(self, hits: Sequence[Hit]) -> Failure:
        """Resolves to None once Redis has the hits durably, or else to why it may not."""
        groups = self._past if has_past(hits, int(time.time())) else self._live
        if len(groups.waiting) < self._most_waiting:
            return groups.join(hits)
        refused: Failure = asyncio.Future()
        refused.set_result(Reason.BUFFER_FULL)
        return refused

    def is_disk_full(self) -> bool:
        if (now := time.monotonic()) - self._disk[0] > DISK_SECONDS:
            self._disk = now, self._check_disk()
        return self._disk[1]

    def count(self, refusal: Refusal, hits: int = 1) -> None:
        if refusal.detail and refusal not in self._refusals and len(self._refusals) >= MAX_DETAILS:
            refusal = replace(refusal, detail="")
        self._refusals[refusal] += hits

    def lost(self, error: RedisError) -> Reason:
        if isinstance(error, OutOfMemoryError):
            return Reason.BUFFER_FULL
        if isinstance(error, Missing):
            return Reason.BUFFER_AWAY
        if not self.away:
            log.warning("Redis is away, so hits get 503: %s", error)
        self.away = True
        return Reason.BUFFER_AWAY

    async def tend(self) -> None:
        """Until cancelled: hand over the counts of refusals, and notice when Redis is back."""
        while True:
            await asyncio.sleep(TICK_SECONDS)
            if self.away:
                try:  # an append of nothing, since a replica would answer a ping
                    await self._append(self._tending, (), {})
                except OutOfMemoryError:
                    pass
                except RedisError:
                    continue
                log.warning("Redis is back")
                self.away = False
            await self.flush_refusals()

    async def flush_refusals(self) -> None:
        refusals, self._refusals = self._refusals, Counter()
        if refusals and await self._send(self._tending, (), refusals):
            for refusal, hits in refusals.items():
                self.count(refusal, hits)

    async def _send(
        self, link: Link, hits: Sequence[Hit], refusals: Mapping[Refusal, int] | None = None
    ) -> Reason | None:
        if self.is_disk_full():
            return Reason.DISK_FULL
        if self.away:
            return Reason.BUFFER_AWAY
        try:
            return None if await self._append(link, hits, refusals or {}) else Reason.BUFFER_FULL
        except RedisError as error:
            return self.lost(error)

    async def _append(self, link: Link, hits: Sequence[Hit], refusals: Mapping[Refusal, int]) -> bool:
        keys, arguments = append_call(LIVE, hits, refusals, int(time.time()), self._limit_bytes)
        return bool(await link.run("EVAL", APPEND, len(keys), *keys, *arguments))
