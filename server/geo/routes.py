"""Adds to a place what is known from the network that routes its address."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from ..hit import Place
from . import china
from .networks import is_cloud, network_type, short_name
from .sources import Range, Route
from .steps import layer

# Smaller networks go unnamed unless they are data centres: they are four in five, with 2% of the addresses.
_FEWEST_ADDRESSES = 4096
_NATIONAL_CARRIERS = ("电信", "联通", "移动")
_HOME_SHARE = 0.95


def network_ranges(routes: Sequence[Route], in_china: Sequence[Range]) -> Iterator[Range]:
    """Places with no country: the network's name and type and, for IPv6, the one province that it serves."""
    sizes: Counter[int] = Counter()
    for route in routes:
        if route.version == 4:
            sizes[route.number] += route.last - route.first + 1
    owners = {route.owner for route in routes}
    places = {owner: Place(isp=short_name(owner), network=network_type(owner)) for owner in owners}
    homes = _homes([route for route in routes if places[route.owner].isp in _NATIONAL_CARRIERS], in_china)
    for version, first, last, number, owner in routes:
        place = places[owner]
        if version == 6 and number in homes:
            place = replace(place, province=homes[number])
        if sizes[number] >= _FEWEST_ADDRESSES or place.network == "data_center" or number in homes:
            yield Range(version, first, last, place)


def _homes(routes: Sequence[Route], in_china: Sequence[Range]) -> dict[int, str]:
    """Many provincial branches run a network of their own. Its IPv4 addresses tell which province that is."""
    ipv4 = layer(in_china)[4]
    sizes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for route in routes:
        if route.version == 4:
            for place, size in ipv4.sizes(route.first, route.last).items():
                sizes[route.number][place.province] += size
    homes = {}
    for number, provinces in sizes.items():
        [(province, size)] = provinces.most_common(1)
        if (
            province
            and province[3:] not in china.OWN_COUNTRY_CODE
            and size >= _HOME_SHARE * provinces.total()
        ):
            homes[number] = province
    return homes


@cache
def with_network(place: Place, network: Place) -> Place:
    """`place`, completed by one of `network_ranges`."""
    if not place.country:
        return place
    if place.country == "CN" and network.province and not place.province:
        code = network.province.removeprefix("CN-")
        place = china.place(code, "", place.isp, place.network)
    if is_cloud(network.isp):  # ip2region often names the carrier that connects a cloud
        return replace(place, isp=network.isp, network="data_center")
    # On the mainland only a Chinese name will do: many networks are registered under a street or a city.
    named = place.country != "CN" or not network.isp.isascii()
    types = (place.network, network.network)
    return replace(
        place,
        isp=place.isp or (network.isp if named else ""),
        network="data_center" if "data_center" in types else place.network or network.network,
    )
