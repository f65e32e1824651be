"""Reads counts from Redis. The requests that arrive during one read all leave with the next."""

import asyncio
import time

from redis.asyncio import Redis

from ..buffer import roster
from ..sites import Site
from . import layout

FRESH_SECONDS = 1
MAX_WAITING = 2000

_Wish = tuple[list[bytes], asyncio.Future[list[int]]]


class NotReady(Exception):
    """There are no counts to give just now. Zeros would be wrong ones."""


class Reader:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._sites: dict[str, tuple[Site, float]] = {}
        self._waiting: dict[str, list[_Wish]] = {}
        self._reading: dict[str, asyncio.Task[None]] = {}

    async def site(self, site_id: str) -> Site | None:
        known, now = self._sites.get(site_id), time.monotonic()
        if known:
            if now < known[1]:
                return known[0]
            self._sites[site_id] = known[0], now + FRESH_SECONDS  # one request refreshes it for all
        if site := await roster.read(self._redis, site_id):
            self._sites[site_id] = site, now + FRESH_SECONDS
        else:
            self._sites.pop(site_id, None)
        return site

    def counts(self, site_id: str, fields: list[bytes]) -> asyncio.Future[list[int]]:
        waiting = self._waiting.setdefault(site_id, [])
        if len(waiting) >= MAX_WAITING:
            raise NotReady("Too many requests are waiting.")
        answer: asyncio.Future[list[int]] = asyncio.get_running_loop().create_future()
        waiting.append((fields, answer))
        if site_id not in self._reading:
            self._reading[site_id] = asyncio.create_task(self._read_groups(site_id))
        return answer

    async def _read_groups(self, site_id: str) -> None:
        while group := self._waiting.pop(site_id, None):
            try:
                found = await self._read(site_id, list({field for fields, _ in group for field in fields}))
            except Exception as error:
                for _, answer in group:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for fields, answer in group:
                if not answer.cancelled():
                    answer.set_result([int(found[field] or 0) for field in fields])
        del self._reading[site_id]

    async def _read(self, site_id: str, fields: list[bytes]) -> dict[bytes, bytes | str | None]:
        whole, *values = await self._redis.hmget(layout.key(site_id), [layout.WHOLE, *fields])
        if whole is None:
            raise NotReady("The counts are being prepared.")
        return dict(zip(fields, values, strict=True))
