"""Listing, adding, changing and deleting sites."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from msgspec import NODEFAULT, UNSET, Struct, UnsetType, defstruct
from msgspec.structs import asdict, fields, replace
from starlette.exceptions import HTTPException

from .. import reports
from ..accounts import saved_filters, shares
from ..accounts.lock import exclusive
from ..accounts.users import Role
from ..counters import sheet, starting
from ..sites import Funnel, Goal, PageGroup, Site
from ..snippet import snippet
from .endpoint import Body, Call

# A field added to Site becomes a setting of the API with no change here.
_SETTINGS = {field.name: field.type for field in fields(Site) if field.name not in ("id", "key", "demo")}


class SharedSite(Struct):
    id: str
    name: str
    timezone: str
    demo: bool
    today: date
    several_hosts: bool  # beside a host's `www.` twin
    page_groups: tuple[PageGroup, ...]


class ViewedSite(SharedSite):
    role: Role
    goals: tuple[Goal, ...]
    funnels: tuple[Funnel, ...]


class ListedSite(Struct):
    id: str
    name: str
    hosts: tuple[str, ...]
    timezone: str
    demo: bool
    role: Role
    sparkline: list[int]


class Imported(Struct):
    pages: int
    site_pageviews: int
    site_visitors: int


def _with_settings(name: str, base: type, required: tuple[str, ...] = (), **more: Any) -> type:
    added = [
        (field, kind, NODEFAULT) if field in required else (field, kind | UnsetType, UNSET)
        for field, kind in (_SETTINGS | more).items()
        if field not in getattr(base, "__struct_fields__", ())
    ]
    return defstruct(name, added, bases=(base,), kw_only=True, module=__name__)


if TYPE_CHECKING:
    NewSite = Any
    SiteChange = Any
    SiteDetails = Any
else:
    NewSite = _with_settings("NewSite", Body, required=("hosts",))
    SiteChange = _with_settings("SiteChange", Body)
    SiteDetails = _with_settings("SiteDetails", ViewedSite, snippet=str)


def list_sites(call: Call) -> list[ListedSite]:
    """List the sites that you may read, with their page views on each of the last 14 days."""
    every = sorted(call.install.sites.all().values(), key=lambda site: (site.name.casefold(), site.id))
    mine = [(site, role) for site in every if (role := call.caller.role(site.id))]
    lines = reports.sparklines(call.install, [site for site, _ in mine]) if mine else {}
    return [
        ListedSite(site.id, site.name, site.hosts, site.timezone, site.demo, role, lines[site.id])
        for site, role in mine
    ]


def add_site(call: Call, body: NewSite) -> SiteDetails:
    """Add a site. Its name is its first host unless one is given."""
    return _saved(call, Site(**{"name": body.hosts[0], **_given(body)}))


def show_site(call: Call) -> SiteDetails:
    """Describe a site. Only owners see its settings and its snippet."""
    return _details(call, call.site)


def change_site(call: Call, body: SiteChange) -> SiteDetails:
    """Change the settings that are given. A list replaces the whole list."""
    with exclusive(call.install):
        return _saved(call, replace(call.site, **_given(body)))


def delete_site(call: Call) -> None:
    """Delete a site with all its data."""
    with exclusive(call.install):  # or a change under way could save the site again
        call.install.sites.delete(call.site.id)
    call.install.delete_site(call.site.id)
    for share in shares.of_site(call.install, call.site.id):
        shares.revoke(call.install, share)
    saved_filters.delete_all(call.install, site_id=call.site.id)


def import_counters(call: Call, body: bytes) -> Imported:
    """Take the public counters' starting values from a CSV file, in place of any earlier ones."""
    try:
        values = sheet.read(body, call.site)
    except sheet.BadSheet as error:
        raise HTTPException(400, str(error)) from None
    starting.save(call.install, call.site.id, values)
    return Imported(len(values.pages), values.pageviews, values.visitors)


def show_shared_site(call: Call) -> SharedSite:
    """Describe the site of the share link."""
    return _shared(call.site)


def _given(body: Body) -> dict[str, Any]:
    return {name: value for name, value in asdict(body).items() if value is not UNSET}


def _saved(call: Call, site: Site) -> SiteDetails:
    try:
        return _details(call, call.install.save_site(site))
    except ValueError as error:
        raise HTTPException(400, str(error)) from None


def _shared(site: Site) -> SharedSite:
    today = datetime.now(ZoneInfo(site.timezone)).date()
    hosts = {host.removeprefix("www.") for host in site.hosts}
    several_hosts = len(hosts) > 1 or site.hosts[0].startswith("*.")
    return SharedSite(site.id, site.name, site.timezone, site.demo, today, several_hosts, site.page_groups)


def _details(call: Call, site: Site) -> SiteDetails:
    role = call.caller.role(site.id)
    shown = asdict(_shared(site)) | {"role": role, "goals": site.goals, "funnels": site.funnels}
    if role == "owner":
        shown |= {name: getattr(site, name) for name in _SETTINGS} | {"snippet": snippet(site, call.base_url)}
    return SiteDetails(**shown)
