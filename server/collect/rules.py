"""The rules by which a site's owner leaves hits out."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate

from ..enrich.hosts import HostSet
from ..enrich.page import Page
from ..enrich.same_page import page_key, pattern_key
from ..enrich.source import referrer_host
from ..hit import Reason, Refused
from ..sites import Site
from .address import Networks
from .wire import Beacon, Sender


class Rules:
    def __init__(self, site: Site) -> None:
        self.hosts = HostSet(site.hosts)
        self._site = site
        self._blocked = HostSet(site.block_referrers)
        self._excluded = Networks(site.exclude_addresses)
        self._include_paths = _Paths(site.include_paths or ["*"])
        self._exclude_paths = _Paths(site.exclude_paths)

    def check(self, beacon: Beacon, sender: Sender, page: Page) -> None:
        """Raises Refused."""
        site = self._site
        if page.host not in self.hosts:
            raise Refused(Reason.WRONG_HOST, "The page's host is not one of the site's", detail=page.host)
        if sender.privacy_control and site.honor_gpc:
            raise Refused(Reason.PRIVACY_CONTROL, "The browser sends Global Privacy Control")
        if site.exclude_addresses and sender.address in self._excluded:
            raise Refused(Reason.EXCLUDED_ADDRESS, "The site leaves out this address")
        if (
            (site.include_paths or site.exclude_paths)
            and beacon.type != "call"
            and not self._wants(page.path)
        ):
            raise Refused(Reason.EXCLUDED_PATH, "The site leaves out this path")
        if site.block_referrers and referrer_host(beacon.referrer or "") in self._blocked:
            raise Refused(Reason.BLOCKED_REFERRER, "The site blocks this referrer")

    def _wants(self, path: str) -> bool:
        return path in self._include_paths and path not in self._exclude_paths


class _Paths:
    """The pages that some patterns name, however each is spelled."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._paths = _any_of(patterns)
        self._keys = _any_of(filter(None, map(pattern_key, patterns)))

    def __contains__(self, path: str) -> bool:
        return bool(self._paths.match(path) or self._keys.match(page_key(path)))


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Only `*` is special: `?` and `[` are ordinary in paths."""
    literal = (re.sub(r"[?\[]", r"[\g<0>]", pattern) for pattern in patterns)
    return re.compile("|".join(map(translate, literal)) or "(?!)")
