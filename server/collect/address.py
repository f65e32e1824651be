"""The client's address: found behind trusted proxies, and masked."""

from collections.abc import Iterable
from ipaddress import ip_network
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton
from typing import TYPE_CHECKING

from ..enrich.private import PRIVATE_RANGES

if TYPE_CHECKING:
    from starlette.types import Scope

LONGEST_FORWARDED = 1024  # characters, of the nearest hops

_MAPPED = bytes(10) + b"\xff\xff"


def parse_address(text: str) -> bytes | None:
    """4 or 16 bytes, from an address as proxies write it: maybe with a port, brackets or a zone."""
    try:
        if text.count(":") < 2:
            return inet_pton(AF_INET, text.partition(":")[0].strip())
        bare = text.strip().removeprefix("[").partition("]")[0].partition("%")[0]
        return inet_pton(AF_INET6, bare).removeprefix(_MAPPED)
    except OSError, ValueError:
        return None


def spell(address: bytes) -> str:
    return inet_ntop(AF_INET if len(address) == 4 else AF_INET6, address)


def mask(address: bytes) -> bytes:
    """The /24 or the /48."""
    return address[:3] + b"\0" if len(address) == 4 else address[:6] + bytes(10)


class Networks:
    """A set of addresses and CIDR ranges."""

    def __init__(self, ranges: Iterable[str]) -> None:
        self._bounds: dict[int, list[tuple[bytes, bytes]]] = {4: [], 16: []}
        for text in ranges:
            network = ip_network(text.strip(), strict=False)
            first, last = network.network_address.packed, network.broadcast_address.packed
            self._bounds[len(first)].append((first, last))

    def __contains__(self, address: bytes) -> bool:
        for first, last in self._bounds[len(address)]:  # noqa: SIM110 (twice as fast as any())
            if first <= address <= last:
                return True
        return False


PRIVATE = Networks(PRIVATE_RANGES)
_NOT_PUBLIC = Networks([*PRIVATE_RANGES, "224.0.0.0/3", "ff00::/8"])  # with multicast and reserved ones


class Proxies:
    """The proxies whose X-Forwarded-For is believed."""

    def __init__(self, ranges: str) -> None:
        try:
            self._trusted = Networks(ranges.replace(",", " ").split())
        except ValueError as error:
            raise ValueError(f"FOOTFALL_TRUSTED_PROXIES: {error}") from None

    def trusts(self, peer: str) -> bool:
        address = parse_address(peer)
        return address is not None and address in self._trusted

    def is_outside(self, address: bytes) -> bool:
        """Whether it could be a visitor's or a CDN's: public, and not a trusted proxy."""
        return address not in _NOT_PUBLIC and address not in self._trusted

    def chain(self, peer: str, forwarded: str) -> list[bytes]:
        """The nearest address that is not a trusted proxy, then the outside ones that it says came first."""
        chain = [parse_address(peer) or bytes(4)]
        for hop in reversed(forwarded.split(",")) if forwarded else ():
            # Whoever wrote junk is not a proxy of ours, so nothing before it can be believed.
            if (earlier := parse_address(hop)) is None:
                break
            if chain[0] in self._trusted:
                chain[0] = earlier
            elif earlier in chain:  # a proxy that knew the visitor, as nginx's realip does, added them again
                del chain[chain.index(earlier) + 1 :]
            elif self.is_outside(earlier):
                chain.append(earlier)
        return chain

    def client(self, scope: Scope) -> str:
        """The nearest address that is not a trusted proxy."""
        return spell(self.chain(peer_of(scope), forwarded_for(scope))[0])


def peer_of(scope: Scope) -> str:
    return client[0] if (client := scope.get("client")) else ""


def forwarded_for(scope: Scope) -> str:
    """A proxy may add a header line of its own instead of appending to the sender's."""
    hops = b""
    for name, value in scope["headers"]:
        if name == b"x-forwarded-for":
            hops = hops + b"," + value if hops else value
    return hops[-LONGEST_FORWARDED:].decode("latin-1")
