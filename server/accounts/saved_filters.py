"""Sets of filters that a user has named, for themselves or for everyone on a site."""

from msgspec import Struct, field

from ..install import Install
from ..store.records import Records
from .secret import new_id

MOST = 200  # of one user on a site, and of the site


class SavedFilter(Struct, frozen=True, kw_only=True):
    id: str = field(default_factory=new_id)
    site: str
    user: str | None  # None: the site's
    name: str
    filters: tuple[str, ...]


def records(install: Install) -> Records[SavedFilter]:
    return Records(install, "saved filter", SavedFilter)


def seen_by(install: Install, site_id: str, user_id: str | None) -> list[SavedFilter]:
    every = records(install).all().values()
    return [each for each in every if each.site == site_id and each.user in (None, user_id)]


def delete_all(install: Install, *, site_id: str = "", user_id: str = "") -> None:
    for each in records(install).all().values():
        if each.site == site_id or each.user == user_id:
            records(install).delete(each.id)
