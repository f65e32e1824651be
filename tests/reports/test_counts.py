"""Random traffic through the real pipeline: every report equals a plain count."""

import os
import re
from datetime import timedelta
from random import Random

import pytest
from msgspec.structs import replace

from footfall.reports import BadQuestion, report
from footfall.reports.dimensions import DIMENSIONS
from footfall.reports.metrics import METRICS
from footfall.reports.periods import clock, first_whole_day
from footfall.reports.query import build
from footfall.reports.question import OPERATORS, Parameters
from footfall.reports.reader import fetch
from footfall.sites import Site
from footfall.store.history import HISTORY, merge_days
from tests.reports import by_hand, traffic

SEED = os.environ.get("TRAFFIC_SEED", "1")
NAMES = [*DIMENSIONS, "prop:plan", "directory:2"]
OF_CALLS = ["calls", "errors", "p50", "p95"]
NOT_OF_CALLS = {"exit_page", "depth", "duration", "goal", *by_hand.ONLY_ON} - {"interface"}
OF_HITS_ALONE = {
    "minute",
    "ip",
    "user_id",
    "event_label",
    "prop",
    "prop:plan",
    "interface",
    "article",
    "article_category",
}
LASTING = [name for name in NAMES if name not in OF_HITS_ALONE]
END_WITH_HITS = ["ips", "users", "impressions", "clicks", "click_rate", "reads", *OF_CALLS]
CORE = ["pageviews", "visitors", "visits"]


class World:
    def __init__(self, install, admit, feed, days_ago):
        random = Random(SEED)
        site = Site(name="Random", hosts=("example.com", "m.example.com"), goals=traffic.GOALS)
        site = replace(site, page_groups=traffic.PAGE_GROUPS)
        self.install, self.site = install, install.save_site(site)
        self.start = clock(site).date() - timedelta(days_ago)
        self.hits = traffic.make(random, self.site, admit, self.start)
        for at in range(0, len(self.hits), 70):
            feed(self.site, *(hit.sent for hit in self.hits[at : at + 70]))

    def filter(self, random, name):
        value = random.choice([value for hit in self.hits for value in by_hand.values(name, hit)])
        other = random.choice([value for hit in self.hits for value in by_hand.values(name, hit)])
        operator = random.choice(list(OPERATORS))
        texts = {
            "=@": value[1:].upper(),
            "!@": value[1:].upper(),
            "=^": value[:-1],
            "=*": f"{value[:1]}*{value[2:]}",
            "=~": f"^({re.escape(value)}|{re.escape(other[:-1])}.)$",
            "=|": f"{value}|{other}",
        }
        return name, operator, texts.get(operator, value)

    def check(self, random, by, filters, metrics=None, *, without_summaries=False):
        first, last = (self.start + timedelta(day) for day in random.choice(((0, 3), (0, 0), (1, 1), (1, 2))))
        metrics = metrics or meaningful(by, filters)
        params = [
            ("from", str(first)),
            ("to", str(last)),
            ("by", ",".join(by)),
            ("metrics", ",".join(metrics)),
        ]
        params += [("filter", "".join(each)) for each in filters] + [("limit", "100000"), ("totals", "0")]
        if without_summaries:
            query = build(Parameters(params).question(self.site), summaries=False)
            rows = [dict(zip(by + metrics, row, strict=True)) for row in fetch(self.install, query)]
        else:
            answer = report(self.install, self.site, params)
            rows = answer["rows"] if by else [answer["totals"]]
        found = {tuple(str(row[name]) for name in by): row for row in rows}
        assert len(found) == len(rows)
        expected = by_hand.rows(self.hits, first, last, filters, by)
        assert nonzero(found, metrics) == pytest.approx(nonzero(expected, metrics), abs=1e-6), params


def meaningful(by, filters):
    names = {*by, *(name for name, _, _ in filters)}
    if "interface" in names:
        return OF_CALLS
    with_goal = "goal" in by or any(name == "goal" and operator[0] != "!" for name, operator, _ in filters)
    return [
        name
        for name, metric in METRICS.items()
        if (with_goal or not metric.needs_goal) and not (name in OF_CALLS and names & NOT_OF_CALLS)
    ]


