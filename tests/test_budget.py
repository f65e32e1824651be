"""The memory budget: where it comes from, when it is refused, and that a small one is kept."""

import subprocess
import time
from contextlib import closing
from itertools import islice

import httpx
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.budget import LEAST_MB, MB, PROGRAMS_MB, budget, machine_memory
from footfall.install import Install
from footfall.settings import Settings
from tests.memory import Peak, novel_requests, post, send_long_visit
from tests.reports.test_docs import assert_current, table
from tests.serving import CHROME, Server, eventually

SHARES = {
    "engine": ("The embedded ClickHouse", "Queries wait or are refused; merges wait", ""),
    "query": ("…one report, or all analysts", "It works through the disk, or says so", "QUERY_MEMORY_MB"),
    "insert": ("…one insert", "It is split", ""),
    "redis": ("The embedded Redis", "Hits get 503", ""),
    "buffer": ("…the waiting hits", "Hits get 503", "BUFFER_MB"),
    "batch": ("A loader's batch", "The next one follows at once", ""),
    "visits": ("Its cache of open visits", "They are read from ClickHouse", "VISITS_MB"),
    "requests": ("A worker's unfinished requests", "The oldest is closed; back ends' batches take turns", ""),
}


def test_the_documented_shares_are_the_real_ones():
    budgets = [budget(Settings(memory_mb=megabytes)) for megabytes in (LEAST_MB, 1024, 2048, 16384)]
    rows = [
        (
            name,
            *(f"{getattr(each, share) // MB:,}" for each in budgets),
            then,
            setting and f"`FOOTFALL_{setting}`",
        )
        for share, (name, then, setting) in SHARES.items()
    ]
    head = ("MB, with a budget of", "768", "1,024", "2,048", "16,384", "When it is used up", "Set by")
    assert_current("memory.md", {"shares": table(head, rows)})


@given(st.integers(LEAST_MB, 10**6))
def test_the_shares_that_can_fill_together_fit(megabytes):
    shares = budget(Settings(memory_mb=megabytes))
    assert shares.query + shares.insert < shares.engine
    assert shares.buffer + shares.counters < shares.redis
    assert PROGRAMS_MB * MB + shares.engine + shares.buffer + shares.visits <= shares.total


def test_settings_replace_their_shares_and_an_external_servers_memory_is_its_own():
    chosen = budget(Settings(memory_mb=1024, buffer_mb=300, visits_mb=1, query_memory_mb=64))
    assert (chosen.buffer, chosen.visits, chosen.query, chosen.redis > 300 * MB) == (
        300 * MB,
        MB,
        64 * MB,
        True,
    )
    external = budget(Settings(memory_mb=300, redis_url="redis://redis", clickhouse_url="http://clickhouse"))
    assert (external.buffer, external.query) == (1024 * MB, 2048 * MB)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 900 * MB}),
        ("0::/a.slice/b.service", {"a.slice/memory.max": 900 * MB, "a.slice/b.service/memory.max": "max"}),
        ("0::/b.service", {"b.service/memory.max": 1000 * MB, "b.service/memory.high": 900 * MB}),
        ("5:cpu:/docker/1\n4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": 900 * MB}),
    ],
)
def test_the_default_is_the_lowest_limit_of_the_container(tmp_path, groups, files):
    assert machine_memory(tmp_path) > 900 * MB
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{k}": v for k, v in files.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine_memory(tmp_path) == 900 * MB


@pytest.mark.parametrize(
    ("arguments", "megabytes", "least"),
    [(["serve"], 512, 768), (["site", "list"], 767, 768), (["serve", "--workers", "4"], 900, 960)],
)
def test_too_small_a_budget_is_refused_before_anything_starts(tmp_path, arguments, megabytes, least):
    server = Server(tmp_path, memory_mb=megabytes)
    done = subprocess.run(
        [*server.program, *arguments], env=server.env, capture_output=True, text=True, timeout=60
    )
    assert f"at least {least} MB of memory, but FOOTFALL_MEMORY_MB is {megabytes}" in done.stderr
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@pytest.fixture(scope="module")
def server(settings, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), memory_mb=1024) as server:
        yield server


