"""What a row of ip2region says of a place in China, in a source file or an .xdb."""

from collections.abc import Sequence
from ipaddress import IPv6Network

from ..hit import Place
from . import china
from .networks import network_type

# The carriers' own allocations, for the IPv6 files that give a kind of line in place of the carrier.
_IPV6_CARRIERS = {
    "240e::/18": "电信",
    "2408:8000::/20": "联通",
    "2409:8000::/20": "移动",
    "240a:4000::/21": "广电",
    "2001:250::/31": "教育网",
    "2001:da8::/31": "教育网",
    "240a:a000::/20": "教育网",
    "240c:c000::/20": "教育网",
}
_BLOCKS = [
    (int(IPv6Network(net)[0]), int(IPv6Network(net)[-1]), name) for net, name in _IPV6_CARRIERS.items()
]
_WIDEST_IN_ONE_CITY = 2**96  # an IPv6 /32


def read_place(region: Sequence[str], version: int, first: int, last: int) -> Place:
    """The place of a range; nowhere if it is outside China. `region` is in one of three layouts:

    country|area|province|city|carrier, country|province|city|carrier, or the latter with a country code.
    """
    fields = ["" if field == "0" else field for field in map(str.strip, region)]
    if len(fields) not in (4, 5) or not fields[0].startswith("中国"):
        return Place()
    if len(fields) == 5 and fields[4] not in china.COUNTRY_CODES and not china.division(fields[1]):
        del fields[1]
    country, province, city, carrier = fields[:4]

    code = china.division(country.removeprefix("中国")) or china.division(province)
    city, carrier = china.city(city), china.carrier(carrier)
    if version == 6:
        carrier = carrier or next((name for low, high, name in _BLOCKS if low <= first <= last <= high), "")
        wide = last - first >= _WIDEST_IN_ONE_CITY
        if _is_head_office(code, city, carrier, wide):
            code = city = ""
        elif wide and code not in china.MUNICIPALITIES:
            city = ""  # a province's whole block is filed under one of its cities
    return china.place(code, city, carrier, network_type(carrier))


def _is_head_office(code: str, city: str, carrier: str, wide: bool) -> bool:
    """Whatever IPv6 range the source cannot place, however narrow, it files where the block is registered.

    That is Beijing for the national registry and the carriers, and Guangzhou for China Mobile's network.
    """
    return code == "BJ" or (city == "广州" and (wide or carrier == "移动"))