def nonzero(rows, metrics):
    return {(key, name): row[name] for key, row in rows.items() for name in metrics if row[name]}


def companion(random, name):
    """Another dimension, which has a meaning beside this one."""
    banned = NOT_OF_CALLS if name == "interface" else {"interface"} if name in NOT_OF_CALLS else set()
    return random.choice([other for other in NAMES if other != name and other not in banned])


@pytest.fixture(scope="module")
def recent(install, admit, feed):
    return World(install, admit, feed, days_ago=6)


def without_hits(install, admit, feed, days_ago):
    world = World(install, admit, feed, days_ago)
    assert not install.clickhouse.command(
        "SELECT count() FROM footfall.hits WHERE site = %s", [world.site.id]
    )
    return world


@pytest.fixture(scope="module")
def last_year(install, admit, feed):
    return without_hits(install, admit, feed, days_ago=400)


@pytest.fixture(scope="module")
def expired(install, admit, feed):
    """Traffic of which only the summaries are left."""
    return without_hits(install, admit, feed, days_ago=900)


@pytest.mark.parametrize("name", NAMES)
def test_every_metric_by_a_dimension_equals_a_plain_count_from_either_table(recent, name):
    random = Random(SEED + name)
    recent.check(random, [name], [])
    recent.check(random, [name], [], without_summaries=True)


@pytest.mark.parametrize("name", NAMES)
def test_every_metric_under_a_filter_equals_a_plain_count(recent, name):
    random = Random(SEED + name)
    recent.check(random, [], [recent.filter(random, name)])
    recent.check(random, [companion(random, name)], [recent.filter(random, name)])


@pytest.mark.parametrize("round", range(20))
def test_two_breakdowns_under_two_filters_equal_a_plain_count(recent, round):
    random = Random(f"{SEED} {round}")
    names = [name for name in NAMES if name != "interface"]
    by = random.sample(names, 2)
    filters = [recent.filter(random, name) for name in random.sample(names + by * 5, 2)]
    recent.check(random, by, filters, random.sample(meaningful(by, filters), 8))


@pytest.mark.parametrize("name", LASTING)
def test_last_year_answers_by_any_two_dimensions_under_any_filter(last_year, name):
    random = Random(SEED + name)
    other, filtered = random.sample([each for each in LASTING if each != name], 2)
    for by, filters in (([name, other], []), ([filtered], [last_year.filter(random, name)])):
        metrics = [each for each in meaningful(by, filters) if each not in END_WITH_HITS]
        last_year.check(random, by, filters, metrics)


def test_a_visit_is_the_same_once_its_pieces_are_merged(install, admit, feed):
    def rows():
        return install.clickhouse.command(f"SELECT count() FROM {HISTORY} WHERE site = %s", [world.site.id])

    install.clickhouse.command(f"SYSTEM STOP MERGES {HISTORY}")
    try:
        world, by = World(install, admit, feed, days_ago=12), ["next_page", "exit_page"]
        pieces = rows()
        world.check(Random(SEED), by, [])
    finally:
        install.clickhouse.command(f"SYSTEM START MERGES {HISTORY}")
    merge_days(install.clickhouse, quiet_seconds=0)
    assert pieces > rows() == len({hit.visit for hit in world.hits if hit.visit.actions})
    world.check(Random(SEED), by, [])


@pytest.mark.parametrize(
    "name",
    [
        "day",
        "month",
        "hour",
        "path",
        "page_group",
        "directory",
        "directory:2",
        "entry_page",
        "source",
        "city",
        "os",
    ],
)
def test_the_oldest_trend_and_top_lists_answer_from_the_summaries(expired, name):
    random = Random(SEED + name)
    expired.check(random, [name], [], [*CORE, "bounce_rate", "visit_duration", "exit_rate", "revenue"])
    expired.check(random, ["week"], [expired.filter(random, name)], CORE)


