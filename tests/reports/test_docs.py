"""The docs' tables follow the catalog and the schema. `UPDATE_DOCS=1 pytest` rewrites them."""

import os
import re
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from footfall.reports.dimensions import DIMENSIONS
from footfall.reports.errors import BadQuestion
from footfall.reports.metrics import METRICS
from footfall.reports.periods import Period
from footfall.reports.query import build, tables_of
from footfall.reports.question import OPERATORS, Question
from footfall.sites import Site
from footfall.store.client import connect

DOCS = Path(__file__).parents[2] / "docs"
SITE, PERIOD = Site(name="", hosts=()), Period(date(2027, 1, 1), date(2027, 1, 1))


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |\n" for line in lines)


def assert_current(page, tables):
    text = current = (DOCS / page).read_text("utf-8")
    for name, body in tables.items():
        head, rest = current.split(f"<!-- {name} -->\n")
        current = f"{head}<!-- {name} -->\n{body}{rest[rest.index(f'<!-- /{name} -->') :]}"
    if os.environ.get("UPDATE_DOCS"):
        (DOCS / page).write_text(text := current, "utf-8")
    assert text == current, f"docs/{page} is stale: run this test with UPDATE_DOCS=1"


def kept(dimension):
    def summarized(name):
        try:
            return build(Question(SITE, PERIOD, by=(dimension,), metrics=(METRICS[name],))).tables == {
                "summaries"
            }
        except BadQuestion:
            return False

    sums = ["sums"] * any(map(summarized, ("pageviews", "events", "calls")))
    others = [
        f"`{name}`"
        for name in ("visits", "visitors", "ips", "new_visitors", "p50", "p95")
        if summarized(name)
    ]
    return ", ".join(sums + others)


def reach(dimension):
    question = Question(SITE, PERIOD, by=(dimension, DIMENSIONS["browser_version"]))
    return (
        "hits" if dimension.kind == "call" or "hits" in tables_of(question, METRICS["visitors"]) else "visits"
    )


def test_the_reference_lists_the_catalog():
    metrics = [(f"`{each.name}`", each.zh, each.definition) for each in METRICS.values()]
    dimensions = [
        (
            f"`{each.name}`",
            each.zh,
            each.kind + ", private" * each.private,
            each.definition,
            reach(each),
            kept(each),
        )
        for each in DIMENSIONS.values()
    ]
    assert_current(
        "metrics.md",
        {
            "operators": table(
                ("Operator", "The value"), ((f"`{name}`", each.meaning) for name, each in OPERATORS.items())
            ),
            "metrics": table(("Metric", "Chinese", "Definition"), metrics),
            "dimensions": table(
                ("Dimension", "Chinese", "Kind", "Definition", "Lasts with", "For good"), dimensions
            ),
        },
    )


def test_the_schema_page_lists_every_column(install):
    def columns(name):
        sql = "SELECT name, type, comment FROM system.columns WHERE database = 'footfall' AND table = %s"
        for column, type, comment in install.clickhouse.query(f"{sql} ORDER BY position", [name]).result_rows:
            assert comment
            yield (
                f"`{column}`",
                re.sub(
                    r"(?:LowCardinality\(|SimpleAggregateFunction\((?:sum|max|groupArrayArray), )(.*)\)",
                    r"\1",
                    type,
                ),
                comment,
            )

    names = ("hits", "visit_history", "summaries", "refusals")
    assert_current("sql.md", {name: table(("Column", "Type", "Meaning"), columns(name)) for name in names})


def test_the_example_queries_give_the_right_answers(install, site, feed, at, day):
    buyer = {"visitor": "a", "ip": "202.102.224.68", "url": "https://example.com/shop"}
    feed(
        site,
        buyer | {"time": at("10:00"), "url": "https://example.com/", "referrer": "https://www.baidu.com/"},
        buyer | {"time": at("10:01")},
        buyer | {"time": at("10:02"), "type": "event", "name": "choose", "props": {"plan": "pro"}},
        buyer | {"time": at("10:03"), "type": "order", "name": "1", "value": 9.9},
        buyer | {"time": at("12:00")},
    )
    examples = re.findall(r"```sql\n(.*?)```", (DOCS / "sql.md").read_text("utf-8"), re.DOTALL)
    url = install.settings.analyst_url or f"{install.settings.clickhouse_url.rstrip('/')}/footfall"
    with closing(connect(url)) as analyst:
        answers = [sorted(analyst.query(sql.replace("SITE", site.id)).result_rows) for sql in examples]
    assert answers == [
        [(day, 3, 1)],
        [("", 1, 1, 0), ("Baidu", 1, 0, 180)],
        [("/shop", 1)],
        [("choose", "pro", 1)],
        [("search", "/", 1, pytest.approx(9.9))],
        [("/shop", 1)],
        [(day.replace(day=1), "CN-HA", 3, 1)],
    ]
