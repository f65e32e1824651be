"""Writes small files in the formats of ip2region and ZX."""

import struct
from ipaddress import ip_address


def xdb(rows, structure=3):
    """`rows` are (first, last, region), in order. The table of shortcuts is left empty."""
    version = ip_address(rows[0][0]).version
    content, index = bytearray(256 + 256 * 256 * 8), b""
    for first, last, region in rows:
        for end in first, last:
            index += ip_address(end).packed[:: -1 if version == 4 else 1]
        index += struct.pack("<HI", len(region.encode()), len(content))
        content += region.encode()
    last_row = len(content) + len(index) - len(index) // len(rows)
    stated = (version, 4) if structure == 3 else (0, 0)
    struct.pack_into("<HHIIIHH", content, 0, structure, 1, 0, len(content), last_row, *stated)
    return bytes(content + index)


def zx(rows):
    """`rows` are (first, place, network), in order. What was written before becomes a pointer."""
    content, index, written = bytearray(40), b"", {}
    for first, *texts in rows:
        index += ip_address(first).packed[7::-1] + len(content).to_bytes(3, "little")
        if tuple(texts) in written:
            content += b"\1" + written[tuple(texts)]
            continue
        written[tuple(texts)] = len(content).to_bytes(3, "little")
        for text in texts:
            if text in written:
                content += b"\2" + written[text]
            else:
                written[text] = len(content).to_bytes(3, "little")
                content += text.encode() + b"\0"
    struct.pack_into("<4sHBBQQ", content, 0, b"IPDB", 1, 3, 8, len(rows), len(content))
    return bytes(content + index)