@pytest.mark.parametrize(
    "by", ["exit_page", "depth", "duration", "source,channel", "city,province", "day,event"]
)
def test_the_oldest_visits_answer_by_outcomes_and_by_nested_dimensions(expired, by):
    expired.check(Random(SEED + by), by.split(","), [], ["visits"])


def test_the_oldest_headline_figures_answer(expired):
    expired.check(Random(SEED), [], [], [name for name in meaningful([], []) if name != "users"])


@pytest.mark.parametrize(
    ("world", "by", "days"),
    [("last_year", "event_label", 30), ("expired", "event_label", 30), ("expired", "os", 762)],
)
def test_a_question_that_needs_expired_rows_says_from_when_it_can_be_asked(request, world, by, days):
    world = request.getfixturevalue(world)
    params = [("from", str(world.start)), ("by", by), ("filter", "path==/")]
    with pytest.raises(BadQuestion, match=f"kept for {days} days") as refusal:
        report(world.install, world.site, params)
    earliest = str(first_whole_day(world.site, days))
    assert refusal.value.earliest == earliest
    assert report(world.install, world.site, [*params, ("from", earliest)])["rows"] == []


def test_a_metric_that_needs_expired_hits_is_named_as_missing_and_the_rest_answer(last_year):
    params = [("from", str(last_year.start)), ("by", "path"), ("metrics", "pageviews,ips")]
    answer = report(last_year.install, last_year.site, params)
    assert answer["missing"] == {"ips": str(first_whole_day(last_year.site, 30))}
    assert answer["totals"] == {
        "pageviews": sum(hit.type == "pageview" for hit in last_year.hits),
        "ips": None,
    }
    assert {row["ips"] for row in answer["rows"]} == {None}
    with pytest.raises(BadQuestion, match=r"^Counting ips this way needs single hits"):
        report(last_year.install, last_year.site, [*params, ("sort", "-ips")])


def test_a_site_too_young_to_have_lost_hits_answers_for_any_period(recent):
    params = [("by", "browser"), ("filter", "path==/")]
    year, week = (
        report(recent.install, recent.site, [*params, ("from", day)])
        for day in ("2020-01-01", str(recent.start))
    )
    assert year["rows"] == week["rows"] != []


def test_a_goal_made_today_applies_to_last_year(last_year):
    params = [("from", str(last_year.start)), ("metrics", "conversions"), ("by", "goal")]
    goals = (replace(traffic.GOALS[0], name="Later"),)
    (row,) = report(last_year.install, replace(last_year.site, goals=goals), params)["rows"]
    readers = {
        hit.visit for hit in last_year.hits if hit.type == "pageview" and hit.path.startswith("/docs/")
    }
    assert row == {"goal": "Later", "conversions": len(readers)}
    assert report(last_year.install, replace(last_year.site, goals=()), params)["rows"] == []


def test_the_visits_view_has_one_row_for_each_visit(recent):
    sql = """SELECT toUInt32(start), entry_page, exit_page, pageviews, seconds
        FROM footfall.visits WHERE site = %s"""
    visits = {hit.visit for hit in recent.hits if hit.visit.actions}
    assert sorted(recent.install.clickhouse.query(sql, [recent.site.id]).result_rows) == sorted(
        (v.hits[0].sent["time"], v.hits[0].path, v.views[-1].path if v.views else "", len(v.views), v.seconds)
        for v in visits
    )


def test_the_visits_view_reaches_last_year_without_what_singles_people_out(last_year):
    sql = "SELECT toUInt32(start), exit_page, orders, visit, ip, user_id FROM footfall.visits WHERE site = %s"
    visits = {hit.visit for hit in last_year.hits if hit.visit.actions}
    assert sorted(last_year.install.clickhouse.query(sql, [last_year.site.id]).result_rows) == sorted(
        (
            v.hits[0].sent["time"] // 3600 * 3600,
            v.views[-1].path if v.views else "",
            sum(hit.type == "order" for hit in v.hits),
            *(0, "", ""),
        )
        for v in visits
    )
