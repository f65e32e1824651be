"""The upgrade that makes visits from stored hits, and how long visits are then kept."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from msgspec.structs import replace

from footfall.app import prepare
from footfall.embedded import services
from footfall.install import Install
from footfall.load import backfill
from footfall.load.loader import Loader
from footfall.reports import BadQuestion, TooCostly, report
from footfall.reports.periods import clock
from footfall.settings import Settings
from footfall.sites import Site
from footfall.store import retention
from footfall.store.history import GAPS, HISTORY

AGES = (60, 20, 10, 3)


@pytest.fixture
def blank(settings, tmp_path):
    with services(Settings(data_dir=str(tmp_path))) as running, closing(Install(running)) as install:
        yield install


def started(install, **settings):
    """As a new process would see it."""
    with closing(Install(replace(install.settings, **settings))) as again:
        prepare(again)
        return again.retention_days, again.visit_retention_days


def store(install, site, admit, ages):
    sent = [{"visitor": "v", "time": time.time() - age * 86400 + page} for age in ages for page in range(2)]
    loader = Loader(install)
    assert loader.batches.append(admit(site, *sent), {}, int(time.time()), 1 << 30)
    loader.drain()


@pytest.fixture
def site(blank, admit):
    prepare(blank)
    site = blank.save_site(Site(name="Example", hosts=("example.com",)))
    store(blank, site, admit, AGES)
    return site


def forget_visits(install):
    for view in ("visits_of_hits", "visits_of_input"):
        install.clickhouse.command(f"DROP VIEW footfall_private.{view}")
    for table in (HISTORY, GAPS):
        install.clickhouse.command(f"DROP TABLE {table} SYNC")
    install.clickhouse.command("DELETE FROM footfall_private.migrations WHERE name LIKE '%visit_history%'")


def page_views(install, site, days, filter="title=="):
    params = [
        ("from", str(clock(site).date() - timedelta(days))),
        ("metrics", "pageviews"),
        ("filter", filter),
    ]
    with closing(Install(install.settings)) as again:
        return report(again, site, params)["totals"]["pageviews"]


def test_an_interrupted_upgrade_goes_on_says_what_is_kept_and_loses_no_figure(blank, site, admit, caplog):
    def interrupted(client, day, memory):
        fill(client, day, memory)
        if day > clock(site).date() - timedelta(15):
            raise KeyboardInterrupt

    forget_visits(blank)
    fill = backfill._fill
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backfill, "_fill", interrupted)
        with pytest.raises(KeyboardInterrupt):
            prepare(blank)
    with pytest.raises(TooCostly, match="being upgraded"):
        page_views(blank, site, 25)
    with ThreadPoolExecutor(2) as nodes:
        list(nodes.map(prepare, [blank] * 2))

    assert "keeps each visit for 762 days" in caplog.text
    assert "FOOTFALL_VISIT_RETENTION_DAYS" in caplog.text
    assert "day 2 of" in caplog.text
    assert (page_views(blank, site, 55), page_views(blank, site, 90, filter="")) == (6, 8)
    store(blank, site, admit, [100])  # an older log does not hide the gap
    with pytest.raises(BadQuestion, match="needs single visits"):
        page_views(blank, site, 120)


def test_an_install_with_a_short_retention_keeps_visits_no_longer_until_told(blank, site):
    assert started(blank, retention_days=7) == (7, 762)  # to free a disk must not cost two years of visits
    forget_visits(blank)
    assert started(blank) == (7, 7)
    assert started(blank, retention_days=90) == (90, 90)
    assert started(blank, visit_retention_days=400) == started(blank) == (90, 400)
    with pytest.raises(ValueError, match="less than the 90 days of their hits"):
        started(blank, visit_retention_days=30)


def test_visits_that_a_shorter_retention_deleted_are_not_passed_off_as_none(blank, site):
    assert page_views(blank, site, 90) == 8
    started(blank, visit_retention_days=40)
    retention.expire(blank.clickhouse)
    assert blank.clickhouse.command("SELECT count() FROM footfall.visits") == 3
    started(blank, visit_retention_days=762)
    assert page_views(blank, site, 55) == 6
    with pytest.raises(BadQuestion, match="needs single visits"):
        page_views(blank, site, 90)
