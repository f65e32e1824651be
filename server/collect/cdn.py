"""The visitor's address behind a CDN whose nodes are not listed as trusted proxies.

A sender can forge all that is read here, as it can the hit itself. So the visitor's address serves for
places, counts and a site's rules, and never for a limit.
"""

from collections.abc import Mapping
from functools import lru_cache

from ..settings import CdnSettings
from .address import Proxies, parse_address

# Where X-Forwarded-For cannot tell which of several names the visitor, the first of them here does.
CLIENT_HEADERS = (
    b"ali-cdn-real-ip",  # Aliyun CDN and DCDN
    b"ali-real-client-ip",  # Aliyun ESA
    b"eo-connecting-ip",  # Tencent EdgeOne
    b"cdn-src-ip",  # Wangsu
    b"cf-connecting-ip",  # Cloudflare
    b"cf-connecting-ipv6",  # Cloudflare, when Pseudo IPv4 has put a made-up address into the other
    b"true-client-ip",  # Akamai
    b"fastly-client-ip",  # Fastly
    b"cloudfront-viewer-address",  # Amazon CloudFront
    b"x-azure-clientip",  # Azure Front Door
)
_NAMES = frozenset(CLIENT_HEADERS)


def named_clients(headers: Mapping[bytes, bytes]) -> tuple[bytes, ...]:
    """The addresses in a request's client headers."""
    if _NAMES.isdisjoint(headers):
        return ()
    found = []
    for name in CLIENT_HEADERS:
        if value := headers.get(name):
            if name == b"cloudfront-viewer-address":  # it ends in a port, and IPv6 has no brackets
                value = value.rpartition(b":")[0]
            if address := parse_address(value.decode("latin-1")):
                found.append(address)
    return tuple(found)


class AddressFinder:
    def __init__(self, proxies: Proxies, settings: CdnSettings) -> None:
        self.settings = settings
        self._proxies = proxies
        self.find = lru_cache(4096)(self._find)  # a visit asks for the same several times

    def _find(self, peer: str, forwarded: str, named: tuple[bytes, ...] = ()) -> tuple[bytes, bytes, bool]:
        """The address for limits, the visitor's address, and whether yet another hop comes before it."""
        chain = self._proxies.chain(peer, forwarded)
        position = 0
        if named and self.settings.client_headers and self._proxies.trusts(peer):
            clients = [address for address in named if self._proxies.is_outside(address)]
            if positions := [chain.index(address) for address in clients if address in chain]:
                position = max(positions)  # of two CDNs in a row, the nearer names a node of the farther
            elif clients:
                return chain[0], clients[0], False
        position += self.settings.hops
        if position < len(chain) - 1:
            return chain[0], chain[position], True
        return chain[0], chain[-1], False
