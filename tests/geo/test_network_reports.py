"""The dimension `network`: on new hits, and on days that were summarized before it existed."""

import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files

import pytest

from footfall.app import opened, prepare
from footfall.operate.backup import restore
from footfall.reports import report
from footfall.settings import Settings
from footfall.store.migrate import migrate
from tests.format.make import FOLDER, SITE

MIGRATION = "0008_networks.sql"


def test_a_clouds_visitors_are_counted_labelled_and_can_be_filtered_out(install, site, feed):
    feed(
        site,
        *({"ip": f"47.98.1.{n}", "visitor": f"v{n}"} for n in range(3)),
        {"ip": "1.0.1.1", "visitor": "a"},
    )
    answer = report(install, site, [("by", "network"), ("metrics", "visitors"), ("lang", "zh")])
    assert answer["rows"] == [
        {"network": "data_center", "visitors": 3},
        {"network": "consumer", "visitors": 1},
    ]
    assert answer["labels"]["network"]["data_center"] == "数据中心"
    rest = report(install, site, [("filter", "network!=data_center"), ("metrics", "visitors")])
    assert rest["totals"] == {"visitors": 1}


@pytest.mark.parametrize("name", ["1.tar.xz", "2.zip"])
def test_an_old_days_figures_are_under_the_empty_value(settings, tmp_path, name):
    if name.endswith(".xz"):
        with tarfile.open(FOLDER / name) as folder:
            folder.extractall(tmp_path, filter="data")
    with opened(Settings(data_dir=str(tmp_path))) as install:
        if name.endswith(".zip"):
            with (FOLDER / name).open("rb") as backup:
                restore(install, backup, partial(prepare, install))
        metrics = "pageviews,visitors,visits,bounce_rate,visit_duration,event_value,calls,errors"
        for day in "2020-01-01", "2099-01-01":
            answer = report(
                install, SITE, [("from", day), ("to", day), ("by", "network"), ("metrics", metrics)]
            )
            assert answer["totals"]["pageviews"] > 0
            assert answer["rows"] == [{"network": ""} | answer["totals"]]


def test_old_days_are_copied_once_after_a_kill_and_by_nodes_that_start_together(settings, tmp_path):
    with opened(Settings(data_dir=str(tmp_path))) as install:
        client = install.clickhouse
        client.command("""
            INSERT INTO footfall.summaries (site, day, actions, pageviews, visitors)
            SELECT 'old', toDate('2024-01-01') + number % 400 AS day, count(), count(),
                uniqCombined64State(number)
            FROM numbers(4000) GROUP BY day""")
        script = (files("footfall.store") / "migrations" / MIGRATION).read_text("utf-8")
        *_, visitors, sums = script.removesuffix(";\n").split(";\n")
        client.command(visitors)
        client.command(
            sums.replace("GROUP BY", "AND day < '2024-04-01' GROUP BY")
        )  # killed after three months
        # Another node, which looked before those months were stored.
        client.command(
            sums.replace("dimension = 'network'", "0").replace("GROUP BY", "AND day < '2024-07-01' GROUP BY")
        )
        client.command(f"DELETE FROM footfall_private.migrations WHERE name = '{MIGRATION}'")
        with ThreadPoolExecutor(3) as nodes:
            list(nodes.map(migrate, [client] * 3, [install.settings] * 3))
        days = """
            SELECT sum(pageviews), uniqCombined64Merge(visitors) FROM footfall.summaries
            WHERE dimension = 'network' GROUP BY day"""
        assert [tuple(row) for row in client.query(days).result_rows] == [(10, 10)] * 400
