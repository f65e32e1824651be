"""Writes the engine's configuration, with every size following from its memory limit."""

from pathlib import Path
from string import Template

from ..folder import write_private

MB = 1 << 20


def write_configuration(limit: int) -> None:
    """From a few GB on, these are the sizes that suit any large machine."""
    sizes = {
        "limit": limit,
        "merges": limit // 8,
        "cache": min(limit // 64, 64 * MB),
        "small_cache": min(limit // 256, 16 * MB),
        "block_bytes": min(limit // 160, 10 * MB),
        "parts_a_merge": min(max(limit // (32 * MB), 6), 100),
        "dictionary": min(limit // (40 << 10), 262_144),
    }
    for name in ("config.xml", "users.xml"):
        template = Template(Path(__file__).with_name(name).read_text())
        write_private(Path(name), template.substitute(sizes).encode())
