"""Reads ip2region's .xdb files, of structure 2 (IPv4) and 3 (IPv4 or IPv6).

A header and a table of shortcuts are followed by the regions' texts, and then by the ranges in order.
ip2region's own library does not give the width of a range, which decides how much of it is believed.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from mmap import mmap
from typing import Literal

from ..hit import Place
from .ip2region import read_place

_HEADER = struct.Struct("<HHIIIH")  # structure, index policy, made at, first range, last range, IP version
_TEXTS_START = 256 + 256 * 256 * 8
# First address, last address, and the length and position of the region's text.
_RANGES = {4: struct.Struct("<4s4sHI"), 6: struct.Struct("<16s16sHI")}


def is_xdb(content: bytes | mmap) -> bool:
    return content[:4] in (b"\2\0\1\0", b"\2\0\2\0", b"\3\0\1\0", b"\3\0\2\0")


class Xdb:
    def __init__(self, content: bytes | mmap) -> None:
        if len(content) < _TEXTS_START:
            raise ValueError("it is cut short")
        structure, _, _, start, last, version = _HEADER.unpack_from(content)
        self.version: int = 4 if structure == 2 else version
        if self.version not in _RANGES:
            raise ValueError("its header is damaged")
        self._range = _RANGES[self.version]
        if not _TEXTS_START <= start <= last or (last - start) % self._range.size:
            raise ValueError("its header is damaged")
        if len(content) < last + self._range.size:
            raise ValueError("it is cut short")
        self._content = content
        self._positions = range(start, last + 1, self._range.size)
        self._width = 4 if self.version == 4 else 16
        self._order: Literal["little", "big"] = "little" if self.version == 4 else "big"

    def locate(self, address: int) -> Place:
        """Nowhere, unless the file puts the address in China."""
        found = bisect_right(self._positions, address, key=self._first)
        if not found:
            return Place()
        _, last, place = self._read(self._positions[found - 1])
        return place if address <= last else Place()

    def places(self) -> Iterator[Place]:
        """Reads every range, and raises ValueError at a damaged one."""
        previous = -1
        for position in self._positions:
            first, last, place = self._read(position)
            if not previous < first <= last:
                raise ValueError("its ranges are out of order")
            previous = last
            yield place

    def _first(self, position: int) -> int:
        return int.from_bytes(self._content[position : position + self._width], self._order)

    def _read(self, position: int) -> tuple[int, int, Place]:
        low, high, length, start = self._range.unpack_from(self._content, position)
        if length and not _TEXTS_START <= start <= self._positions.start - length:
            raise ValueError("a range has no text")
        first, last = int.from_bytes(low, self._order), int.from_bytes(high, self._order)
        region = self._content[start : start + length].decode().split("|")
        return first, last, read_place(region, self.version, first, last)
