"""How other processes tell the loaders that a site's counts have changed behind their backs."""

import secrets

from ..install import Install

_KEY = "{footfall}:count-marks"


def request_rebuild(install: Install, site_id: str) -> None:
    """Call it after the change is stored: new starting values, or hits that came by another lane."""
    install.redis.hset(_KEY, site_id, secrets.token_hex(8))


def read(install: Install, site_ids: list[str]) -> dict[str, object]:
    return dict(zip(site_ids, install.redis.hmget(_KEY, site_ids), strict=True)) if site_ids else {}
