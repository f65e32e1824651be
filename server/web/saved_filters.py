"""Listing, saving and deleting named sets of filters."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from ..accounts import saved_filters
from ..accounts.lock import exclusive
from ..accounts.saved_filters import MOST, SavedFilter
from ..reports.question import MAX_FILTERS, Parameters
from .endpoint import Body, Call


class NewFilter(Body):
    name: Annotated[str, Meta(max_length=200, pattern=r"\S")]
    filters: Annotated[
        tuple[Annotated[str, Meta(min_length=1)], ...], Meta(min_length=1, max_length=MAX_FILTERS)
    ]
    shared: Annotated[bool, Meta(description="For everyone on the site. That takes an owner.")] = False


class ListedFilter(Struct):
    id: str
    name: str
    filters: tuple[str, ...]
    shared: bool


def list_filters(call: Call) -> list[ListedFilter]:
    """List the site's saved filters, and your own."""
    return [_listed(each) for each in sorted(_seen(call), key=lambda each: each.name.casefold())]


def save_filter(call: Call, body: NewFilter) -> ListedFilter:
    """Save filters under a name, in place of any that have it."""
    Parameters(("filter", text) for text in body.filters).selection(call.site)  # refuses a bad one
    user = None if body.shared else _user(call)
    _require_right(call, user)
    saved = SavedFilter(site=call.site.id, user=user, name=body.name.strip(), filters=body.filters)
    with exclusive(call.install):
        ids = {each.name: each.id for each in _seen(call) if each.user == user}
        if saved.name not in ids and len(ids) >= MOST:
            raise HTTPException(400, f"At most {MOST} filters can be saved. Delete one first.")
        saved = replace(saved, id=ids.get(saved.name, saved.id))
        saved_filters.records(call.install).put(saved.id, saved)
    return _listed(saved)


def delete_filter(call: Call) -> None:
    """Delete a saved filter."""
    for each in _seen(call):
        if each.id == call.request.path_params["filter"]:
            _require_right(call, each.user)
            return saved_filters.records(call.install).delete(each.id)
    raise HTTPException(404, "There is no such saved filter.")


def _user(call: Call) -> str | None:
    """A token acts for the site, and sees nobody's own filters."""
    return call.caller.person.id if call.caller.person else None


def _seen(call: Call) -> list[SavedFilter]:
    return saved_filters.seen_by(call.install, call.site.id, _user(call))


def _require_right(call: Call, user: str | None) -> None:
    if user is None and call.caller.role(call.site.id) != "owner":
        raise HTTPException(403, "Only the site's owners change the filters that everyone sees.")


def _listed(saved: SavedFilter) -> ListedFilter:
    return ListedFilter(saved.id, saved.name, saved.filters, saved.user is None)
