"""Each hit once, wherever the loader is stopped."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from clickhouse_connect.driver.exceptions import DatabaseError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from footfall.buffer.batches import Batches
from footfall.buffer.lane import Entry, encode
from footfall.hit import Reason, Refusal
from footfall.install import Install
from footfall.load import inserts
from footfall.load.loader import Loader
from footfall.load.refusals import MAX_DETAILS
from footfall.sites import Site
from footfall.store.client import OUT_OF_MEMORY
from tests.load.mishaps import frozen
from tests.serving import eventually

NOW = int(time.time())
DAY = 86400
ROOM = 1 << 30


class Stopped(Exception):
    pass


# A batch of past hits makes three inserts, and the live one then makes four.
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("number", range(1, 8))
def test_a_loader_stopped_around_any_insert_leaves_each_hit_once(
    install, lane, append, select, summarized, trails, monkeypatch, number, when
):
    append("/old", time=NOW - 3 * DAY)
    append("/1", "/2")
    insert, calls = inserts.insert, count(1)

    def stopping(*arguments):
        call = next(calls)
        if call != number or when == "after":
            insert(*arguments)
        if call == number:
            raise Stopped

    monkeypatch.setattr(inserts, "insert", stopping)
    with pytest.raises(Stopped):
        Loader(install, lane).drain()
    append("/3")
    Loader(install, lane).drain()

    assert select("path, step") == [("/1", 1), ("/2", 2), ("/3", 3), ("/old", 1)]
    assert select("reason, sum(hits)", "refusals", "GROUP BY reason") == [("malformed", 3)]
    assert summarized() == (4, 2)
    assert trails() == [["/1", "/2", "/3"], ["/old"]]
    assert not Batches(install.redis, lane).has_entries()


@pytest.mark.parametrize(
    "lost",
    [
        ["hits"],
        ["summaries"],
        ["visit_history"],
        ["hits", "summaries"],
        ["hits", "visit_history"],
        ["hits", "summaries", "visit_history"],
        ["hits WHERE path = '/before'"],
        ["summaries WHERE toDayOfMonth(day) = 1"],
        ["hits WHERE path = '/after'", "summaries WHERE toDayOfMonth(day) > 1"],
    ],
)
def test_whichever_parts_a_killed_server_lost_are_stored_again_and_no_others(
    install, site, lane, admit, select, trails, monkeypatch, lost
):
    """The server keeps the tokens of the lost parts. The visit spans two days and two months."""
    midnight = (datetime.now(UTC) + timedelta(32)).replace(day=1, hour=0, minute=0, second=0).timestamp()
    hits = admit(
        replace(site, timezone="UTC"),
        *({"url": f"https://example.com/{each}", "visitor": "v"} for each in ("before", "after")),
    )
    hits[0].time, hits[1].time = int(midnight) - 5, int(midnight) + 5
    doomed = Loader(install, lane)
    doomed.batches.append(hits, {}, 0, ROOM)
    monkeypatch.setattr(doomed.batches, "release", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        doomed.drain()
    figures = "dimension, value, day, sum(pageviews), sum(views), sum(entries), sum(entry_seconds)"
    whole = select("path, step"), select(figures, "summaries", "GROUP BY ALL ORDER BY ALL")
    assert whole[0] == [("/after", 2), ("/before", 1)]

    stream = f"{doomed.batches.state().epoch}:0"
    for table, _, condition in (each.partition(" WHERE ") for each in lost):
        stamped = {"hits": "stream", "summaries": "value", "visit_history": "source"}[table]
        ours = f"(site = '{site.id}' OR {stamped} = '{stream}')"
        install.clickhouse.command(f"DELETE FROM footfall.{table} WHERE {ours} AND {condition or 1}")
    Loader(install, lane).drain()
    assert (select("path, step"), select(figures, "summaries", "GROUP BY ALL ORDER BY ALL")) == whole
    assert trails() == [["/after", "/before"]]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["stored", "refused", "stored, but refused"]), max_size=8))
def test_an_insert_that_fails_for_its_size_is_split_and_stored_once(install, admit, lane, outcomes):
    site = install.save_site(Site(name="Example", hosts=("example.com",)))
    times = [NOW - days * DAY for days in (90, 3, 2) for _ in range(100)]
    Batches(install.redis, lane).append(
        admit(site, *({"time": each, "visitor": "v"} for each in times)), {}, 0, ROOM
    )
    insert, outcomes = inserts.insert, iter(outcomes)

    def short_of_memory(client, table, *arguments):
        outcome = next(outcomes, "stored") if "hits" in table or "summary" in table else "stored"
        if outcome != "refused":
            insert(client, table, *arguments)
        if outcome != "stored":
            raise DatabaseError("Memory limit exceeded", code=OUT_OF_MEMORY)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inserts, "insert", short_of_memory)
        Loader(install, lane).drain()
    found = install.clickhouse.query(
        """SELECT count(), uniqExact(visit, step), (
            SELECT (sum(pageviews), sum(entries)) FROM footfall.summaries
            WHERE site = %(id)s AND dimension = ''
        ), (SELECT (sum(length(paths)), count()) FROM footfall.visit_history FINAL WHERE site = %(id)s)
        FROM footfall.hits WHERE site = %(id)s""",
        {"id": site.id},
    )
    assert found.first_row == (200, 200, (300, 3), (300, 3))


@pytest.mark.parametrize(("table", "least"), [("summaries", 70_000), ("visit_history", 15_000)])
def test_the_largest_insert_makes_one_part_through_each_view(install, site, lane, admit, table, least):
    names = [f"{number:0100}" for number in range(inserts.MOST_SLICE_HITS)]
    fields = [{"url": f"https://example.com/{n}/?hmsr={n}&hmkw={n}", "title": n, "visitor": n} for n in names]
    install.clickhouse.command(f"SYSTEM STOP MERGES footfall.{table}")
    try:
        Batches(install.redis, lane).append(admit(site, *fields), {}, 0, ROOM)
        Loader(install, lane).drain()
        sql = f"SELECT uniqExact(_part), count() FROM footfall.{table} WHERE site = %s"
        parts, rows = install.clickhouse.query(sql, [site.id]).first_row
    finally:
        install.clickhouse.command(f"SYSTEM START MERGES footfall.{table}")
    assert (parts, rows > least) == (1, True)


@pytest.mark.parametrize("step", ["add_hits", "add_refusals"])
def test_a_loader_that_wakes_with_an_old_batch_changes_nothing(
    install, lane, append, select, summarized, step
):
    sleeper, other = Loader(install, lane), Loader(install, lane)
    append("/1", id=None)
    with frozen(sleeper, before=step):
        for path in ("/2", "/3"):
            append(path)
            other.drain()
        append("/4")
    sleeper.drain()
    assert select("path, step") == [("/1", 1), ("/2", 2), ("/3", 3), ("/4", 4)]
    assert (summarized(), select("sum(hits)", "refusals")) == ((4, 1), [(4,)])


def test_two_loaders_at_once_store_each_hit_once(install, lane, append, select, summarized):
    loaders = [Loader(install, lane), Loader(install, lane)]
    with ThreadPoolExecutor(2) as threads:
        for n in range(1, 13):
            append(f"/{n}", id=None)
            list(threads.map(Loader.drain, loaders))
    assert select("step") == [(n,) for n in range(1, 13)]
    assert summarized() == (12, 1)


def test_running_loaders_each_take_their_own_visitors(install, site, lane, admit, select):
    loaders = [Loader(install, lane, shares=True), Loader(install, lane, shares=True)]
    for loader in loaders:
        loader.load_round()
    shares = []
    for _ in range(2):
        loaders[0].batches.append(admit(site, *({"visitor": n} for n in range(200))), {}, NOW, ROOM)
        shares.append(
            [{hit.visitor for batch in each.load_round() for hit in batch.hits} for each in loaders]
        )
    first, second = shares[0]
    assert (shares[1], first & second, len(first | second)) == (shares[0], set(), 200)
    assert min(len(first), len(second)) > 70
    assert select("step, count()", rest="GROUP BY step ORDER BY step") == [(1, 200), (2, 200)]


def test_past_hits_share_no_batch_with_live_ones_and_never_make_them_wait(
    install, site, lane, admit, summarized
):
    ages = (0, *range(800, 4449))  # too old to be kept as visits, whose days would slow the other tests
    orders = [{"type": "order", "visitor": "shop", "time": NOW - days * DAY} for days in ages]
    loader = Loader(install, lane)
    loader.batches.append(admit(site, *orders, {"visitor": "reader"}), {}, NOW, ROOM)
    past, live = loader.load_round()
    assert (past.full, max(hit.time for hit in past.hits) < NOW - 3000 * DAY) == (True, True)
    assert [hit.time >= NOW for hit in live.hits] == [True, True]
    loader.drain()
    assert summarized() == (1, 3651)


def test_a_past_hit_does_not_overtake_the_backlog_in_which_its_visit_began(
    install, site, lane, admit, select
):
    began, baidu = NOW - 3000, "https://www.baidu.com/"
    [first] = admit(site, {"visitor": "v", "time": began, "referrer": baidu})
    stream = lane.stream("live", first.shard_key % lane.shards)
    install.redis.xadd(stream, {"entry": encode(Entry(began, [first]))}, f"{began}000-0")
    loader = Loader(install, lane)
    loader.batches.append(admit(site, {"visitor": "v", "time": began + 300}), {}, NOW, ROOM)
    loader.drain()
    assert select("source, step") == [("Baidu", 1), ("Baidu", 2)]


def test_past_hits_leave_half_of_the_buffer_to_live_ones(install, site, lane, admit):
    batches, old = Batches(install.redis, lane), admit(site, {"time": NOW - DAY}) * 10
    taken = sum(batches.append(old, {}, NOW, 20_000) for _ in range(20))
    assert (2 <= taken <= 6, batches.append(admit(site, {}), {}, NOW, 20_000)) == (True, True)
    Loader(install, lane).drain()
    assert batches.append(old, {}, NOW, 20_000)


def test_an_unloadable_entry_is_set_aside_and_the_rest_load(install, lane, append, select):
    install.redis.xadd(lane.stream("live", 1), {"entry": b"\xc1 not an entry"})
    append("/after")
    Loader(install, lane).drain()
    assert select("path") == [("/after",)]
    assert [fields for _, fields in install.redis.xrange(lane.aside)] == [{b"entry": b"\xc1 not an entry"}]


def test_a_redis_at_its_memory_limit_is_still_drained(install, lane, append, select):
    append("/1")
    [limit] = install.redis.config_get("maxmemory").values()
    install.redis.config_set("maxmemory", 1)
    try:
        Loader(install, lane).drain()
    finally:
        install.redis.config_set("maxmemory", limit)
    assert (select("path"), Batches(install.redis, lane).has_entries()) == ([("/1",)], False)


def test_an_emptied_lane_starts_afresh_and_its_visits_go_on(install, lane, append, select):
    loader = Loader(install, lane)
    for path in ("/1", "/2"):
        append(path)
        loader.drain()
        install.redis.delete(lane.state, *lane.streams)
    assert select("path, step") == [("/1", 1), ("/2", 2)]


def test_no_visit_is_forgotten_for_want_of_memory(install, site, lane, admit, select):
    with closing(Install(replace(install.settings, visits_mb=1))) as small:
        loader = Loader(small, lane)
        for _ in range(2):
            for batch in range(4):
                hits = admit(site, *({"visitor": f"{batch}-{n}"} for n in range(3000)))
                loader.batches.append(hits, {}, NOW, ROOM)
                loader.drain()
        assert 0 < sum(len(each.visits) for each in loader._visits._generations) < 6000
    assert select("step, count()", rest="GROUP BY step ORDER BY step") == [(1, 12_000), (2, 12_000)]


def test_endless_wrong_hosts_are_all_counted_in_few_rows(install, site, lane, select):
    loader = Loader(install, lane)
    for batch in range(4):
        hosts = ["copy.example", *(f"{batch}-{n}.example" for n in range(49))]
        refused = {Refusal(site.id, NOW // DAY, Reason.WRONG_HOST, host): 1 for host in hosts}
        loader.batches.append([], refused, NOW, ROOM)
        loader.drain()
    counted = select("uniqExact(detail), sum(hits), sumIf(hits, detail = 'copy.example')", "refusals")
    assert counted == [(MAX_DETAILS + 1, 200, 4)]


def test_a_deleted_sites_hits_are_gone_and_stay_gone(install, site, lane, append, select):
    append("/1")
    Loader(install, lane).drain()
    append("/2")
    install.delete_site(site.id)
    Loader(install, lane).drain()
    assert [select("count()", table) for table in ("hits", "visit_history", "summaries", "refusals")] == [
        [(0,)]
    ] * 4


def test_a_hit_of_31_days_ago_goes_and_one_of_29_stays(site, feed, select):
    feed(site, *({"url": f"https://example.com/{days}", "time": NOW - days * DAY} for days in (29, 31)))
    assert eventually(lambda: select("path") == [("/29",)], 90)


def test_hits_that_are_only_summarized_can_have_every_column(install):
    def columns(table):
        return {tuple(row[:4]) for row in install.clickhouse.query(f"DESCRIBE {table}").result_rows}

    assert columns("footfall.hits") < columns("footfall_private.summary_input")
