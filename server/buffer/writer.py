"""Grouped appends: the hits that arrive during one write to Redis all leave with the next."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace
from redis import OutOfMemoryError, RedisError
from redis.asyncio import Redis

from ..hit import Hit, Reason, Refusal
from .lane import APPEND, LIVE, append_call

log = logging.getLogger(__name__)

MAX_WAITING_HITS = 50_000
MAX_DETAILS = 50  # distinct hosts named in one count of refusals; a flood of them loses only the names
TICK_SECONDS = 0.25


class Writer:
    def __init__(self, redis: Redis, limit_bytes: int) -> None:
        self.away = False  # while set, callers refuse at once instead of waiting for a timeout
        self._redis = redis
        self._append = redis.register_script(APPEND)
        self._limit_bytes = limit_bytes
        self._hits: list[Hit] = []
        self._waiters: list[asyncio.Future[Reason | None]] = []
        self._refusals = Counter[Refusal]()
        self._writing: asyncio.Task[None] | None = None

    def write(self, hits: Sequence[Hit]) -> asyncio.Future[Reason | None]:
        """Resolves to None once Redis has the hits durably, or else to why it may not."""
        waiter: asyncio.Future[Reason | None] = asyncio.Future()
        if len(self._hits) >= MAX_WAITING_HITS:
            waiter.set_result(Reason.BUFFER_FULL)
            return waiter
        self._hits += hits
        self._waiters.append(waiter)
        if self._writing is None:
            self._writing = asyncio.create_task(self._write_groups())
        return waiter

    def count(self, refusal: Refusal, hits: int = 1) -> None:
        if refusal.detail and refusal not in self._refusals and len(self._refusals) >= MAX_DETAILS:
            refusal = replace(refusal, detail="")
        self._refusals[refusal] += hits

    def lost(self, error: RedisError) -> Reason:
        if isinstance(error, OutOfMemoryError):
            return Reason.BUFFER_FULL
        if not self.away:
            log.warning("Redis is away, so hits get 503: %s", error)
        self.away = True
        return Reason.BUFFER_AWAY

    async def tend(self) -> None:
        """Until cancelled: hand over the counts of refusals, and notice when Redis is back."""
        while True:
            await asyncio.sleep(TICK_SECONDS)
            if self.away:
                try:
                    await self._redis.ping()
                except RedisError:
                    continue
                log.warning("Redis is back")
                self.away = False
            await self.flush_refusals()

    async def flush_refusals(self) -> None:
        refusals, self._refusals = self._refusals, Counter()
        if refusals and await self._send((), refusals):
            for refusal, hits in refusals.items():
                self.count(refusal, hits)

    async def _write_groups(self) -> None:
        while self._waiters:
            hits, waiters, self._hits, self._waiters = self._hits, self._waiters, [], []
            failure: Reason | None = Reason.BUFFER_AWAY
            try:
                if not self.away:
                    failure = await self._send(hits, Counter())
            except Exception:
                log.exception("A group of hits could not be written")
            for waiter in waiters:
                if not waiter.cancelled():
                    waiter.set_result(failure)
        self._writing = None

    async def _send(self, hits: Sequence[Hit], refusals: Counter[Refusal]) -> Reason | None:
        call = append_call(LIVE, hits, refusals, int(time.time()), self._limit_bytes)
        try:
            return None if await self._append(*call) else Reason.BUFFER_FULL
        except RedisError as error:
            return self.lost(error)
