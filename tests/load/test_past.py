import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from clickhouse_connect.driver.exceptions import DatabaseError
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from footfall.buffer.batches import Batches
from footfall.install import Install
from footfall.load import past
from footfall.load.inserts import Inserts
from footfall.store.client import OUT_OF_MEMORY

EARLIER = int(time.time()) - 5 * 86400


def steps(install, site):
    sql = "SELECT path, step FROM footfall.hits WHERE site = %s ORDER BY time"
    return install.clickhouse.query(sql, [site.id]).result_rows


def view(path, seconds=0, **fields):
    return {"url": f"https://example.com{path}", "time": EARLIER + seconds, "visitor": "a", **fields}


def test_hits_are_stored_when_it_returns_and_the_rest_are_counted_by_reason(install, site, admit):
    hits = admit(
        site,
        view("/a", id="1"),
        view("/a", id="1"),
        view("/b", 5, user_agent="Googlebot/2.1"),
        view("/", 6, type="call", name="ping", user_agent="curl/8.5.0"),
        view("/c", 9000, type="leave"),
    )
    outcomes = past.store(install, site.id, hits)
    assert outcomes == {"stored": 2, "duplicate": 1, "robot": 1, "visit_ended": 1}
    assert steps(install, site) == [("/a", 1), ("/", 0)]


def test_past_hits_do_not_end_live_visits(install, site, admit, feed):
    feed(site, {"url": "https://example.com/live", "time": time.time() - 60})
    past.load(install, site.id, [admit(site, view("/past"))])
    feed(site, {"url": "https://example.com/still"})
    assert steps(install, site) == [("/past", 1), ("/live", 1), ("/still", 2)]


def test_the_next_run_stores_what_an_interrupted_one_left_and_continues_its_visits(install, site, admit):
    Batches(install.redis, past.lane_of(site.id)).append(admit(site, view("/a")), {}, EARLIER, 1 << 20)
    assert past.load(install, site.id, [admit(site, view("/b", 60))]) == {"stored": 1}
    assert steps(install, site) == [("/a", 1), ("/b", 2)]


def test_hours_of_hits_that_are_stored_already_do_not_end_the_open_visits(install, site, admit):
    hits = admit(site, view("/a", id="1"), view("/b", 20_000, id="2"), view("/c", 20_060, id="3"))
    past.load(install, site.id, [hits[:2]])
    assert past.load(install, site.id, [[hit] for hit in hits]) == {"stored": 1, "duplicate": 2}
    assert steps(install, site) == [("/a", 1), ("/b", 1), ("/c", 2)]


def test_a_finished_run_leaves_nothing_in_redis_for_good(install, site, admit):
    past.load(install, site.id, [admit(site, view("/a"))])
    keys = install.redis.keys(f"*past:{site.id}*")
    assert keys
    assert all(install.redis.ttl(key) > 0 for key in keys)
    assert not Batches(install.redis, past.lane_of(site.id)).has_entries()


def test_runs_into_one_site_take_turns(install, site, admit):
    def run(visitor):
        batches = [admit(site, view(f"/{n}", n, visitor=visitor)) for n in range(3)]
        return past.load(install, site.id, batches)

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, "ab")) == [{"stored": 3}, {"stored": 3}]


def test_a_loader_that_cannot_store_says_why(install, site, admit, tmp_path):
    away = Install(replace(install.settings, redis_url=f"unix://{tmp_path}/none"))
    with pytest.raises(OSError, match=r"Not all hits were stored.*No such file"):
        past.store(away, site.id, admit(site, view("/a")) * 5000)


def batched(times, size):
    batches = past.in_batches((SimpleNamespace(time=time) for time in times), size)
    return [[hit.time for hit in batch] for batch in batches]


@given(st.lists(st.integers(0, 100 * 86400) | st.integers(0, 900), max_size=120), st.integers(2, 60))
def test_batches_hold_every_hit_and_are_bounded_whatever_the_order(times, size):
    batches = batched(times, size)
    assert sorted(time for batch in batches for time in batch) == sorted(times)
    assert all(0 < len(batch) <= size for batch in batches)
    assert all(len({time // 86400 for time in batch}) <= past.BATCH_DAYS + 1 for batch in batches)


@given(st.lists(st.integers(0, past.LATE_SECONDS), min_size=100, max_size=200))
def test_no_late_hit_falls_into_a_batch_after_one_that_followed_it(delays):
    batches = batched([60 * n - delay for n, delay in enumerate(delays)], 30)
    loaded = [time for batch in batches for time in sorted(batch)]
    assert loaded == sorted(loaded)


def test_an_import_waits_while_merges_have_the_memory(install, site, admit, monkeypatch):
    def short_at_first(work):
        failures = iter([True])

        def run(*arguments):
            if next(failures, False):
                raise DatabaseError("(total) memory limit exceeded", code=OUT_OF_MEMORY)
            return work(*arguments)

        return run

    monkeypatch.setattr(past, "_sift", short_at_first(past._sift))
    monkeypatch.setattr(Inserts, "add_refusals", short_at_first(Inserts.add_refusals))
    assert past.load(install, site.id, [admit(site, view("/a"), view("/b", 1))]) == {"stored": 2}
    assert steps(install, site) == [("/a", 1), ("/b", 2)]
