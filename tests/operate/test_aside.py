"""Entries that could not be loaded."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import OutOfMemoryError

from footfall.buffer.lane import LIVE
from footfall.buffer.status import status
from footfall.load import past
from footfall.load.loader import Loader
from footfall.operate import aside
from tests.operate.acting import append, footfall, paths, rows, views


@pytest.fixture
def fail(empty, site, admit):
    """Has these hits set aside, by a loader with a fault that is mended afterwards."""

    def fail(*fields, lane=LIVE):
        hits, loader = admit(site, *fields), Loader(empty, lane)
        loader.batches.append(hits, {}, hits[0].time, 1 << 30)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("footfall.load.rows.identify", lambda _: 1 / 0)
            loader.drain()

    return fail


def test_entries_are_listed_replayed_and_dropped(empty, site, fail):
    fail(*views("/live"))
    fail(*views("/logged"), lane=past.lane_of(site.id))
    empty.redis.xadd(LIVE.stream("live", 0), {"entry": b"junk"})
    Loader(empty).drain()
    listed = [line.split("\t") for line in footfall(empty.settings, "aside", "list").splitlines()]
    one_hit = f"site {site.id}: 1 hit"
    assert [held for _, _, held in listed] == [one_hit, "4 bytes that this version cannot read", one_hit]

    said = footfall(empty.settings, "aside", "replay", status=1)
    assert "handed back to the loader: 2" in said
    assert "which stay: 1" in said
    Loader(empty).drain()
    assert paths(empty) == ["/live", "/logged"]

    assert "No entry" in footfall(empty.settings, "aside", "drop", "--yes", listed[0][0], status=1)
    footfall(empty.settings, "aside", "drop", "--yes", listed[1][0])
    assert not list(aside.entries(empty.redis))


def test_replays_that_race_move_each_entry_once(empty, fail):
    wanted = sorted(f"/{number}" for number in range(250))
    fail(*views(*wanted))
    with ThreadPoolExecutor(4) as threads:
        assert sum(moved for moved, _ in threads.map(aside.replay, [empty.redis] * 4)) == 250
    assert status(empty.redis).backlog_hits == 250
    Loader(empty).drain()
    assert paths(empty) == wanted


def test_a_full_redis_refuses_the_replay_and_keeps_the_entry(empty, fail):
    fail(*views("/kept"))
    limit = empty.redis.config_get("maxmemory")["maxmemory"]
    empty.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(OutOfMemoryError):
            aside.replay(empty.redis)
    finally:
        empty.redis.config_set("maxmemory", limit)
    assert aside.replay(empty.redis) == (1, 0)


def test_replaying_an_old_entry_does_not_end_open_visits(empty, site, admit, fail):
    fail(*views("/old", visitor="other", time=time.time() - 86400))
    loader = Loader(empty)
    for path in ("/1", "/2"):
        append(empty, admit(site, *views(path, visitor="reader")))
        loader.drain()
        aside.replay(empty.redis)
        loader.drain()
    assert rows(empty, "SELECT path, step FROM footfall.hits ORDER BY 1") == [
        ("/1", 1),
        ("/2", 2),
        ("/old", 1),
    ]
