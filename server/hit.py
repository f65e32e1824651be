"""The values that travel from the collector, through the buffer, to the loader.

The buffer stores these structs as arrays. A new field goes last, with a default, so that waiting hits still
load after an upgrade.
"""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

HitType = Literal["pageview", "event", "order", "leave", "impression", "click", "call"]
Channel = Literal["direct", "search", "social", "ai", "email", "paid", "link"]
# Whose latest visit a back end's hit takes after. For a user, that visit also says which visitor it is.
Follows = Literal["visitor", "user", ""]
Network = Literal["data_center", "consumer", ""]
Device = Literal["desktop", "phone", "tablet", ""]

# What the columns can hold. An entry with more is set aside when it is read, and cannot fail an insert.
Hash = Annotated[int, Meta(ge=0)]
Count = Annotated[int, Meta(ge=0, lt=2**32)]
Short = Annotated[int, Meta(ge=0, lt=2**16)]

IDLE_SECONDS = 30 * 60  # a visit ends after this long without a hit
LATEST_TIME = 2**32 - 2 * 86400  # ClickHouse's DateTime ends in 2106


class Reason(StrEnum):
    """Why a hit was refused or dropped."""

    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    UNKNOWN_SITE = "unknown_site"
    WRONG_HOST = "wrong_host"
    NEEDS_TOKEN = "needs_token"
    EXCLUDED_PATH = "excluded_path"
    EXCLUDED_ADDRESS = "excluded_address"
    BLOCKED_REFERRER = "blocked_referrer"
    PRIVACY_CONTROL = "privacy_control"
    RATE_LIMITED = "rate_limited"
    BUFFER_FULL = "buffer_full"
    BUFFER_AWAY = "buffer_away"
    DISK_FULL = "disk_full"
    ROBOT = "robot"
    DUPLICATE = "duplicate"
    VISIT_ENDED = "visit_ended"


class Refused(Exception):
    """A hit that will not be counted. `detail` is stored and shown to the owner, so it holds no secret."""

    def __init__(self, reason: Reason, message: str, *, site: str = "", detail: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        self.site = site  # the id that the hit named, where it could be read
        self.detail = detail


class Refusal(Struct, frozen=True, array_like=True, gc=False):
    """What refused hits are counted by."""

    site: str
    day: Short  # days from 1970-01-01, in the site's zone
    reason: Reason
    detail: str = ""


class Place(Struct, frozen=True, array_like=True, gc=False):
    country: str = ""  # ISO 3166-1
    province: str = ""  # ISO 3166-2 where a code is known, else a name
    city: str = ""
    isp: str = ""
    network: Network = ""


class Source(Struct, frozen=True, array_like=True, gc=False):
    channel: Channel = "direct"
    source: str = ""
    referrer: str = ""  # an outside page, without the query values that do not name it
    keyword: str = ""
    utm_source: str = ""
    utm_medium: str = ""
    utm_campaign: str = ""
    utm_term: str = ""
    utm_content: str = ""


class Browser(Struct, frozen=True, array_like=True, gc=False):
    browser: str = ""
    browser_version: str = ""  # the major version
    os: str = ""
    device: Device = ""


class Hit(Struct, array_like=True, gc=False):
    """A checked and located hit. It holds nothing that may not be stored."""

    site: str
    time: Annotated[int, Meta(ge=86400, le=LATEST_TIME)]  # Unix seconds
    utc_offset: Annotated[int, Meta(gt=-86400, lt=86400)]  # of the site's zone at that time
    type: HitType
    host: str
    path: str
    title: str
    visitor: Hash
    ip: str
    ip_hash: Hash
    place: Place
    source: Source
    user_agent: str | None  # None: a trusted sender gave none, so there is no robot to look for
    former_visitor: Hash = 0  # just after midnight, the visitor's hash under yesterday's key
    receipt: Hash = 0  # hits with the same receipt count once; 0 for none
    receipt_minute: Count = 0  # about when the receipt was first seen; 0 where that is unknown
    receipt_days: Short = 2  # how long the receipt is kept
    is_new: bool = True
    visit_number: Count = 1
    reload: bool = False
    untrusted_proxy: bool = False
    visible_seconds: Count = 0
    screen: str = ""
    language: str = ""
    name: str = ""
    category: str = ""
    label: str = ""
    value: float | None = None
    props: dict[str, str] = {}
    user_id: str = ""
    article: str = ""
    status: Short = 0
    shard_key: Short = 0  # the same on all hits of a visit, and on a hit that is sent again
    sender: Count = 0  # two senders may use the same receipt; 0 stands for any of them
    touch: bool = False
    is_robot: bool = False  # whatever its user agent says
    follows: Follows = ""
    has_token: bool = False  # a back end sent it
    nonce: Count = 0  # random, for the id of a visit that the hit begins

    @property
    def day(self) -> int:
        return (self.time + self.utc_offset) // 86400
