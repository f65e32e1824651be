"""Makes the demo's million hits many millions, with as many in the 30 days before.

Each copy has visitors, visits, users and addresses of its own, and is up to an hour earlier. Copies have
other articles too, so that their number grows with the square root of the hits.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from math import isqrt

from clickhouse_connect.driver import Client

from footfall.load.rows import COLUMNS
from footfall.load.views import SUMMARY_INPUT
from footfall.reports.summarize import SUMMARIES
from footfall.store.history import HISTORY, VISIT_ID, merge_days, one_in
from tests.serving import eventually

MOST_HITS_MILLIONS = 100  # beyond it, only the visits and summaries grow, without unread columns
_LARGEST_STATE = 200_000  # a distinct count of more is no larger

_COPIES = """
WITH {days_ago:UInt32} * 86400 + if(number = 0, 0, cityHash64(number) % 3600) AS earlier,
    number + {days_ago:UInt32} * 1000 AS copy,
    toUInt32(sqrt(number)) AS edition,
    page -> if(edition > 0 AND endsWith(page, '.html'),
        replaceOne(page, '.', concat('-', edition, '.')), page) AS of_edition,
    (title, page) -> if(edition > 0 AND endsWith(page, '.html'), concat(title, edition), title) AS titled,
    if(source.visitor = 0, 0, cityHash64(source.visitor, copy)) AS new_visitor,
    if(source.visit = 0, 0, bitXor(source.visit, toUInt32(new_visitor)) - bitShiftLeft(toUInt64(earlier), 32))
        AS new_visit"""
_HIT = {
    "time": "source.time - earlier",
    "visitor": "new_visitor",
    "visit": "new_visit",
    "user_id": "if(source.visitor % 10 = 1, toString(new_visitor), '')",
    "ip_hash": "bitShiftRight(cityHash64(source.ip_hash, copy), 16)",
    "article": "concat(source.article, if(edition > 0 AND source.article != '', concat('-', edition), ''))",
    "title": "titled(source.title, source.path)",
} | {page: f"of_edition(source.{page})" for page in ("path", "entry_page", "previous_page")}
_VISIT = {
    "day": "source.day - {days_ago:UInt32}",
    "visitor": "new_visitor",
    "id": VISIT_ID.replace("visit", "new_visit"),
    "one_in": one_in("new_visitor"),
    "entry_page": "of_edition(source.entry_page)",
    "titles": "arrayMap((title, page) -> titled(title, page), source.titles, source.paths)",
} | {pages: f"arrayMap(page -> of_edition(page), source.{pages})" for pages in ("paths", "stay_paths")}
_UNREAD = dict.fromkeys(("titles", "hosts", "categories"), "arrayWithConstant(length(source.paths), '')") | {
    "stay_paths": "[]",
    "stay_seconds": "[]",
}


def keep_originals(client: Client) -> None:
    client.command("CREATE TABLE footfall_private.original_hits ENGINE = Log AS FROM footfall.hits")
    client.command(f"CREATE TABLE footfall_private.original_summaries ENGINE = Log AS FROM {SUMMARIES} FINAL")
    client.command(f"""
        CREATE TABLE footfall_private.original_visits ENGINE = Log AS
        SELECT history.*, visit FROM {HISTORY} AS history FINAL
        JOIN (SELECT visitor, {VISIT_ID} AS id, visit FROM footfall.hits WHERE action = 1) AS first_hits
        USING (visitor, id)""")


def through_the_views(client: Client, copies: int) -> None:
    """As the loader would store them. The earlier 30 days have no hits, which would have expired."""
    _copy_hits(client, "footfall.hits", range(1, copies), {})
    _copy_hits(client, SUMMARY_INPUT, range(copies), {}, days_ago=30)
    _settle(client)


def directly(client: Client, had: int, copies: int) -> None:
    """Many times as fast. The summaries' distinct counts have the right sizes, and made-up members."""
    wanted = range(had, min(copies, MOST_HITS_MILLIONS))
    _copy_hits(client, "footfall.hits", wanted, {"summarized_apart": "true"})
    for table in (HISTORY, SUMMARIES):
        client.command(f"TRUNCATE TABLE {table}", settings={"max_table_size_to_drop": 0})
    for days_ago in (0, 30):
        _copy_visits(client, copies, days_ago)
        _copy_summaries(client, copies, days_ago)
    _settle(client)


