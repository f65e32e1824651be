"""Turns address ranges into the search tree of an .mmdb file, small enough to ship."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import Any

from mmdb_writer import SearchTreeLeaf, SearchTreeNode, TreeChild

from ..hit import Place
from . import china
from .sources import Range

_NOWHERE = Place()
_BITS = {4: 32, 6: 128}
_END = 2**128 - 1
# Outside China, a block with this prefix length gets one region, unless it spans countries.
_REGION_PREFIX = {4: 24, 6: 48}


class Steps:
    """The place of every address: `places[i]` holds from `starts[i]` up to the next start."""

    def __init__(self) -> None:
        self.starts = [0]
        self.places = [_NOWHERE]

    def paint(self, first: int, last: int, place: Place) -> None:
        """Put a range over whatever was there."""
        starts, places = self.starts, self.places
        low, high = bisect_left(starts, first), bisect_right(starts, last + 1)
        after = places[high - 1]
        steps = [] if low and places[low - 1] == place else [(first, place)]
        if after != place:
            steps.append((last + 1, after))
        starts[low:high] = [start for start, _ in steps]
        places[low:high] = [value for _, value in steps]

    def at(self, address: int) -> Place:
        return self.places[bisect_right(self.starts, address) - 1]

    def over(self, under: "Steps") -> "Steps":
        """These places, and those of `under` in the gaps. Painting amid millions of steps would be slow."""
        merged = Steps()
        for start in sorted(self.starts + under.starts):
            place = self.at(start)
            merged.paint(start, _END, place if place.country else under.at(start))
        return merged


def _layer(ranges: Iterable[Range]) -> dict[int, Steps]:
    layer = {version: Steps() for version in _BITS}
    for version, first, last, place in ranges:
        layer[version].paint(first, last, place)
    return layer


class Tree:
    """Grows the tree. Equal branches are one object, which the writer stores once."""

    def __init__(self, upper: Iterable[Range], lower: Iterable[Range]) -> None:
        """`upper` covers `lower`. Within either, a later range covers an earlier one."""
        top, bottom = _layer(upper), _layer(lower)
        self._steps = {version: top[version].over(bottom[version]) for version in _BITS}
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
        if prefix >= _REGION_PREFIX[version]:
            edges = [first, *steps.starts[low + 1 : high], first + size]
            if place := _coarsen(steps.places[low:high], edges):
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


def _coarsen(places: list[Place], edges: list[int]) -> Place | None:
    """One place for a block: the region that has most of it, else just the country. None: keep the detail."""
    country = places[0].country
    if country in china.COUNTRY_CODES or any(place.country != country for place in places):
        return None
    sizes: Counter[Place] = Counter()
    for place, start, end in zip(places, edges, edges[1:], strict=False):
        sizes[place] += end - start
    [(largest, size)] = sizes.most_common(1)
    return largest if 2 * size > sizes.total() else Place(country)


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
    return record
