"""Reads ZX's ipv6wry.db.

A header is followed by texts, and then by the ranges in order: the first 64 bits of where each begins, and
the position of its two texts, a place and a network. Either text, or the pair, may be a pointer to another.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from mmap import mmap

from ..hit import Network, Place
from . import china

# Signature, version, bytes in a position, bytes in an address, number of ranges, position of the first.
_HEADER = struct.Struct("<4sHBBQQ")
_PAIR_POINTER, _TEXT_POINTER = 1, 2
_MOST_POINTERS = 4  # in a row; more are a loop
_CARRIER = re.compile("(?:中国)(电信|联通|移动|广电|科技网)|(教育网)\\(CERNET")


def is_zx(content: bytes | mmap) -> bool:
    return content[:4] == b"IPDB"


class Zx:
    version = 6

    def __init__(self, content: bytes | mmap) -> None:
        if len(content) < _HEADER.size:
            raise ValueError("it is cut short")
        _, _, self._pointer_size, address_size, count, start = _HEADER.unpack_from(content)
        if address_size != 8:
            raise ValueError("it does not hold IPv6 addresses")
        size = 8 + self._pointer_size
        if len(content) < start + count * size:
            raise ValueError("it is cut short")
        self._content = content
        self._positions = range(start, start + count * size, size)

    def locate(self, address: int) -> Place:
        """Nowhere, unless the file puts the address in China."""
        found = bisect_right(self._positions, address >> 64, key=self._first)
        return self._read(self._positions[found - 1]) if found else Place()

    def places(self) -> Iterator[Place]:
        """Reads every range, and raises ValueError at a damaged one."""
        previous = 0
        for position in self._positions:
            if (first := self._first(position)) < previous:
                raise ValueError("its ranges are out of order")
            previous = first
            yield self._read(position)

    def _first(self, position: int) -> int:
        return int.from_bytes(self._content[position : position + 8], "little")

    def _pointer(self, position: int) -> int:
        target = int.from_bytes(self._content[position : position + self._pointer_size], "little")
        if not _HEADER.size <= target < self._positions.start:
            raise ValueError("a range has no text")
        return target

    def _follow(self, position: int, kinds: tuple[int, ...]) -> int:
        for _ in range(_MOST_POINTERS):
            if self._content[position] not in kinds:
                return position
            position = self._pointer(position + 1)
        raise ValueError("its texts point at each other")

    def _text(self, position: int) -> tuple[str, int]:
        """The text, and the position of what follows it."""
        if position >= self._positions.start:
            raise ValueError("a range has no text")
        start = self._follow(position, (_PAIR_POINTER, _TEXT_POINTER))
        end = self._content.find(b"\0", start, self._positions.start)
        if end < 0:
            raise ValueError("a text has no end")
        after = end + 1 if start == position else position + 1 + self._pointer_size
        return self._content[start:end].decode(), after

    def _read(self, position: int) -> Place:
        where, after = self._text(self._follow(self._pointer(position + 8), (_PAIR_POINTER,)))
        return _place(where, self._text(after)[0]) if where.startswith("中国") else Place()


def _place(where: str, line: str) -> Place:
    """From texts such as `中国 云南省 怒江州 福贡县` and `中国移动公众宽带`."""
    province, city = [*re.split(r"[\s–-]+", where)[1:], "", ""][:2]
    code = china.division(province)
    if len(city) > 2:
        city = china.city(city) if city.endswith("自治州") else china.city(city.removesuffix("州"))
    carrier = _CARRIER.match(line)
    network: Network = "data_center" if re.search("IDC|云计算", line) else "consumer" if carrier else ""
    return china.place(code, city if code else "", (carrier[1] or carrier[2]) if carrier else "", network)