@pytest.fixture
def summarized(server):
    """A site's page views, orders and visits. All processes must keep the budget, and none may die."""
    with closing(Install(server.settings)) as install, Peak(server) as peak:
        sql = """
            SELECT sum(pageviews), sum(orders), sum(entries) FROM footfall.summaries
            WHERE site = %s AND dimension = ''"""
        yield lambda site_id: install.clickhouse.query(sql, [site_id]).first_row
    assert 200 < peak.megabytes <= 1024, peak.parts
    assert "ended with status" not in server.output()


def test_at_rest_it_takes_400_mb_at_most(server):
    """The engine's library counts in full, though other tests' engines share it."""
    parent = psutil.Process(server.process.pid)
    sizes = [each.memory_full_info() for each in (parent, *parent.children(recursive=True))]
    engine = max(sizes, key=lambda size: size.rss)
    assert sum(size.rss if size is engine else size.pss for size in sizes) <= 400e6


def test_a_backlog_of_100_000_drains(server, summarized):
    site_id, [loader] = server.add_site(), server.children("loader")
    loader.suspend()
    try:
        for start in range(0, 100_000, 200):
            hits = [
                {"site": site_id, "url": f"https://example.com/{n % 999}", "visitor": n % 50_000}
                for n in range(start, start + 200)
            ]
            assert (
                httpx.post(f"{server.url}/hit", json=hits, headers={"user-agent": CHROME}).status_code == 204
            )
    finally:
        loader.resume()
    eventually(lambda: summarized(site_id) == (100_000, 0, 50_000), 120)


def test_a_visit_with_the_longest_fields_is_stored_as_several_that_can_be_merged(server, summarized):
    send_long_visit(server, site_id := server.add_site(), 10_000)
    eventually(lambda: summarized(site_id) == (10_000, 0, 13), 120)


def test_a_demo_and_a_backup_finish_beside_a_flood(server, summarized):
    site_id = server.add_site()
    with (
        subprocess.Popen([*server.program, "demo"], env=server.env) as demo,
        httpx.Client(base_url=server.url) as http,
    ):
        for hits, headers in islice(novel_requests(site_id), 100):
            post(http, hits, **headers)
    assert demo.returncode == 0
    eventually(lambda: summarized(site_id) == (20_000, 0, 20_000), 120)
    server.run("backup", str(server.folder / "backup"))


def test_ten_years_of_orders_in_one_batch_are_stored_and_a_live_hit_overtakes_them(server, summarized):
    shop, blog, token = server.add_site(), server.add_site(), server.run("token", "create").strip()
    order = {"type": "order", "url": "https://example.com/", "value": 1}
    orders = [order | {"time": time.time() - days * 86400, "visitor": days} for days in range(3650)]
    with httpx.Client(base_url=server.url) as http:
        post(http, orders, f"/api/v1/sites/{shop}/hits", authorization=f"Bearer {token}")
        post(http, {"site": blog, "url": "https://example.com/"}, **{"user-agent": CHROME})
    eventually(lambda: summarized(blog) == (1, 0, 1))
    assert summarized(shop)[1] < 3650
    eventually(lambda: summarized(shop) == (0, 3650, 3650), 240)  # 762 of the days each make a part


def test_a_backlog_of_orders_that_name_their_users_drains(server, summarized):
    site_id, [loader] = server.add_site(), server.children("loader")
    authorization = f"Bearer {server.run('token', 'create', '--scope', 'write').strip()}"

    def send(fields):
        with httpx.Client(base_url=server.url, timeout=60) as http:
            for start in range(0, 40_000, 10_000):
                hits = [
                    {"url": "https://example.com/", "user": n} | fields(n)
                    for n in range(start, start + 10_000)
                ]
                post(http, hits, f"/api/v1/sites/{site_id}/hits", authorization=authorization)

    send(lambda n: {"visitor": n, "user_agent": CHROME})
    eventually(lambda: summarized(site_id) == (40_000, 0, 40_000), 120)
    loader.suspend()
    try:
        send(lambda n: {"type": "order", "name": str(n)})
    finally:
        loader.resume()
    eventually(lambda: summarized(site_id) == (40_000, 40_000, 40_000), 120)
