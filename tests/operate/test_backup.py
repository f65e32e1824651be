"""Backing up a running install, and restoring it elsewhere."""

import io
import itertools
import json
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from shutil import copyfileobj
from threading import Event

import httpx
import pytest
from msgspec.structs import replace
from urllib3.exceptions import ProtocolError

from footfall.accounts import tokens, users
from footfall.app import prepare
from footfall.buffer import cdn
from footfall.buffer.batches import PAUSE
from footfall.buffer.lane import LIVE
from footfall.buffer.status import status
from footfall.counters import starting
from footfall.install import Install
from footfall.load import past
from footfall.load.loader import Loader
from footfall.operate import archive, aside, tables
from footfall.operate.backup import back_up, restore
from footfall.reports import report
from footfall.sites import Site
from tests.operate.acting import append, environment, footfall, paths, rows, views
from tests.serving import CHROME, FOOTFALL, Server, eventually

DAY = 86400
HITS = "SELECT *, opens FROM footfall.hits ORDER BY site, time, path, visitor"
VISITS = "SELECT * FROM footfall.visits ORDER BY site, start, visitor"
SUMMARIES = """
    SELECT site, dimension, value, day, sum(pageviews), sum(entries), uniqCombined64Merge(visitors)
    FROM footfall.summaries GROUP BY ALL ORDER BY ALL"""


@pytest.fixture(scope="module")
def source(settings, server):
    with closing(Install(server.settings)) as install:
        yield install


@pytest.fixture(scope="module")
def shop(server, source, admit):
    """A site with a little of everything, among it a day that only the summaries remember."""
    site = source.save_site(Site(name="Shop", hosts=("example.com",), public_counters=True))
    users.add(source, "ada", "a long enough password", admin=True)
    source.save_cdn(False, 2)
    starting.save(source, site.id, starting.StartingValues(1000, 100, {"/": 7}))
    old = [views("/old", visitor=f"v{n}", time=time.time() - (90 if n < 3 else 2) * DAY)[0] for n in range(5)]
    past.store(source, site.id, admit(site, *old))
    source.clickhouse.command("ALTER TABLE footfall.hits DELETE WHERE time < now() - INTERVAL 31 DAY")
    source.redis.xadd(LIVE.stream("live", 0), {"entry": b"unreadable"})
    hit = views("/首页", site=site.id, visitor="reader", id="first", props={"a": "b"})
    httpx.post(f"{server.url}/hit", json=hit, headers={"user-agent": CHROME}).raise_for_status()
    eventually(lambda: not any(map(source.redis.xlen, LIVE.streams)))
    return site


@pytest.fixture(scope="module")
def saved(source, shop):
    back_up(source, file := io.BytesIO())
    return file.getvalue()


def restore_bytes(install, content, **options):
    return restore(install, io.BytesIO(content), partial(prepare, install), **options)


def with_manifest(content, **changes):
    changed = io.BytesIO()
    with archive.zipfile.ZipFile(io.BytesIO(content)) as old, archive.zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, json.dumps(json.loads(member) | changes) if "manifest" in name else member)
    return changed.getvalue()


def test_everything_moves_to_other_servers_that_are_already_serving(server, source, shop, empty, tmp_path):
    token = server.run("token", "create").strip()
    server.run("backup", str(file := tmp_path / "nightly.zip"))
    assert (stat.S_IMODE(file.stat().st_mode), list(tmp_path.iterdir())) == (0o600, [file])
    urls = {"redis_url": empty.settings.redis_url, "clickhouse_url": empty.settings.clickhouse_url}
    with Server(tmp_path / "new", **urls) as new:
        assert "Sites: 1" in footfall(new.wanted, "restore", "-", stdin=file.read_bytes())
        for sql in (
            HITS,
            VISITS,
            SUMMARIES,
            f"SELECT * FROM {tables.RECORDS} FINAL ORDER BY kind, id",
            "SELECT * FROM footfall_private.receipts",
            "SELECT * FROM footfall_private.open_visits ORDER BY ALL",
            "SELECT * FROM footfall_private.starting_values",
        ):
            assert rows(empty, sql) == rows(source, sql) != []
        assert list(aside.entries(empty.redis)) == list(aside.entries(source.redis)) != []
        assert tokens.find(empty, token)
        assert 0 < empty.redis.ttl(past.lane_of(shop.id).state) <= past.KEPT_SECONDS

        # The visit goes on, a hit that is sent again counts once, and the counters know the expired day.
        hits = [*views("/首页", id="first"), *views("/next")]
        hits = [hit | {"site": shop.id, "visitor": "reader"} for hit in hits]
        assert httpx.post(f"{new.url}/hit", json=hits, headers={"user-agent": CHROME}).status_code == 204
        steps = "SELECT path, step FROM footfall.hits WHERE path != '/old' ORDER BY step"
        assert eventually(lambda: rows(empty, steps)[1:]) == [("/next", 2)]
        counted = partial(empty.redis.hget, f"{{footfall}}:counts:{shop.id}", "pageviews")
        eventually(lambda: counted() == b"1007")


