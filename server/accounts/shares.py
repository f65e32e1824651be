"""Share links: read-only keys to one site's totals and lists."""

from datetime import UTC, datetime

from msgspec import Struct, field

from ..install import Install
from ..store.records import Records
from .secret import digest, new_id, new_secret


class Share(Struct, frozen=True, kw_only=True):
    id: str = field(default_factory=new_id)
    key: str = field(default_factory=new_secret)  # kept as it is, since owners copy the link again
    site: str
    name: str
    created: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))


def _records(install: Install) -> Records[Share]:
    return Records(install, "share", Share)


def create(install: Install, site_id: str, name: str = "") -> Share:
    share = Share(site=site_id, name=name)
    _records(install).put(digest(share.key), share)
    return share


def find(install: Install, key: str) -> Share | None:
    return _records(install).get(digest(key))


def of_site(install: Install, site_id: str) -> list[Share]:
    return [share for share in _records(install).all().values() if share.site == site_id]


def revoke(install: Install, share: Share) -> None:
    _records(install).delete(digest(share.key))
