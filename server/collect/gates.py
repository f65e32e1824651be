"""A worker's gates, kept in step with the roster so that a changed site needs no restart."""

import asyncio
from datetime import date, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from redis.asyncio import Redis

from ..buffer import day_keys, roster
from ..hit import IDLE_SECONDS
from ..sites import Site
from .gate import Gate
from .location import Locator

FRESH_SECONDS = 2


class Gates:
    def __init__(self, redis: Redis, locator: Locator) -> None:
        self._redis = redis
        self._locator = locator
        self._known: dict[str, tuple[Gate, int]] = {}
        self._keys: dict[str, dict[int, bytes]] = {}  # by site and local day
        self._loading: dict[str, asyncio.Task[Gate | None]] = {}

    def fresh(self, site_id: str, now: int) -> Gate | None:
        """The usual case, without the cost of awaiting."""
        known = self._known.get(site_id)
        return known[0] if known and 0 <= now - known[1] < FRESH_SECONDS else None

    def last_known(self, site_id: str) -> Gate | None:
        return known[0] if (known := self._known.get(site_id)) else None

    async def load(self, site_id: str, now: int) -> Gate | None:
        """None if there is no such site. Requests that ask at once share one read."""
        if not (site_id.isalnum() and len(site_id) <= 64):
            return None
        if site_id not in self._loading:
            task = self._loading[site_id] = asyncio.create_task(self._load(site_id, now))
            task.add_done_callback(lambda _: self._loading.pop(site_id))
        return await asyncio.shield(self._loading[site_id])

    async def _load(self, site_id: str, now: int) -> Gate | None:
        gate = self.last_known(site_id)
        try:
            site = await roster.read(self._redis, site_id)
        except roster.Missing:
            if gate is None:
                raise
            site = gate.site  # Redis was emptied, and the loader is about to publish the sites again
        if site is None:
            self._known.pop(site_id, None)
            return None
        if gate is None or gate.site != site:
            gate = Gate(site, self._locator, partial(self._key_of_day, site_id))
        days = {gate.day(now - IDLE_SECONDS - 1), gate.day(now + FRESH_SECONDS)}
        keys = self._keys.get(site_id, {})
        self._keys[site_id] = {day: keys.get(day) or await self._day_key(site, day) for day in days}
        self._known[site_id] = gate, now
        return gate

    def _key_of_day(self, site_id: str, day: int) -> bytes:
        """A day whose own key is gone borrows today's."""
        keys = self._keys[site_id]
        return keys.get(day) or keys[max(keys)]

    async def _day_key(self, site: Site, day: int) -> bytes:
        """It lasts into the next day just long enough to continue the visits that cross midnight."""
        tomorrow = date(1970, 1, 1) + timedelta(day + 1)
        midnight = datetime.combine(tomorrow, time(), ZoneInfo(site.timezone))
        expires = int(midnight.timestamp()) + IDLE_SECONDS + 60
        return await day_keys.for_collectors(self._redis, site.id, day, expires)