def test_a_restore_that_is_cut_short_anywhere_can_run_again(saved, source, empty):
    class Killed(BaseException):
        pass

    def die_at(step, steps, *_):
        if next(steps) == step:
            raise Killed

    for step in itertools.count():
        try:
            restore_bytes(empty, saved, progress=partial(die_at, step, itertools.count()))
            break
        except Killed:
            assert not empty.sites.all()
    assert step >= 6
    assert (rows(empty, HITS), rows(empty, SUMMARIES)) == (rows(source, HITS), rows(source, SUMMARIES))
    assert not empty.clickhouse.command(f"EXISTS {tables.STAGING}")


def test_hits_that_arrive_during_a_restore_are_to_be_sent_again(saved, shop, empty, tmp_path):
    urls = {"redis_url": empty.settings.redis_url, "clickhouse_url": empty.settings.clickhouse_url}
    with Server(tmp_path, **urls) as new:

        def answer():
            return httpx.post(f"{new.url}/hit", json=views("/", site=shop.id)).status_code

        before, during = answer(), set()
        restore_bytes(empty, saved, progress=lambda *_: during.add(time.sleep(0.2) or answer()))
        assert (before, during, answer()) == (404, {503}, 204)


def test_an_install_that_holds_anything_is_refused_and_left_alone(saved, empty, site, admit):
    append(empty, admit(site, *views("/waiting")))
    with pytest.raises(ValueError, match="not empty: it has sites"):
        restore_bytes(empty, saved)
    empty.clickhouse.command(f"TRUNCATE TABLE {tables.RECORDS}")  # ClickHouse was lost, and Redis was not
    with pytest.raises(ValueError, match="sites in its Redis"):
        restore_bytes(empty, saved)
    Loader(empty).drain()
    with pytest.raises(ValueError, match="it has hits"):
        restore_bytes(empty, saved)
    assert paths(empty) == ["/waiting"]


def test_a_site_that_was_deleted_comes_back(saved, shop, empty):
    empty.save_site(shop)
    empty.delete_site(shop.id)
    restore_bytes(empty, saved)
    assert empty.site(shop.id) == shop


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (partial(with_manifest, format=archive.FORMAT + 1, tables="reshaped"), "newer Footfall"),
        (partial(with_manifest, migrations=["9999_later.sql"]), r"newer Footfall \(9999"),
        (partial(with_manifest, retention_days=365), "FOOTFALL_RETENTION_DAYS=365"),
        (partial(with_manifest, visit_retention_days=999), "FOOTFALL_VISIT_RETENTION_DAYS=999"),
        (partial(with_manifest, tables={"footfall.mine": []}), "created first: footfall.mine"),
        (lambda content: content[: len(content) // 2], "not a whole Footfall backup"),
        (lambda content: b"", "not a whole Footfall backup"),
        *(
            (partial(lambda name, content: _flipped(content, name), name), "not a whole Footfall backup")
            for name in (b"footfall.hits/", b"footfall_private.records/", b"live/aside")
        ),
    ],
)
def test_a_backup_that_is_newer_or_damaged_is_refused_with_the_reason(saved, empty, spoil, said):
    with pytest.raises(ValueError, match=said):
        restore_bytes(empty, spoil(saved))
    assert not empty.sites.all()


def _flipped(content, member):
    at = content.index(member) + len(member) + 45  # past the rest of its header
    return content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]


def test_a_table_that_is_added_later_is_carried_too(source, shop, empty):
    for install in (source, empty):
        install.clickhouse.command("CREATE TABLE footfall.`later on` (n Int8) ENGINE = MergeTree ORDER BY n")
    try:
        source.clickhouse.command("INSERT INTO footfall.`later on` SELECT 7")
        back_up(source, file := io.BytesIO())
        restore_bytes(empty, file.getvalue())
        assert rows(empty, "SELECT n FROM footfall.`later on`") == [(7,)]
    finally:
        for install in (source, empty):
            install.clickhouse.command("DROP TABLE footfall.`later on` SYNC")


