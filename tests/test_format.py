"""Data that was stored earlier must stay readable: a data folder as `serve` left it, and its backup.

If a change breaks these tests, add a migration or a default. Do not make the stored files again.
"""

import tarfile
from functools import partial

import pytest

from footfall.accounts import shares, tokens, users
from footfall.app import opened, prepare
from footfall.counters import layout
from footfall.counters.publisher import Publisher
from footfall.load.loader import Loader
from footfall.operate import aside
from footfall.operate.backup import restore
from footfall.reports import BadQuestion, report
from footfall.settings import Settings
from tests.format.make import FOLDER, NOON, PASSWORD, SHARE_KEY, SITE, TOKEN, hits


@pytest.fixture(scope="module", params=["1.tar.xz", "1.zip", "2.tar.xz", "2.zip"])
def stored(request, settings, tmp_path_factory):
    """Opened, with its buffer loaded. Then the open visit goes on, and an early hit is sent again."""
    data, file = tmp_path_factory.mktemp("stored"), FOLDER / request.param
    if file.suffix == ".xz":
        with tarfile.open(file) as folder:
            folder.extractall(data, filter="data")
    with opened(Settings(data_dir=str(data))) as install:
        if file.suffix == ".zip":
            with file.open("rb") as backup:
                restore(install, backup, partial(prepare, install))
        loader = Loader(install)
        loader.drain()
        later = hits(NOON + 50, {"visitor": "a", "url": "https://example.com/later"}, {"id": "1"})
        assert loader.batches.append(later, {}, NOON + 50, 1 << 30)
        loader.drain()
        yield install


def select(install, sql):
    return [tuple(row) for row in install.clickhouse.query(sql).result_rows]


def ask(install, day, **params):
    return report(install, SITE, [("from", day), ("to", day), *params.items()])


def test_its_sites(stored):
    assert (stored.sites.all(), stored.sites.deleted()) == ({SITE.id: SITE}, {"deleted"})


def test_its_accounts(stored):
    admin, viewer = users.named(stored, "ada"), users.named(stored, "小明")
    assert (admin.role(SITE.id), viewer.role(SITE.id)) == ("owner", "viewer")
    assert (users.has_password(viewer, PASSWORD), users.has_password(viewer, "another")) == (True, False)
    token = tokens.find(stored, TOKEN)
    assert (token.name, token.sites, token.scopes) == ("CI", (SITE.id,), ("read",))
    assert shares.find(stored, SHARE_KEY).site == SITE.id


def test_its_hits(stored):
    columns = (
        "toString(local_time), title, article, user_id, ip, province, browser, channel, keyword, seconds"
    )
    assert select(stored, f"SELECT {columns} FROM footfall.hits WHERE path = '/文章'") == [
        ("2099-01-01 12:00:20", "标题", "7", "u1", "202.102.224.0", "CN-HA", "Chrome", "search", "统计", 20)
    ]
    others = "SELECT name, value, props, status FROM footfall.hits WHERE type != 'pageview' ORDER BY name"
    assert select(stored, others) == [("/api", 64, {}, 500), ("signup", 1.5, {"plan": "pro"}, 0)]


def test_its_buffer_loads_once_and_its_open_visit_goes_on(stored):
    steps = "SELECT path, step FROM footfall.hits WHERE step > 0 ORDER BY time, step"
    assert select(stored, steps) == [
        ("/", 1),
        ("/", 1),
        ("/文章", 2),
        ("/sealed", 3),
        ("/waiting", 4),
        ("/later", 5),
    ]


def test_its_summaries_also_of_a_day_whose_hits_are_gone(stored):
    assert select(stored, "SELECT DISTINCT toString(day) FROM footfall.hits") == [("2099-01-01",)]
    assert ask(stored, "2020-01-01", metrics="pageviews,visitors,bounce_rate", by="province")["rows"] == [
        {"province": "CN-HA", "pageviews": 2, "visitors": 2, "bounce_rate": 1}
    ]
    # The one address has another hash in the hit that is sent after the upgrade.
    totals = {"pageviews": 6, "visitors": 2, "visits": 2, "ips": 2, "visit_duration": 25, "event_value": 1.5}
    assert ask(stored, "2099-01-01", metrics=",".join(totals))["totals"] == totals
    both = [
        ask(stored, "2099-01-01", metrics="time_on_page", **each) for each in ({}, {"filter": "title!=?"})
    ]
    assert both[0]["totals"] == both[1]["totals"] != {"time_on_page": 0}
    assert ask(stored, "2099-01-01", metrics="calls,errors,p50")["totals"] == {
        "calls": 1,
        "errors": 1,
        "p50": 64,
    }


def test_its_hits_have_become_visits_and_older_days_do_not_pass_for_empty(stored):
    trails = "SELECT arraySort((path, action) -> action, paths, actions) FROM footfall.visit_history FINAL"
    assert select(stored, f"{trails} WHERE visitor != 0 ORDER BY length(paths)") == [
        (["/"],),
        (["/", "/文章", "/", "/sealed", "/waiting", "/later"],),
    ]
    with pytest.raises(BadQuestion, match="needs single visits"):
        ask(stored, "2020-01-01", by="path,os")


def test_its_counters(stored):
    Publisher(stored).publish({})
    fields = [layout.PAGEVIEWS, layout.VISITORS, layout.field("path", "/"), layout.field("article", "7")]
    assert stored.redis.hmget(layout.key(SITE.id), fields) == [b"1008", b"103", b"54", b"1"]


def test_its_refusals_and_set_aside_entries(stored):
    refusals = "SELECT reason, detail, sum(hits) FROM footfall.refusals GROUP BY ALL ORDER BY 1"
    assert select(stored, refusals) == [("duplicate", "", 1), ("wrong_host", "copy.example", 3)]
    assert [hit.time for each in aside.entries(stored.redis) for hit in each.read().hits] == [NOON + 25]
