"""Finds the page views among a site's log lines."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from enum import StrEnum
from functools import cache
from heapq import merge
from operator import attrgetter

from ...collect.address import Proxies, parse_address
from ...collect.backends import CLOCK_SLACK_SECONDS, EARLIEST
from ...collect.cdn import AddressFinder
from ...collect.gate import Gate
from ...collect.location import open_locator
from ...collect.wire import Beacon, Sender
from ...hit import Hit, Reason, Refused
from ...settings import CdnSettings, Settings
from ...sites import Site
from .file import LogFile
from .line import Line, header, seconds, web_address

TWIN_DISTANCE = 10_000  # identical lines share their second, so they are never this many page views apart
RECEIPTS_END = date(2100, 1, 1)  # ClickHouse's clock ends in 2106; one date for all keeps them together

_ASSET = re.compile(
    r"\.(?:css|[cm]?js|map|json|wasm|xml|xsl|txt|rss|atom|webmanifest"
    r"|png|apng|jpe?g|gif|webp|avif|heic|svgz?|ico|cur|bmp|tiff?|woff2?|[ot]tf|ttc|eot"
    r"|mp[34]|m4[asv]|m3u8|mpd|ts|flv|webm|mov|avi|mkv|og[agv]|wav|flac|aac|vtt|swf"
    r"|pdf|docx?|xlsx?|pptx?|csv|epub|zip|rar|7z|t?gz|bz2|xz|zst|tar|exe|msi|dmg|apk|ipa|deb|rpm|iso|bin"
    r")(?:[;!][^/]*)?$|/\.\w|/_next/",
    re.IGNORECASE,
)


class Skip(StrEnum):
    """Why a line is no page view. The site's rules add their own `Reason`s."""

    UNREADABLE = "unreadable"
    NOT_GET = "not_get"
    UNSUCCESSFUL = "unsuccessful"
    ASSET = "asset"
    BAD_TIME = "bad_time"
    BAD_ADDRESS = "bad_address"


class Views:
    def __init__(
        self,
        site: Site,
        settings: Settings,
        cdn: CdnSettings,
        key_of_day: Callable[[int], bytes],
        host: str = "",
    ) -> None:
        """`host` is for the lines that name none. It is the site's first unless given."""
        self.skipped = Counter[str]()
        self.behind_proxy = Counter[bool]()  # page requests, by whether their address is probably a proxy's
        self._gate = Gate(site, open_locator(settings), cache(key_of_day))
        self._finder = AddressFinder(Proxies(settings.trusted_proxies), cdn)
        self._origin = f"https://{host}" if host else self._gate.home.rstrip("/")
        self._receipt_days = (RECEIPTS_END - date(1970, 1, 1)).days - int(time.time()) // 86400

    def of(self, files: Iterable[LogFile]) -> Iterator[Hit]:
        """The hits of all files, merged by time. NotALog comes before the first."""
        return iter(merge(*map(self._hits, files), key=attrgetter("time")))

    def _hits(self, file: LogFile) -> Iterator[Hit]:
        recent: dict[int, int] = {}
        earlier: dict[int, int] = {}
        for text, line in file:
            hit = self._view(line)
            if isinstance(hit, str):
                self.skipped[hit] += 1
                continue
            # The receipt is the line and which of its twins it is, so it is the same in any copy of the file.
            key = self._gate.hash(b"line" + text.encode("latin-1"))
            twin = recent[key] = (recent.get(key) or earlier.get(key, 0)) + 1
            if len(recent) == TWIN_DISTANCE:
                earlier, recent = recent, {}
            hit.receipt = (key + twin) % (2**64 - 1) + 1
            hit.sender = 0  # the line says who sent it
            hit.receipt_minute = hit.time // 60
            hit.receipt_days = self._receipt_days
            self.behind_proxy[hit.untrusted_proxy] += 1
            yield hit
        self.skipped[Skip.UNREADABLE] += file.unreadable

    def _view(self, line: Line) -> Hit | Skip | Reason:
        if not line.request.startswith("GET "):
            return Skip.NOT_GET
        if line.status[0] != "2" and line.status != "304":
            return Skip.UNSUCCESSFUL
        target = line.request[4:].rsplit(" HTTP/", 1)[0]
        if _ASSET.search(target.partition("?")[0]):
            return Skip.ASSET
        try:
            when = seconds(line.stamp)
        except ValueError:
            return Skip.BAD_TIME
        if not EARLIEST <= when <= time.time() + CLOCK_SLACK_SECONDS:
            return Skip.BAD_TIME

        origin, client = self._origin, line.client
        if line.identity != "-" and parse_address(line.identity):  # Apache's formats that begin with the host
            origin, client = f"https://{line.client}", line.identity
        if not (address := parse_address(client)):
            return Skip.BAD_ADDRESS
        sender = Sender(address, line.user_agent and header(line.user_agent))
        # Another format may have any field here.
        if (hops := line.forwarded_for) and hops != "-" and parse_address(hops.rpartition(",")[2]):
            _, sender.address, sender.untrusted_proxy = self._finder.find(client, hops)
        url = web_address(origin + target if target.startswith("/") else target)
        referrer = web_address(line.referrer) if line.referrer and line.referrer != "-" else None
        beacon = Beacon("", url, referrer=referrer)
        try:
            return self._gate.admit(beacon, sender, when)
        except Refused as refused:
            return refused.reason
