"""Deleting what is stored about a site, or about one person."""

import time
from collections.abc import Collection

from clickhouse_connect.driver import Client

from ..settings import Settings
from .client import select
from .history import HISTORY, HIT_VISIT_KEY, VISIT_KEY
from .migrate import expand

CLEANUP_SECONDS = 120
# Each delete rewrites the parts, so few are best. But a replicated table keeps the statement in one ZooKeeper
# node, which holds 1 MB, and an id takes up to 22 bytes.
IDS_PER_DELETE = 40_000
_LONG_QUERY = {"max_query_size": 1 << 20}

_TABLES_WITH_SITES = """
SELECT database, name FROM system.tables
WHERE database IN ('footfall', 'footfall_private') AND engine LIKE '%MergeTree'
  AND (database, name) IN (SELECT database, table FROM system.columns WHERE name = 'site')
"""
_PERSONAL = ("footfall.hits", HISTORY, "footfall_private.open_visits")
_OLD_PARTS = f"SELECT path FROM system.parts WHERE database || '.' || table IN {_PERSONAL} AND NOT active"


def erase_site(client: Client, settings: Settings, site_id: str) -> None:
    for database, table in client.query(_TABLES_WITH_SITES).result_rows:
        # A deletion takes time for each part of the table, also one without such rows.
        if select(client, f"SELECT 1 FROM {database}.{table} WHERE site = %s LIMIT 1", [site_id]):
            delete_rows(client, settings, f"{database}.{table}", "site = {site:String}", {"site": site_id})


def visitors_of(client: Client, site_id: str, user_id: str) -> set[int]:
    """The browsers in which this user, and no other, has been named."""
    sql = """
        SELECT visitor FROM footfall.hits
        WHERE site = {site:String} AND user_id != '' AND visitor IN (
            SELECT visitor FROM footfall.hits
            WHERE site = {site:String} AND user_id = {user:String} AND visitor != 0
        )
        GROUP BY visitor HAVING min(user_id = {user:String})"""
    return {visitor for (visitor,) in client.query(sql, {"site": site_id, "user": user_id}).result_rows}


def erase_person(
    client: Client, settings: Settings, site_id: str, visitors: Collection[int], user_id: str
) -> int:
    """Delete the hits of these visitors, and those that name the user. Returns how many there were."""
    conditions = [f"visitor IN {group}" for group in _groups(visitors) or [[]]]
    # The hits that name the user go last: by them, a run that follows an interrupted one finds the visitors.
    conditions[-1] += " OR user_id != '' AND user_id = {user:String}"
    given, erased = {"site": site_id, "user": user_id}, 0
    for theirs in conditions:
        condition = f"site = {{site:String}} AND ({theirs})"
        sql = f"SELECT count() FROM footfall.hits WHERE {condition}"
        ((count,),) = client.query(sql, given, _LONG_QUERY).result_rows
        if count:
            delete_rows(client, settings, "footfall.hits", condition, given)
        erased += count
    return erased


def erase_visits(
    client: Client, settings: Settings, site_id: str, visitors: Collection[int], user_id: str
) -> int:
    """Delete the visits of these visitors, and those whose hits name the user. Returns how many."""
    given, erased = {"site": site_id, "user": user_id}, 0
    sql = f"""
        SELECT DISTINCT visitor, {HIT_VISIT_KEY} FROM footfall.hits
        WHERE site = {{site:String}} AND user_id != '' AND user_id = {{user:String}} AND visit != 0"""
    shared = [visit for visitor, visit in client.query(sql, given).result_rows if visitor not in visitors]
    for key, values in (("visitor", visitors), (VISIT_KEY, shared)):
        for group in _groups(values):
            condition = f"site = {{site:String}} AND {key} IN {group}"
            sql = f"SELECT uniqExact(visitor, id) FROM {HISTORY} WHERE {condition}"
            ((count,),) = client.query(sql, given, _LONG_QUERY).result_rows
            if count:
                delete_rows(client, settings, HISTORY, condition, given)
            erased += count
    return erased


def erase_open_visits(client: Client, settings: Settings, site_id: str, visitors: Collection[int]) -> None:
    for group in _groups(visitors):
        # Format 1 did not say the site. Each row of a visit has the visitor who began it.
        theirs = f"site IN ({{site:String}}, '') AND visitor IN {group}"
        delete_rows(client, settings, "footfall_private.open_visits", theirs, {"site": site_id})


def _groups(visitors: Collection[int]) -> list[list[int]]:
    """To be spelled out, since a server limits a bound parameter to 128 KB. They are all integers."""
    ids = sorted(visitors)
    return [ids[start : start + IDS_PER_DELETE] for start in range(0, len(ids), IDS_PER_DELETE)]


def remove_old_parts(client: Client) -> bool:
    """Wait until the files of the hits' replaced parts are gone. False if that takes too long."""
    old, deadline = set(client.raw_query(_OLD_PARTS).splitlines()), time.monotonic() + CLEANUP_SECONDS
    while old and time.monotonic() < deadline:
        for table in _PERSONAL:
            client.command(f"SYSTEM START CLEANUP {table}")  # wakes a thread that may sleep for minutes
        time.sleep(0.5)
        old &= set(client.raw_query(_OLD_PARTS).splitlines())
    return not old


def delete_rows(
    client: Client, settings: Settings, table: str, condition: str, given: dict[str, str]
) -> None:
    """Rewrites the parts, so the rows leave the disk too. ClickHouse finishes it even if we are cut off."""
    sql = expand(f"ALTER TABLE {table} $on_cluster DELETE WHERE {condition}", settings)
    client.command(sql, given, settings=_LONG_QUERY | {"mutations_sync": 1})
