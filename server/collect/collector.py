"""From beacons to the buffer: what every way of sending hits has in common."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from redis import RedisError

from .. import disk
from ..budget import budget
from ..buffer import cdn
from ..buffer.connect import connect_async
from ..buffer.writer import Writer
from ..hit import Hit, Reason, Refusal, Refused
from ..settings import CdnSettings, Settings
from .address import Proxies
from .answers import UNAVAILABLE
from .cdn import AddressFinder
from .gate import Gate
from .gates import FRESH_SECONDS, Gates
from .location import open_locator
from .throttle import Throttle


class Collector:
    """One a worker."""

    def __init__(self, settings: Settings) -> None:
        self.redis = connect_async(settings.redis_url)
        self._proxies = Proxies(settings.trusted_proxies)
        self._finder = AddressFinder(self._proxies, CdnSettings())
        self._finder_checked = 0
        self._checking = asyncio.Lock()
        self.throttle = Throttle(settings.hits_per_address_minute)
        self.gates = Gates(self.redis, open_locator(settings))
        self.writer = Writer(self.redis, budget(settings), partial(disk.refuses_hits, settings))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tending = asyncio.create_task(self.writer.tend())
        try:
            yield
        finally:
            tending.cancel()
            await asyncio.wait([tending])
            await self.writer.flush_refusals()
            await self.redis.aclose()

    def fresh_finder(self, now: int) -> AddressFinder | None:
        """The usual case, without the cost of awaiting."""
        return self._finder if abs(now - self._finder_checked) < FRESH_SECONDS else None

    async def finder(self, now: int) -> AddressFinder:
        """With the CDN settings in Redis, else the last known. Requests that ask at once share one read."""
        async with self._checking:
            if not (self.fresh_finder(now) or self.writer.away):
                try:
                    settings = await cdn.read(self.redis)
                    if settings and settings != self._finder.settings:
                        self._finder = AddressFinder(self._proxies, settings)
                    self._finder_checked = now
                except RedisError as error:
                    self.writer.lost(error)
        return self._finder

    async def gate(self, site_id: str, now: int) -> Gate:
        failure = Reason.BUFFER_AWAY
        if not self.writer.away:
            try:
                if gate := self.gates.fresh(site_id, now) or await self.gates.load(site_id, now):
                    return gate
                raise Refused(Reason.UNKNOWN_SITE, "There is no site with this id")
            except RedisError as error:
                failure = self.writer.lost(error)
        if self.writer.is_disk_full():  # which is why Redis fails
            failure = Reason.DISK_FULL
        raise Refused(failure, UNAVAILABLE[failure], site=site_id)

    async def count(self, refused: Refused, now: int) -> None:
        """Under its site, if it named one that exists."""
        gate = self.gates.last_known(refused.site)
        if gate is None and refused.site and refused.reason is not Reason.UNKNOWN_SITE:
            try:
                gate = await self.gate(refused.site, now)
            except Refused:
                gate = None
        site, day = (gate.site.id, gate.day(now)) if gate else ("", now // 86400)
        self.writer.count(Refusal(site, day, refused.reason, refused.detail))

    def unbuffered(self, hits: Sequence[Hit], failure: Reason) -> Refused:
        for hit in hits:
            self.writer.count(Refusal(hit.site, hit.day, failure))
        return Refused(failure, UNAVAILABLE[failure])
