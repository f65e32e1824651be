"""Host names in one spelling, and sets of them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from typing import Self

import idna

from .memo import Memo
from .text import clean

LONGEST_HOST = 253

_TYPED = re.compile(r"(?:[a-z][a-z0-9+.-]{0,30}://|//)?([^/?#\\]*)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(?:\[([^\]%]+)\]|([^:]+))(?::[0-9]{0,5})?")
# Wider than IDNA 2008, as browsers are: they also open hosts with underscores and emoji.
_LABEL = re.compile(r"[a-z0-9_\-\u00a1-\U0010ffff]{1,63}")


def canonical_host(text: str) -> str:
    """The host in a URL, host or `*.` pattern that an owner types: lower case, readable, and without port."""
    typed = _TYPED.match(text.strip())
    authority = typed[1] if typed else ""
    wildcard = "*." if authority.startswith("*.") else ""
    host = authority_host(authority.removeprefix(wildcard)) or _ipv6(authority)
    if not host or (wildcard and _is_address(host)):
        raise ValueError(f"{clean(text, 80)!r} is not a host name such as example.com or *.example.com")
    return wildcard + host


def _read_authority(authority: str) -> str:
    parts = _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2].rstrip())
    if not parts:
        return ""
    return _ipv6(parts[1]) if parts[1] else _name(parts[2])


_hosts = Memo(_read_authority, megabytes=2)


def authority_host(authority: str) -> str:
    """The canonical host in a URL's `user@host:port`, or "" if there is none."""
    return _hosts[authority]


def _ipv6(text: str) -> str:
    try:
        return "" if "%" in text else f"[{IPv6Address(text)}]"
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    return host.startswith("[") or (host.isascii() and host.rpartition(".")[2].isdigit())


def _name(text: str) -> str:
    if len(text) > LONGEST_HOST + 1:
        return ""
    try:
        text = _fold(text).removesuffix(".")
        if _is_address(text):
            return str(IPv4Address(text))
    except ValueError:
        return ""
    labels = text.split(".")
    if len(text) > LONGEST_HOST or not all(map(_LABEL.fullmatch, labels)):
        return ""
    return ".".join(map(_readable, labels)) if "xn--" in text else text


def _fold(text: str) -> str:
    """Lower case, with full-width letters and the Chinese full stop made plain, as in an address bar."""
    return text.lower() if text.isascii() else idna.uts46_remap(text, std3_rules=False)


def _readable(label: str) -> str:
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            decoded = label[4:].encode("ascii").decode("punycode")
            # Punycode can also spell `example`, which must not pass for the real one.
            if not decoded.isascii() and _LABEL.fullmatch(decoded) and _fold(decoded) == decoded:
                return decoded
    return label


class HostSet(frozenset[str]):
    """Host patterns. A host also matches its `www.` twin; `*.example.com`, example.com and its subdomains."""

    __slots__ = ("_domains", "_hosts")
    _domains: frozenset[str]
    _hosts: frozenset[str]

    def __new__(cls, patterns: Iterable[str] = ()) -> Self:
        canonical = []
        for pattern in patterns:
            with suppress(ValueError):  # it matches nothing, and must not stop the site's other rules
                canonical.append(canonical_host(pattern))
        self = super().__new__(cls, canonical)
        self._domains = frozenset(host[2:] for host in canonical if host.startswith("*."))
        bare = [host.removeprefix("*.").removeprefix("www.") for host in canonical]
        self._hosts = frozenset(bare + [f"www.{host}" for host in bare])
        return self

    def __contains__(self, host: object) -> bool:
        if host in self._hosts:
            return True
        if self._domains and isinstance(host, str):
            while host := host.partition(".")[2]:
                if host in self._domains:
                    return True
        return False
