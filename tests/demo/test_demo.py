import json
import os
import subprocess
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import reports
from footfall.collect import wire
from footfall.demo.month import month
from footfall.demo.traffic import Traffic
from tests.serving import FOOTFALL

NOW = 1_750_000_000
HITS = 12_000


def made(hits, now=NOW, seed=0):
    return list(month(Traffic("site", pages=100, seed=seed), hits, now))


@settings(max_examples=25)
@given(st.integers(1, 400), st.integers(NOW, NOW + 7 * 86400))
def test_a_month_has_exactly_the_hits_asked_for_in_order_and_up_to_this_minute(hits, now):
    times = [sent.time for sent in made(hits, now)]
    assert len(times) == hits
    assert times == sorted(times)
    assert now - 30 * 86400 < times[0]
    assert now - 300 < times[-1] <= now


def test_the_seed_decides_the_traffic():
    assert made(300) == made(300) != made(300, seed=1)


def test_mornings_are_busier_than_nights_and_weekdays_than_weekends():
    local = [time.gmtime(sent.time + 8 * 3600) for sent in made(20_000)]
    hours, days = Counter(each.tm_hour for each in local), Counter(each[:3] for each in local)
    assert hours[10] > 5 * hours[4] > 0
    assert days[2025, 6, 4] > 1.2 * days[2025, 6, 7]  # a Wednesday and a Saturday


def test_its_fields_are_a_browsers_beacons():
    beacons = wire.from_json(json.dumps([sent.fields for sent in made(200)]).encode())
    assert {type(beacon) for beacon in beacons} == {wire.Beacon}


@pytest.fixture(scope="module")
def demo(install):
    command = [*FOOTFALL, "demo", "--hits", str(HITS), "--json"]
    printed = subprocess.check_output(command, env=os.environ | install.settings.environment())
    return install.site(json.loads(printed)["id"])


@pytest.fixture
def select(install, demo):
    def select(columns):
        sql = f"SELECT {columns} FROM footfall.hits WHERE site = %s"
        return install.clickhouse.query(sql, [demo.id]).first_row

    return select


def test_the_site_is_marked_as_made_up_and_holds_every_hit(demo, select):
    assert demo.demo
    assert "made up" in demo.name
    assert select("count(), uniqExact(day), uniqExact(type), max(time) <= now()") == (HITS, 30, 7, True)


def test_its_readers_come_through_the_real_enrichment(select):
    assert select("topK(1)(province), topKIf(1)(source, channel = 'search')") == (["CN-GD"], ["Baidu"])
    assert select("uniqExact(channel), uniqExact(device), countIf(browser = '' OR country = '')") == (7, 3, 0)
    abroad, returning, searched = select("avg(country != 'CN'), avg(NOT is_new), avg(keyword != '')")
    assert 0.02 < abroad < 0.15
    assert 0.2 < returning < 0.7
    assert searched > 0.1


def test_its_goals_its_funnel_and_its_realtime_page_have_figures(install, demo):
    first = time.strftime("%F", time.gmtime(time.time() - 20 * 86400))
    period = [("from", first), ("to", time.strftime("%F", time.gmtime()))]
    goals = reports.report(install, demo, [*period, ("metrics", "conversions"), ("by", "goal")])["rows"]
    assert [row["conversions"] > 0 for row in goals] == [True, True]
    assert reports.funnel(install, demo, [*period, ("name", demo.funnels[0].name)])["steps"][-1]["visits"] > 0
    assert reports.realtime(install, demo)["visitors"] > 0
