import json

import pytest
from msgspec.structs import replace

from footfall.load.views import install_views
from footfall.reports import TooCostly, summarize
from footfall.reports.query import Query
from footfall.reports.reader import fetch
from footfall.reports.sql import Bindings
from footfall.store.client import INSERT_SETTINGS


@pytest.fixture
def insert(install, site, at):
    """Inserts one-page visits by plain SQL, each from its own visitor and address."""

    def insert(count, token):
        time = at("10:00")
        visit = time + 28800 << 32
        rows = (
            json.dumps([site.id, time, 28800, "pageview", f"/{n % 50_000}", n, n, visit + n, 1, 1])
            for n in range(1, count + 1)
        )
        columns = (
            "site",
            "time",
            "utc_offset",
            "type",
            "path",
            "visitor",
            "ip_hash",
            "visit",
            "action",
            "step",
        )
        settings = INSERT_SETTINGS | {"insert_deduplication_token": site.id + token}
        install.clickhouse.raw_insert(
            "footfall.hits", columns, "\n".join(rows), settings, "JSONCompactEachRow"
        )

    return insert


@pytest.mark.parametrize("count", [3, 100_000])
def test_a_repeated_batch_does_not_double_the_summaries(insert, ask, count):
    for token in ("first", "first", "second"):
        insert(count, token)
    assert ask("metrics=pageviews")["totals"] == {"pageviews": 2 * count}
    assert ask("metrics=pageviews&filter=path=^/")["totals"] == {"pageviews": 2 * count}


@pytest.mark.parametrize(("count", "error"), [(4000, 0), (4500, 0.01), (60_000, 0.01)])
def test_distinct_counts_are_exact_to_4000_then_within_a_percent_and_alike_from_either_table(
    insert, ask, count, error
):
    insert(count, "")
    summarized = ask("metrics=visitors,ips")["totals"]
    assert summarized == pytest.approx({"visitors": count, "ips": count}, rel=error)
    assert ask("metrics=visitors,ips&filter=os==&filter=isp==")["totals"] == summarized


def test_a_changed_catalog_changes_the_view_in_place(install, insert, ask, monkeypatch):
    def view():
        sql = "SELECT uuid, as_select FROM system.tables WHERE database = 'footfall' AND name = 'summarize'"
        return tuple(install.clickhouse.query(sql).first_row)

    before = view()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(
                summarize, "SUMMARIZED", [each for each in summarize.SUMMARIZED if each.name != "isp"]
            )
            install_views(install.clickhouse, install.settings)
            insert(1, "")
    finally:
        install_views(install.clickhouse, install.settings)
    assert view() == before
    answer = ask("by=isp&metrics=pageviews")
    assert (answer["totals"], answer["rows"]) == ({"pageviews": 1}, [])


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        (
            "SELECT sum(sleepEachRow(0.3)) FROM numbers(9) SETTINGS max_block_size = 1",
            "longer than 1 seconds",
        ),
        ("SELECT length(groupArray(number)) FROM numbers(30000000)", "more than 64 MB"),
    ],
)
def test_a_query_past_a_limit_is_stopped_and_says_which(install, monkeypatch, sql, limit):
    seconds = 1 if "seconds" in limit else 30
    monkeypatch.setattr(
        install, "settings", replace(install.settings, query_seconds=seconds, query_memory_mb=64)
    )
    with pytest.raises(TooCostly, match=limit):
        fetch(install, Query(sql, Bindings()))
