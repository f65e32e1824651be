"""Hits a second, acknowledged and stored, beside an empty Starlette route under the same load."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx
import psutil

from footfall.buffer.status import status
from footfall.install import Install
from footfall.sites import Site
from tests.serving import CHROME, Server, eventually, free_port

from . import load

REQUESTS = 200_000

# Nobody is idle for half an hour, so a visitor's next visit must come from another source.
_WRONG_VISITS = """
SELECT sum(length(visits)), countIf(has(numbered, false) OR hasAny(sources, [('', '')]) OR repeats) FROM (
    SELECT arraySort(groupArray((visit, source, utm_campaign))) AS visits, groupArray(whole) AS numbered,
        arrayMap(each -> (each.2, each.3), visits) AS all_sources, arrayPopFront(all_sources) AS sources,
        arrayCompact(all_sources) != all_sources AS repeats
    FROM (
        SELECT visitor, visit, source, utm_campaign,
            arraySort(groupArrayIf(action, action > 0)) = range(1, max(action) + 1) AS whole
        FROM footfall.hits WHERE site = %s AND visit != 0 GROUP BY ALL
    ) GROUP BY visitor
)"""


def measure(folder: Path, seconds: int) -> Iterator[tuple[str, str]]:
    with Server(folder) as server, closing(Install(server.settings)) as install:
        site = install.save_site(Site(name="Load", hosts=("example.com",), public_counters=True))
        sent = load.traffic(site.id, REQUESTS)
        posts = load.save(load.posts(sent), folder / "posts")

        before = _ceiling(posts)  # and after, since a shared machine's speed drifts
        probe = _Probe(server, install)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(load.wrk, server.url, posts, seconds)
            delays, backlogs = [], []
            while not time.sleep(3) and not running.done():
                delays.append(probe.delay())
                backlogs.append(status(install.redis).backlog_hits)
        result = running.result()
        _drained(install)
        after = _ceiling(posts)
        yield "empty Starlette route, before and after", f"{before.rate:,.0f}/s, {after.rate:,.0f}/s"
        count = "SELECT count() FROM footfall.hits WHERE site = %s"
        stored = int(install.clickhouse.command(count, [site.id]))
        yield f"POST /hit for {seconds} s", f"{result.rate:,.0f}/s, p99 {result.p99_ms:.0f} ms"
        yield "  of the empty route", f"{2 * result.rate / (before.rate + after.rate):.2f}"
        now = status(install.redis)
        acknowledged, dropped = now.accepted - len(delays), sum(now.refused.values())
        yield (
            "  acknowledged, stored, and dropped with a reason",
            f"{acknowledged:,.0f}, {stored:,}, {dropped:,.0f} {now.refused or ''}",
        )
        visits, wrong = install.clickhouse.query(_WRONG_VISITS, [site.id]).first_row
        yield "  visits, and visitors with a split or misnumbered one", f"{visits:,}, {wrong:,}"
        on_disk = int(install.clickhouse.command("SELECT sum(bytes_on_disk) FROM system.parts WHERE active"))
        yield "  bytes a hit, with summaries and two days of ids and visits", f"{on_disk / stored:.1f}"
        yield "  largest backlog", f"{max(backlogs):,.0f} hits"
        yield (
            "  from hit to report: median, worst",
            f"{median(delays):.1f} s, {max(delays):.1f} s",
        )

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(load.wrk, server.url, posts, 15, 700)
            reports = []
            while not running.done():
                reports.append(probe.report(site.id))
        yield "top pages, asked without a pause under full load", f"{median(reports):.2f} s"
        yield "  POST /hit meanwhile", f"{running.result().rate:,.0f}/s, p99 {running.result().p99_ms:.0f} ms"
        _drained(install)

        pixel = load.wrk(server.url, load.save(load.pixels(sent), folder / "pixels"), 15, 750)
        yield "GET /hit.gif", f"{pixel.rate:,.0f}/s, p99 {pixel.p99_ms:.0f} ms"
        _drained(install)

        loaders = server.children("loader")
        alone = _drain_rate(install, loaders, server.url, posts, 800)
        yield "a backlog drains at", f"{alone:,.0f} hits/s"
        with Server(folder, command="load") as second:
            both = _drain_rate(install, loaders + second.children("loader"), server.url, posts, 850)
        yield "  with a second loader", f"{both:,.0f} hits/s, {both / alone:.2f} times as fast"


def _ceiling(requests: Path) -> load.Result:
    port = str(free_port())
    options = ["--port", port, "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    command = [sys.executable, "-m", "uvicorn", "benchmarks.empty:app", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as empty:
        try:
            next(line for line in empty.stderr if b"Uvicorn running" in line)
            return load.wrk(f"http://127.0.0.1:{port}", requests, 30)
        finally:
            empty.terminate()


def _drain_rate(
    install: Install, loaders: list[psutil.Process], url: str, requests: Path, round: int
) -> float:
    time.sleep(3)  # until they are idle
    for loader in loaders:
        loader.suspend()
    try:
        load.wrk(url, requests, 45, round)
        waiting, began = status(install.redis).backlog_hits, time.perf_counter()
    finally:
        for loader in loaders:
            loader.resume()
    _drained(install)
    return waiting / (time.perf_counter() - began)


def _drained(install: Install) -> None:
    eventually(lambda: status(install.redis).backlog_bytes == 0, 300)


class _Probe:
    """A second site, whose single hits are timed until the API counts them."""

    def __init__(self, server: Server, install: Install) -> None:
        self._id = install.save_site(Site(name="Probe", hosts=("example.com",))).id
        headers = {"user-agent": CHROME, "authorization": f"Bearer {server.run('token', 'create').strip()}"}
        self._http = httpx.Client(base_url=server.url, headers=headers, timeout=60)
        self._sent = 0

    def delay(self) -> float:
        began = time.perf_counter()
        self._http.post("/hit", json={"site": self._id, "url": "https://example.com/"}).raise_for_status()
        self._sent += 1
        url = f"/api/v1/sites/{self._id}/report?metrics=pageviews"
        while self._http.get(url).json()["totals"]["pageviews"] < self._sent:
            time.sleep(0.2)
        return time.perf_counter() - began

    def report(self, site_id: str) -> float:
        url = f"/api/v1/sites/{site_id}/report?by=path&metrics=pageviews,visitors&limit=10"
        return self._http.get(url).raise_for_status().elapsed.total_seconds()
