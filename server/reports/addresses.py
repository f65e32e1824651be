"""What a site's latest visitors show about their addresses: that a CDN hides them, or IPv6 their province."""

from typing import NamedTuple

from ..enrich.private import is_private
from ..install import Install
from ..sites import Site
from .query import Query
from .reader import fetch
from .sql import Bindings

LATEST_VISITORS = 100
FEW_VISITORS = 4  # so many may have a proxy of their own, or no province, on any site
MANY_WITHOUT_PROVINCE = 0.1
SETTLING_SECONDS = 3  # by then every collector follows changed CDN settings


class _Visitor(NamedTuple):
    time: int
    ip: str
    untrusted_proxy: bool
    country: str
    province: str


class LatestVisitors:
    """Each counts once, by their latest visit, so that a busy one cannot raise an alarm."""

    def __init__(self, install: Install, site: Site) -> None:
        self._install = install
        bind = Bindings()
        mine = f"site = {bind(site.id)}"
        sql = f"""
            SELECT toUInt32(time), ip, untrusted_proxy, country, province FROM (
                SELECT time, visitor, ip, untrusted_proxy, country, province FROM footfall.hits
                WHERE {mine} AND opens
                    AND day >= (SELECT max(day) - 1 FROM footfall.summaries WHERE {mine} AND dimension = '')
                ORDER BY time DESC LIMIT {10 * LATEST_VISITORS}
            ) ORDER BY time DESC LIMIT 1 BY visitor LIMIT {LATEST_VISITORS}"""
        self._visitors = [_Visitor(*row) for row in fetch(install, Query(sql, bind))]

    def cdn_node(self) -> str | None:
        """One of a CDN's addresses, if most visitors since the CDN settings last changed have such a one."""
        settled = self._install.cdn().changed + SETTLING_SECONDS
        visitors = [visitor for visitor in self._visitors if visitor.time > settled]
        nodes = [each.ip for each in visitors if each.untrusted_proxy and not is_private(each.ip)]
        return nodes[0] if len(nodes) > max(FEW_VISITORS, len(visitors) / 2) else None

    def ipv6_without_province(self) -> float | None:
        """The share of visitors who come from China over IPv6 and have no province, if it is large."""
        count = sum(":" in each.ip and each.country == "CN" and not each.province for each in self._visitors)
        if count > FEW_VISITORS and (share := count / len(self._visitors)) >= MANY_WITHOUT_PROVINCE:
            return share
        return None
