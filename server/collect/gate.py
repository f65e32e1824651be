"""One site's rules, applied to a beacon: out comes a hit that holds nothing secret, or a refusal."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from random import getrandbits
from zlib import crc32
from zoneinfo import ZoneInfo

from ..enrich.hosts import HostSet
from ..enrich.page import parse_page
from ..enrich.source import classify
from ..enrich.text import clean
from ..hit import IDLE_SECONDS, Hit, Place, Reason, Refused
from ..sites import Site
from .address import PRIVATE, mask, spell
from .location import Locator
from .rules import Rules
from .wire import MAX_AGE_SECONDS, Beacon, Props, Sender

MAX_TEXT = 300
MAX_NAME = 120
MAX_USER_AGENT = 512
MAX_VALUE = 10**9
MAX_TRUSTED_VALUE = 10**15 - 1
NO_ADDRESS = bytes(4)
SHARD_KEYS = 120  # any likely number of shards divides it

_LOOPBACK = re.compile(r"(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\]")  # where owners test their pages
_SCREEN = re.compile(r"\d{1,5}x\d{1,5}", re.ASCII)
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|\d{3}))?\b", re.ASCII | re.IGNORECASE)


class Gate:
    def __init__(self, site: Site, locator: Locator, key_of_day: Callable[[int], bytes]) -> None:
        """Addresses are hashed under the key of their local day, which must not be kept."""
        self.site = site
        self.home = f"https://{site.hosts[0].removeprefix('*.')}/"
        self._key_of_day = key_of_day
        self.hash = hasher(site)
        self.locator = locator
        self._rules = Rules(site)
        self._ignored = HostSet(site.ignore_referrers)

    def day(self, time: int) -> int:
        return (time + utc_offset(self.site.timezone, time // 900)) // 86400

    def admit(self, beacon: Beacon, sender: Sender, now: int) -> Hit:
        site = self.site
        try:
            page = parse_page(beacon.url, site.keep_parameters)
        except ValueError:
            raise Refused(Reason.MALFORMED, "`url` must be an http(s) URL") from None
        self._rules.check(beacon, sender, page)
        value = _checked_value(beacon, sender)
        time = now - min(beacon.age, MAX_AGE_SECONDS)
        offset = utc_offset(site.timezone, time // 900)
        day = (time + offset) // 86400
        address, address_hash, place = _whereabouts(self, sender.address, day, now // 600)
        hit = Hit(
            site.id,
            time,
            offset,
            beacon.type,
            page.host,
            page.path,
            clean(beacon.title, MAX_TEXT) if beacon.title else "",
            0,
            address,
            address_hash,
            place,
            classify(beacon.referrer or "", page, self._rules.hosts, self._ignored),
            sender.user_agent and sender.user_agent[:MAX_USER_AGENT],
        )
        hit.reload, hit.visible_seconds = beacon.reload, beacon.seconds
        hit.value, hit.touch, hit.nonce = value, beacon.touch, getrandbits(32)
        hit.is_robot = beacon.webdriver and not _LOOPBACK.fullmatch(page.host)
        hit.untrusted_proxy = sender.untrusted_proxy or (not place.country and sender.address in PRIVATE)
        self._identify(hit, beacon, sender)
        _describe(hit, beacon)
        return hit

    def _identify(self, hit: Hit, beacon: Beacon, sender: Sender) -> None:
        if beacon.id:
            hit.receipt = self.hash(f"receipt{beacon.id}".encode())
            hit.receipt_minute = hit.time // 60
        if beacon.visitor not in (None, "") and not self.site.cookieless:
            hit.visitor = self.hash(f"visitor{beacon.visitor}".encode())
            hit.sender = hit.visitor >> 32
            hit.shard_key = hit.visitor % SHARD_KEYS
            hit.visit_number = beacon.visits or 1
            since = beacon.since
            hit.is_new = not since or (since < 2 * 86400 and self.day(hit.time - since) == hit.day)
            return
        day, seconds = divmod(hit.time + hit.utc_offset, 86400)
        hit.visitor = self._anonymous(sender, day)
        # Unlike that hash, the user agent stays the same at midnight and on another network.
        hit.sender = crc32((sender.user_agent or "").encode())
        hit.shard_key = hit.sender % SHARD_KEYS
        if seconds <= IDLE_SECONDS:
            hit.former_visitor = self._anonymous(sender, day - 1)

    def _anonymous(self, sender: Sender, day: int) -> int:
        agent = (sender.user_agent or "").encode()
        return self.hash(b"%b %d %b %b" % (self._key_of_day(day), day, sender.address, agent))

    def address_hash(self, address: bytes, day: int) -> int:
        if address == NO_ADDRESS:
            return 0
        # 48 bits count any site exactly, in less space.
        return self.hash(b"address %b %d %b" % (self._key_of_day(day), day, address)) >> 16


def hasher(site: Site) -> Callable[[bytes], int]:
    """Hashes under the site's own key."""
    keyed = blake2b(digest_size=8, key=site.key.encode())

    def hash(data: bytes) -> int:
        state = keyed.copy()
        state.update(data)
        return int.from_bytes(state.digest())

    return hash


