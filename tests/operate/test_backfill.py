"""The upgrade that makes visits from stored hits, and how long visits are then kept."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from msgspec.structs import replace

from footfall.app import opened, prepare
from footfall.buffer.batches import PAUSE
from footfall.embedded import services
from footfall.install import Install
from footfall.load.loader import Loader
from footfall.operate import backfill
from footfall.operate.backup import back_up, restore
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
        ("metrics", "pages_per_visit,visits"),
        ("filter", filter),
    ]
    with closing(Install(install.settings)) as again:
        totals = report(again, site, params)["totals"]
    return totals["pages_per_visit"] * totals["visits"]


def test_an_interrupted_upgrade_goes_on_says_what_is_kept_and_loses_no_figure(blank, site, admit, caplog):
    def interrupted(client, day, memory):
        fill(client, day, memory)
        assert blank.redis.exists(PAUSE)
        if day > clock(site).date() - timedelta(15):
            raise KeyboardInterrupt

    forget_visits(blank)
    with pytest.raises(TooCostly, match="being upgraded"):
        page_views(blank, site, 25)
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


def test_nor_are_those_that_a_restored_backup_had_not_kept(blank, site, tmp_path):
    started(blank, visit_retention_days=40)
    back_up(blank, file := io.BytesIO())
    with opened(Settings(data_dir=str(tmp_path / "restored"))) as restored:
        restore(restored, file, partial(prepare, restored))
        assert page_views(restored, site, 55) == 6
        with pytest.raises(BadQuestion, match="needs single visits"):
            page_views(restored, site, 90)


def test_visits_whose_ttl_was_removed_do_not_expire(blank, site):
    blank.clickhouse.command(f"ALTER TABLE {HISTORY} REMOVE TTL")
    retention.expire(blank.clickhouse)
    assert blank.clickhouse.command("SELECT count() FROM footfall.visits") == len(AGES)
