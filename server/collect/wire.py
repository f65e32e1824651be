"""What a sender may say about a hit, and how bytes become that."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct

from ..hit import Count, HitType, Reason, Refused

MAX_BODY_BYTES = 256 * 1024
MAX_HITS = 200
MAX_AGE_SECONDS = 86400

Props = Annotated[dict[str, str | int | float | bool | None], Meta(max_length=100)]


class Beacon(Struct, gc=False):
    """A hit as it was sent. Nothing in it is trusted, and unknown fields are ignored."""

    site: str
    url: str
    type: HitType = "pageview"
    referrer: str | None = None
    title: str | None = None
    visitor: str | int | None = None
    id: str | None = None  # hits of a visitor that share an id count once
    age: Count = 0  # seconds since it happened, on a hit that is sent again
    since: Count = 0  # seconds from the visitor's first hit to this one
    visits: Count = 1  # which visit of this visitor it is
    reload: bool = False  # the page was reloaded, or reached by Back or Forward
    seconds: Count = 0  # on a leave: seconds visible that no earlier leave reported
    screen: str | None = None
    touch: bool = False  # the screen takes several fingers, which tells an iPad from a Mac
    webdriver: bool = False  # a program drives the browser
    language: str | None = None
    name: str | None = None
    category: str | int | None = None
    label: str | int | None = None
    value: float | None = None
    props: Props | None = None
    user: str | int | None = None
    article: str | int | None = None


class Sender(Struct, gc=False):
    """What the request, not the beacon, says."""

    address: bytes
    user_agent: str | None
    untrusted_proxy: bool = False
    privacy_control: bool = False
    has_token: bool = False


class _Addressed(Struct):
    """What is worth saving from a malformed hit: the site whose owner should hear of it."""

    site: str


_decode = msgspec.json.Decoder(Beacon | list[msgspec.Raw], strict=False).decode
_decode_one = msgspec.json.Decoder(Beacon, strict=False).decode
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
UNREADABLE = (msgspec.DecodeError, RecursionError)


def mend(body: bytes | bytearray) -> str:
    """The JSON text, with bytes that are not UTF-8 replaced."""
    return mend_escapes(body).decode(errors="replace")


def mend_escapes(body: bytes | bytearray) -> bytes | bytearray:
    """Replace the lone surrogate left by a title cut in mid-emoji."""
    if b"\\ud" in body or b"\\uD" in body:
        return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], body)
    return body


def from_json(body: bytes | bytearray) -> list[Beacon | Refused]:
    """Each hit of the body, or why it is malformed: one bad hit does not cost the others."""
    sent = _parsed(_decode, body)
    if not isinstance(sent, list):
        return [sent]
    if len(sent) > MAX_HITS:
        return [Refused(Reason.TOO_LARGE, f"A request holds at most {MAX_HITS} hits")]
    return [_parsed(_decode_one, raw) for raw in sent]


def from_query(query: bytes) -> Beacon | Refused:
    """`url` may be missing, since a pixel in plain HTML cannot know it."""
    fields: dict[str, Any] = {"url": ""} | dict(parse_qsl(query.decode(errors="replace")))
    try:
        fields["props"] = msgspec.json.decode(mend(fields.get("props", "null").encode()))
        return msgspec.convert(fields, Beacon, strict=False)
    except UNREADABLE as error:
        return Refused(Reason.MALFORMED, str(error), site=fields.get("site", ""))


def _parsed[T](decode: Callable[[Any], T], data: bytearray | bytes | msgspec.Raw) -> T | Refused:
    try:
        return decode(data)
    except (*UNREADABLE, UnicodeDecodeError):
        text = mend(bytes(data))
    try:
        return decode(text)
    except UNREADABLE as error:
        refused = Refused(Reason.MALFORMED, str(error))
    with suppress(*UNREADABLE):
        refused.site = msgspec.json.decode(text, type=_Addressed).site
    return refused