@lru_cache(1 << 15)
def _whereabouts(gate: Gate, address: bytes, day: int, _period: int) -> tuple[str, int, Place]:
    """The address as it is stored, its hash and its place. A visit asks for the same several times.

    They are remembered for one period only, since an operator may change the location data.
    """
    whole = spell(address)
    stored = whole if gate.site.whole_addresses else spell(mask(address))
    return stored, gate.address_hash(address, day), gate.locator.locate(whole)


def _checked_value(beacon: Beacon, sender: Sender) -> float | None:
    """An absurd value would drown all others in a sum."""
    largest = MAX_TRUSTED_VALUE if sender.has_token else MAX_VALUE
    if beacon.value is None or abs(beacon.value) <= largest:
        return beacon.value
    if not math.isfinite(beacon.value):
        raise Refused(Reason.MALFORMED, "`value` must be a finite number")
    if beacon.type == "order":
        raise Refused(Reason.TOO_LARGE, f"An order's `value` is at most {largest:,}")
    return None


def _describe(hit: Hit, beacon: Beacon) -> None:
    """Copy the optional fields. Long text is cut, not refused."""
    if beacon.screen:
        hit.screen = _screen(beacon.screen[:12])
    if beacon.language:
        hit.language = _language(beacon.language[:16])
    if beacon.name:
        hit.name = clean(beacon.name, MAX_NAME)
    if beacon.category is not None:
        hit.category = clean(str(beacon.category), MAX_NAME)
    if beacon.label is not None:
        hit.label = clean(str(beacon.label), MAX_TEXT)
    if beacon.user is not None:
        hit.user_id = clean(str(beacon.user), MAX_NAME)
    if beacon.article is not None:
        hit.article = clean(str(beacon.article), MAX_NAME)
    if beacon.props:
        hit.props = _props(beacon.props)


def _props(props: Props) -> dict[str, str]:
    return {
        clean(name, MAX_NAME): str(value).lower() if isinstance(value, bool) else clean(str(value), MAX_TEXT)
        for name, value in props.items()
        if value is not None
    }


@lru_cache(1024)
def _screen(size: str) -> str:
    return size if _SCREEN.fullmatch(size) else ""


@lru_cache(1024)
def _language(tag: str) -> str:
    """`zh-cn`, `zh_CN` and `zh-Hans-CN` are all `zh-CN`."""
    if not (found := _LANGUAGE.match(tag)):
        return ""
    return f"{found[1].lower()}-{found[2].upper()}" if found[2] else found[1].lower()


@lru_cache(4096)
def utc_offset(zone: str, quarter_hour: int) -> int:
    """Zones change their offset only on a quarter hour, which makes it worth remembering."""
    offset = datetime.fromtimestamp(quarter_hour * 900, ZoneInfo(zone)).utcoffset()
    return int(offset.total_seconds()) if offset else 0
