"""Starting values: what a site's counters showed before it moved to Footfall."""

import msgspec
from msgspec import Struct

from ..install import Install
from ..store.client import INSERT_SETTINGS
from ..store.versions import next_version
from .marks import request_rebuild

_TABLE = "footfall_private.starting_values"


class StartingValues(Struct, frozen=True):
    pageviews: int
    visitors: int
    pages: dict[str, int]  # by canonical path


def save(install: Install, site_id: str, values: StartingValues) -> None:
    """Replace the site's starting values."""
    version = next_version(install.clickhouse, _TABLE, "site", site_id)
    row = msgspec.json.encode([site_id, values.pageviews, values.visitors, values.pages, version])
    install.clickhouse.raw_insert(_TABLE, None, row, INSERT_SETTINGS, fmt="JSONCompactEachRow")
    request_rebuild(install, site_id)


def load(install: Install, site_id: str) -> StartingValues:
    sql = f"SELECT pageviews, visitors, pages FROM {_TABLE} FINAL WHERE site = {{site:String}}"
    rows = install.clickhouse.query(sql, {"site": site_id}).result_rows
    return StartingValues(*rows[0]) if rows else StartingValues(0, 0, {})
