"""Where the counts are in Redis: one hash a site, of absolute values."""

from hashlib import blake2b

from ..enrich.same_page import page_key

PREFIX = "{footfall}:counts:"

# Set by a rebuild alone; without it, a missing page does not mean 0. It is renamed whenever `field` changes,
# so that an earlier version's counts are rebuilt and not misread.
WHOLE = b"whole-2"
PAGEVIEWS = b"pageviews"
VISITORS = b"visitors"


def key(site_id: str) -> str:
    return PREFIX + site_id


def field(dimension: str, value: str) -> bytes:
    """Hashed, so that a long path takes no more memory than a short one. A page's spellings share it."""
    name = page_key(value) if dimension == "path" else value
    return blake2b(f"{dimension} {name}".encode(), digest_size=12).digest()
