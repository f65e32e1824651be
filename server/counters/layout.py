"""Where the counts are in Redis: one hash a site, of absolute values."""

from hashlib import blake2b

PREFIX = "{footfall}:counts:"

WHOLE = b"whole"  # set by a rebuild alone; without it, a missing page does not mean 0
PAGEVIEWS = b"pageviews"
VISITORS = b"visitors"


def key(site_id: str) -> str:
    return PREFIX + site_id


def field(dimension: str, value: str) -> bytes:
    """Hashed, so that a long path takes no more memory than a short one."""
    return blake2b(f"{dimension} {value}".encode(), digest_size=12).digest()
