"""One Footfall install: its connections, its sites and its CDN settings."""

import time
from functools import cached_property
from ipaddress import ip_network
from zoneinfo import available_timezones

from clickhouse_connect.driver import Client
from msgspec.structs import replace
from redis import Redis

from .budget import Budget, budget
from .buffer import cdn, roster
from .buffer.connect import connect as connect_redis
from .enrich.hosts import canonical_host
from .settings import CdnSettings, Settings
from .sites import Site
from .store.client import connect as connect_clickhouse
from .store.erase import erase_site
from .store.records import Records
from .store.retention import VISITS, kept_days
from .store.space import require_room_to_rewrite


class Install:
    """Connects on first use, so that a process can start while a server is down."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def budget(self) -> Budget:
        return budget(self.settings)

    @cached_property
    def clickhouse(self) -> Client:
        return connect_clickhouse(self.settings.clickhouse_url)

    @cached_property
    def redis(self) -> Redis:
        return connect_redis(self.settings.redis_url)

    @cached_property
    def sites(self) -> Records[Site]:
        return Records(self, "site", Site)

    @cached_property
    def _cdn(self) -> Records[CdnSettings]:
        return Records(self, "CDN setting", CdnSettings)

    @cached_property
    def retention_days(self) -> int:
        return kept_days(self.clickhouse)

    @cached_property
    def visit_retention_days(self) -> int:
        return kept_days(self.clickhouse, VISITS)

    def site(self, site_id: str) -> Site:
        if site := self.sites.get(site_id):
            return site
        raise ValueError(f"There is no site {site_id!r}. `footfall site list` shows the ids.")

    def save_site(self, site: Site) -> Site:
        """Store the site in its canonical spelling. ValueError says what is wrong with it."""
        site = replace(
            site,
            timezone=_zone(site.timezone),
            hosts=_hosts(site.hosts),
            ignore_referrers=_hosts(site.ignore_referrers),
            block_referrers=_hosts(site.block_referrers),
            exclude_addresses=tuple(str(ip_network(text.strip(), False)) for text in site.exclude_addresses),
        )
        self.sites.put(site.id, site)
        self.publish_sites()
        return site

    def delete_site(self, site_id: str) -> None:
        require_room_to_rewrite(self.clickhouse)
        self.sites.delete(site_id)
        self.publish_sites()
        for key in self.redis.scan_iter(f"{{footfall}}:*:{site_id}:*", count=1000):
            self.redis.unlink(key)
        erase_site(self.clickhouse, self.settings, site_id)

    def cdn(self) -> CdnSettings:
        return self._cdn.get("") or CdnSettings()

    def save_cdn(self, client_headers: bool, hops: int) -> None:
        before = self.cdn()
        if (client_headers, hops) != (before.client_headers, before.hops):
            self._cdn.put("", CdnSettings(client_headers, hops, int(time.time())))
        cdn.publish(self.redis, self.cdn())

    def publish_sites(self) -> None:
        """Copy to Redis what collectors need. The sites go last, since no hit is taken without them."""
        cdn.publish(self.redis, self.cdn())
        roster.publish(self.redis, self.sites.all().values(), self.sites.deleted())

    def close(self) -> None:
        for connection in ("clickhouse", "redis"):
            if connection in vars(self):
                getattr(self, connection).close()


def _hosts(typed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(canonical_host, typed)))


def _zone(typed: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if zone := zones.get(typed.strip().lower()):
        return zone
    raise ValueError(f"{typed!r} is not a time zone. Use a name such as Asia/Shanghai.")