def _copy_hits(client: Client, table: str, copies: range, marks: dict[str, str], days_ago: int = 0) -> None:
    values = {column: _HIT.get(column, f"source.{column}") for column in COLUMNS} | marks
    sql = f"""
        INSERT INTO {table} ({", ".join(values)}) {_COPIES}
        SELECT {", ".join(values.values())} FROM footfall_private.original_hits AS source
        ARRAY JOIN range({copies.start}, {copies.stop}) AS number WHERE toDate(source.time) = {{day:Date}}
        SETTINGS max_block_size = 2048, insert_allow_materialized_columns = 1"""
    if copies:
        _each_day(client, sql, "SELECT DISTINCT toDate(time) FROM footfall_private.original_hits", days_ago)


def _copy_visits(client: Client, copies: int, days_ago: int) -> None:
    """A day goes in as one block, and so needs no merge."""
    changed = _VISIT | (_UNREAD if copies > MOST_HITS_MILLIONS else {})
    values = (changed.get(name, f"source.{name}") for name in _columns(client, HISTORY))
    sql = f"""
        INSERT INTO {HISTORY} {_COPIES}
        SELECT {", ".join(values)} FROM footfall_private.original_visits AS source
        ARRAY JOIN range({copies}) AS number WHERE source.day = {{day:Date}}
        SETTINGS max_threads = 1, min_insert_block_size_rows = 100000000, min_insert_block_size_bytes = 0"""
    _each_day(client, sql, "SELECT DISTINCT day FROM footfall_private.original_visits", days_ago)


def _copy_summaries(client: Client, copies: int, days_ago: int) -> None:
    values = {}
    for name, type in _columns(client, SUMMARIES).items():
        if "uniqCombined64" in type:
            size = f"least(finalizeAggregation(source.{name}) * times, {_LARGEST_STATE})"
            values[name] = f"arrayReduce('uniqCombined64State', range(first, toUInt64(first + {size})))"
        else:
            values[name] = f"source.{name} * times" if "(sum" in type else f"source.{name}"
    edited = "replaceRegexpOne(source.value, '[.]|$', concat('-', edition, '\\\\0'))"
    values["value"] = f"if(edition = 0, source.value, {edited})"
    values["day"] = "source.day - {days_ago:UInt32}"
    editions = isqrt(copies - 1) + 1
    sql = f"""
        INSERT INTO {SUMMARIES}
        WITH source.dimension = 'article' OR endsWith(source.value, '.html') AS has_editions,
            if(has_editions, least(2 * edition + 1, {copies} - edition * edition), {copies}) AS times,
            toUInt64(toUInt16(source.day)) * 1000000 AS first
        SELECT {", ".join(values.values())} FROM footfall_private.original_summaries AS source
        ARRAY JOIN range(if(has_editions, {editions}, 1)) AS edition
        WHERE source.site != '' AND source.day = {{day:Date}}
        SETTINGS max_block_size = 256, max_threads = 1"""
    _each_day(client, sql, "SELECT DISTINCT day FROM footfall_private.original_summaries", days_ago)


def _each_day(client: Client, sql: str, days_sql: str, days_ago: int) -> None:
    def insert(day: date) -> None:
        client.command(sql, {"day": day, "days_ago": days_ago})

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(insert, sorted(day for (day,) in client.query(days_sql).result_rows)))


def _columns(client: Client, table: str) -> dict[str, str]:
    return {name: type for name, type, *_ in client.query(f"DESCRIBE {table}").result_rows}


def _settle(client: Client) -> None:
    """Merge the days of visits, as `serve` does, and wait for the merges that ClickHouse starts by itself."""

    def merging() -> int:
        time.sleep(1)
        return int(client.command("SELECT count() FROM system.merges"))

    merge_days(client, quiet_seconds=0)
    eventually(lambda: not any(merging() for _ in range(5)), 1800)
