"""Each hit once, wherever the loader is stopped."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from footfall.buffer.batches import Batches
from footfall.buffer.lane import Lane
from footfall.hit import Reason, Refusal
from footfall.install import Install
from footfall.load.loader import Loader
from footfall.reports import report
from tests.serving import eventually

NOW = int(time.time())
ROOM = 1 << 30


class Stopped(Exception):
    pass


@pytest.fixture
def lane():
    return Lane.named(secrets.token_hex(4))


@pytest.fixture
def append(install, site, admit, lane):
    def append(*paths, **fields):
        hits = [{"url": f"https://example.com{path}", "visitor": "v", "id": path, **fields} for path in paths]
        refusals = {Refusal(site.id, NOW // 86400, Reason.MALFORMED): 1}
        assert Batches(install.redis, lane).append(admit(site, *hits), refusals, NOW, ROOM)

    return append


def select(install, site, columns, table="hits", rest="ORDER BY ALL"):
    sql = f"SELECT {columns} FROM footfall.{table} WHERE site = %s {rest}"
    return install.clickhouse.query(sql, [site.id]).result_rows


def pageviews(install, site):
    """From the summaries."""
    day = time.strftime("%Y-%m-%d", time.gmtime(NOW - 5 * 86400))
    return report(install, site, [("from", day), ("metrics", "pageviews")])["totals"]["pageviews"]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("step", "call"), [("_catch_up", 1), *(("_insert", n) for n in (1, 2, 3)), ("_release", 1)]
)
def test_a_loader_stopped_around_any_step_leaves_each_hit_once(install, site, lane, append, step, call, when):
    append("/old", time=NOW - 3 * 86400)
    append("/1", "/2")
    doomed, calls = Loader(install, lane), []
    real = getattr(doomed, step)

    def stopping(*arguments):
        calls.append(step)
        if len(calls) < call or when == "after":
            real(*arguments)
        if len(calls) == call:
            raise Stopped

    setattr(doomed, step, stopping)
    with pytest.raises(Stopped):
        doomed.drain()
    append("/3")
    Loader(install, lane).drain()

    assert select(install, site, "path, step") == [("/1", 1), ("/2", 2), ("/3", 3), ("/old", 1)]
    assert select(install, site, "reason, sum(hits)", "refusals", "GROUP BY reason") == [("malformed", 3)]
    assert pageviews(install, site) == 4
    assert install.redis.xlen(lane.stream) == 0


def test_a_batch_of_which_only_some_slices_arrived_is_completed(install, site, lane, append, monkeypatch):
    monkeypatch.setattr("footfall.load.loader.SLICE_HITS", 2)
    append(*(f"/{n}" for n in range(1, 8)))
    doomed = Loader(install, lane)
    insert = doomed._insert

    def all_but_the_second(token, *arguments):
        if token.endswith(":2"):
            raise Stopped
        insert(token, *arguments)

    doomed._insert = all_but_the_second
    with pytest.raises(Stopped):
        doomed.drain()
    assert len(select(install, site, "step")) == 5
    Loader(install, lane).drain()
    assert (select(install, site, "step"), pageviews(install, site)) == ([(n,) for n in range(1, 8)], 7)


def test_a_loader_that_wakes_with_an_old_batch_changes_nothing(install, site, lane, append):
    sleeper, other = Loader(install, lane), Loader(install, lane)
    append("/1", id=None)
    stale = sleeper.batches.seal()
    for path in ("/2", "/3"):
        append(path)
        other.drain()
    append("/4")
    sleeper.load(stale)
    sleeper.drain()
    assert select(install, site, "path, step") == [("/1", 1), ("/2", 2), ("/3", 3), ("/4", 4)]


def test_two_loaders_at_once_store_each_hit_once(install, site, lane, append):
    loaders = [Loader(install, lane), Loader(install, lane)]
    with ThreadPoolExecutor(2) as threads:
        for n in range(1, 13):
            append(f"/{n}", id=None)
            list(threads.map(Loader.drain, loaders))
    assert select(install, site, "step") == [(n,) for n in range(1, 13)]
    assert pageviews(install, site) == 12


def test_an_unloadable_entry_is_set_aside_and_the_rest_load(install, site, lane, append):
    install.redis.xadd(lane.stream, {"entry": b"\xc1 not an entry"})
    append("/after")
    loader = Loader(install, lane)
    loader.drain()
    assert select(install, site, "path") == [("/after",)]
    assert [entry for _, entry in loader.batches.set_aside()] == [b"\xc1 not an entry"]


def test_a_redis_at_its_memory_limit_is_still_drained(install, site, lane, append):
    append("/1")
    [limit] = install.redis.config_get("maxmemory").values()
    install.redis.config_set("maxmemory", 1)
    try:
        Loader(install, lane).drain()
    finally:
        install.redis.config_set("maxmemory", limit)
    assert (select(install, site, "path"), install.redis.xlen(lane.stream)) == ([("/1",)], 0)


def test_an_emptied_lane_starts_afresh(install, site, lane, append):
    loader = Loader(install, lane)
    for path in ("/1", "/2"):
        append(path)
        loader.drain()
        install.redis.delete(*lane)
    assert select(install, site, "path") == [("/1",), ("/2",)]


def test_open_visits_are_forgotten_once_idle_and_within_a_bound(install, site, lane, admit):
    small = Install(replace(install.settings, visits_mb=1))
    loader = Loader(small, lane)
    for batch in range(12):
        hits = admit(site, *({"visitor": f"{batch}-{n}"} for n in range(1500)))
        loader.batches.append(hits, {}, NOW, ROOM)
        loader.drain()
    assert install.redis.xlen(lane.visits) <= 4
    for _ in range(2):
        loader.batches.append(admit(site, {}), {}, NOW + 3600, ROOM)
        loader.drain()
    assert install.redis.xlen(lane.visits) == 2
    small.close()


def test_a_deleted_sites_hits_are_gone_and_stay_gone(install, site, lane, append):
    append("/1")
    Loader(install, lane).drain()
    append("/2")
    install.delete_site(site.id)
    Loader(install, lane).drain()
    assert [select(install, site, "count()", table) for table in ("hits", "summaries", "refusals")] == [
        [(0,)]
    ] * 3


def test_a_hit_of_31_days_ago_goes_and_one_of_29_stays(install, site, feed):
    feed(site, *({"url": f"https://example.com/{days}", "time": NOW - days * 86400} for days in (29, 31)))
    assert eventually(lambda: select(install, site, "path") == [("/29",)], 90)