def test_under_load_each_hit_acknowledged_before_it_is_in_the_backup_once(server, source, shop, empty):
    site = source.save_site(Site(name="Busy", hosts=("example.com",)))
    acknowledged, done = [], Event()

    def send():
        with httpx.Client(headers={"user-agent": CHROME}) as http:
            for number in range(100_000):
                if done.wait(0.002):
                    return
                hit = views(f"/{number}", site=site.id, visitor=f"v{number % 50}")
                assert http.post(f"{server.url}/hit", json=hit).status_code == 204
                acknowledged.append(f"/{number}")

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(send)
        try:
            eventually(lambda: "/1" in paths(source) and status(source.redis).backlog_hits > 5)
            before = list(acknowledged)
            # Slow enough that the loader would store a batch between any two tables.
            back_up(source, file := io.BytesIO(), lambda table, number, _: time.sleep(0.6 * (number == 1)))
            assert len(acknowledged) > len(before) + 20
        finally:
            done.set()
        sending.result()

    restore_bytes(empty, file.getvalue())
    Loader(empty).drain()
    restored = [path for (path,) in rows(empty, "SELECT path FROM footfall.hits WHERE site = %s", site.id)]
    assert set(before) <= set(restored) <= set(acknowledged)
    summed = report(empty, site, [("from", time.strftime("%F", time.gmtime(time.time() - DAY)))])["totals"]
    assert (summed["pageviews"], summed["visits"]) == (len(set(restored)), min(len(restored), 50))
    assert len(restored) == len(set(restored))
    eventually(lambda: set(acknowledged) <= set(paths(source)))


def test_loading_resumes_by_itself_when_a_backup_is_killed(server, source, shop, admit):
    # More than a pipe holds, so that the backup sticks in mid-write.
    source.clickhouse.command(
        "INSERT INTO footfall.refusals SELECT 'x', today(), '', randomString(50), 1 FROM numbers(9999)"
    )
    command, env = [*FOOTFALL, "backup", "-"], environment(server.wanted)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as stuck:
        try:
            assert stuck.stdout.read(2) == b"PK"
            append(source, admit(shop, *views("/meanwhile")))
            time.sleep(1.5)
            assert "/meanwhile" not in paths(source)
        finally:
            stuck.kill()
    assert source.redis.exists(PAUSE)
    eventually(lambda: "/meanwhile" in paths(source))


def test_a_backup_whose_pause_was_lost_fails_and_cannot_be_restored(source, shop, empty):
    with pytest.raises(ValueError, match="Loading resumed"):
        back_up(source, file := io.BytesIO(), lambda *_: source.redis.delete(PAUSE))
    with pytest.raises(ValueError, match="not a whole"):
        restore_bytes(empty, file.getvalue())


def test_a_failed_backup_leaves_the_earlier_file(empty, tmp_path):
    (file := tmp_path / "nightly.zip").write_bytes(b"yesterday")
    empty.clickhouse.command("INSERT INTO footfall_private.migrations SELECT '9999_later.sql'")
    try:
        assert "newer Footfall" in footfall(empty.settings, "backup", file, status=1)
    finally:
        empty.clickhouse.command("ALTER TABLE footfall_private.migrations DELETE WHERE name > '9'")
    assert ([*tmp_path.iterdir()], file.read_bytes()) == ([file], b"yesterday")


def test_a_backup_with_other_settings_does_not_shorten_the_retention(empty, tmp_path):
    footfall(replace(empty.settings, retention_days=1), "backup", tmp_path / "b")
    assert empty.retention_days == 30


def test_the_cdn_settings_are_restored_and_reach_collectors(empty, saved):
    restore_bytes(empty, saved)
    assert (empty.cdn().client_headers, empty.cdn().hops) == (False, 2)
    assert json.loads(empty.redis.get(cdn.KEY))["hops"] == 2


def test_a_partition_that_runs_out_of_memory_is_restored_once_in_smaller_blocks(
    source, shop, empty, monkeypatch
):
    back_up(source, file := io.BytesIO())
    raw_insert, sizes = empty.clickhouse.raw_insert, []

    def short_of_memory(table, columns=None, insert_block=None, settings=None, **options):
        raw_insert(table, columns, insert_block, settings, **options)
        if table == tables.STAGING:
            sizes.append(settings["min_insert_block_size_rows"])
            if len(sizes) % 2:  # after its rows have gone in
                empty.clickhouse.command(
                    "SELECT groupArray(number) FROM numbers(1e7) SETTINGS max_memory_usage = 1"
                )

    monkeypatch.setattr(empty.clickhouse, "raw_insert", short_of_memory)
    restore_bytes(empty, file.getvalue())
    assert any(again == first // 2 for first, again in zip(sizes[::2], sizes[1::2], strict=True))
    for sql in (HITS, VISITS, SUMMARIES):
        assert rows(empty, sql) == rows(source, sql) != []


def test_a_partition_that_breaks_off_is_saved_again_in_smaller_blocks(source, shop, empty, monkeypatch):
    def breaking_once(rows, member, size):
        if next(calls) == 0:
            member.write(rows.read(100))
            raise ProtocolError("Connection broken")
        copyfileobj(rows, member, size)

    calls = itertools.count()
    monkeypatch.setattr(tables, "copyfileobj", breaking_once)
    back_up(source, file := io.BytesIO())
    restore_bytes(empty, file.getvalue())
    assert rows(empty, HITS) == rows(source, HITS) != []
