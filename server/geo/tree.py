"""Turns address ranges into the search tree of an .mmdb file, small enough to ship."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from typing import Any

from mmdb_writer import SearchTreeLeaf, SearchTreeNode, TreeChild

from ..hit import Place
from . import china
from .steps import Steps

_NOWHERE = Place()
_BITS = {4: 32, 6: 128}
# Outside China, a block with this prefix length gets one region and one network, unless it spans countries.
_REGION_PREFIX = {4: 24, 6: 48}
_USER_TYPES = {"data_center": "hosting", "consumer": "residential"}


class Tree:
    """Grows the tree. Equal branches are one object, which the writer stores once."""

    def __init__(self, steps: Mapping[int, Steps]) -> None:
        self._steps = steps  # by IP version
        self._leaves: dict[Place, SearchTreeLeaf | None] = {_NOWHERE: None}
        self._nodes: dict[tuple[TreeChild, TreeChild], SearchTreeNode] = {}

    def root(self) -> SearchTreeNode:
        """One tree for both versions. IPv4 hangs wherever an IPv6 address holds an IPv4 one."""
        ipv4 = self._grow(4, 0, 0)
        root = _graft(self._grow(6, 0, 0), f"{0:096b}", ipv4)  # ::/96, where readers look for it
        root = _graft(root, f"{0xFFFF:096b}", ipv4)  # ::ffff:0:0/96
        return _graft(root, f"{0x2002:016b}", ipv4)  # 6to4

    def _grow(self, version: int, first: int, prefix: int) -> TreeChild:
        steps = self._steps[version]
        size = 1 << (_BITS[version] - prefix)
        low, high = bisect_right(steps.starts, first) - 1, bisect_left(steps.starts, first + size)
        if high - low == 1:
            return self._leaf(steps.places[low])
        if prefix >= _REGION_PREFIX[version] and (place := _coarsen(steps.sizes(first, first + size - 1))):
            return self._leaf(place)
        left = self._grow(version, first, prefix + 1)
        right = self._grow(version, first + size // 2, prefix + 1)
        if left is right and not isinstance(left, SearchTreeNode):
            return left
        return self._nodes.setdefault((left, right), SearchTreeNode(left, right))

    def _leaf(self, place: Place) -> SearchTreeLeaf | None:
        if place not in self._leaves:
            self._leaves[place] = SearchTreeLeaf(_record(place))
        return self._leaves[place]


def _coarsen(sizes: Counter[Place]) -> Place | None:
    """One place for a block, with the region and the network that have most of it. None: keep the detail."""
    country = next(iter(sizes)).country
    if country in china.COUNTRY_CODES or any(place.country != country for place in sizes):
        return None
    regions: Counter[Place] = Counter()
    networks: Counter[Place] = Counter()
    for place, size in sizes.items():
        regions[Place(province=place.province)] += size
        networks[Place(isp=place.isp, network=place.network)] += size
    network = _majority(networks)
    return Place(country, _majority(regions).province, "", network.isp, network.network)


def _majority(sizes: Counter[Place]) -> Place:
    [(largest, size)] = sizes.most_common(1)
    return largest if 2 * size > sizes.total() else _NOWHERE


def _graft(node: TreeChild, path: str, branch: TreeChild) -> SearchTreeNode:
    """A copy of `node` with `branch` at the end of a path of bits. Nodes are shared, so none is changed."""
    sides: list[TreeChild] = [node.left, node.right] if isinstance(node, SearchTreeNode) else [node, node]
    side = int(path[0])
    sides[side] = _graft(sides[side], path[1:], branch) if path[1:] else branch
    return SearchTreeNode(*sides)


def _record(place: Place) -> dict[str, Any]:
    """The GeoIP2 City layout. Every field costs time on each lookup, so what has a code has no name."""
    record: dict[str, Any] = {"country": {"iso_code": place.country}}
    if place.province.startswith(f"{place.country}-"):
        record["subdivisions"] = [{"iso_code": place.province[3:]}]
    elif place.province and place.country not in china.OWN_COUNTRY_CODE:
        record["subdivisions"] = [{"names": {"en": place.province}}]
    if place.city:
        record["city"] = {"names": {"zh-CN": place.city}}
    if place.isp:
        record["traits"] = {"isp": place.isp}
    if place.network:
        record.setdefault("traits", {})["user_type"] = _USER_TYPES[place.network]
    return record
