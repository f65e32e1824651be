"""The 30-day overview page, and then every other report, on demo traffic multiplied in SQL."""

import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
from playwright.sync_api import Page, sync_playwright

from footfall.install import Install
from tests.serving import Server

from . import multiply

DEMO_HITS = 1_000_000
THROUGH_THE_VIEWS = 10  # millions; larger tables are made directly
BROWSER_CONNECTIONS = 6
FILTERED = (("province",), ("device",), ("browser",), ("path",), ("source", "entry_page"))
FAST = "&accuracy=fast"


def measure(folder: Path, millions: Iterable[int], baseline: str) -> Iterator[tuple[str, str]]:
    with Server(folder) as server, closing(Install(server.settings)) as install, ExitStack() as stack:
        began, client = time.perf_counter(), install.clickhouse
        site_id = json.loads(server.run("demo", "--hits", str(DEMO_HITS), "--json"))["id"]
        yield "footfall demo", f"{DEMO_HITS / (time.perf_counter() - began):,.0f} hits/s"
        multiply.keep_originals(client)
        reader, had = Reader(server, install, site_id), 1
        earlier = stack.enter_context(serving_commit(baseline, server)) if baseline else None
        for size in millions:
            yield f"{size} million hits", ""
            if had == 1 and size <= THROUGH_THE_VIEWS:
                multiply.through_the_views(client, size)
                yield _disk(install)
            else:
                multiply.directly(client, had, size)
            had = size
            has_hits = size <= multiply.MOST_HITS_MILLIONS
            yield from reader.measure(earlier if has_hits else None)
            if has_hits:
                yield from reader.measure_the_rest()


class Reader:
    def __init__(self, server: Server, install: Install, site_id: str) -> None:
        self._server, self._install = server, install
        self._overview = _overview_requests(server, site_id)
        self._site = f"/api/v1/sites/{site_id}"
        days = next(found[0] for url in self._overview if (found := re.search("from=.*?&to=[^&]*", url)))
        self._days, self._report = days, f"{self._site}/report?{days}"
        headers = {"authorization": f"Bearer {server.run('token', 'create').strip()}"}
        self._http = httpx.Client(base_url=server.url, headers=headers, timeout=300)
        self._earlier: str | None = None

    def measure(self, earlier: str | None) -> Iterator[tuple[str, str]]:
        """`earlier` is the address of another commit's server, on the same tables."""
        self._earlier = earlier
        yield f"  overview ({len(self._overview)} requests)", self._page([])
        goal = self._get(self._site).json()["goals"][0]["name"]
        for filters in (
            *([self._commonest(each) for each in names] for names in FILTERED),
            [f"goal=={goal}"],
        ):
            yield f"  overview, {' and '.join(filters)}", self._page(filters)
        rare_page = self._get(f"{self._report}&by=path&metrics=pageviews&sort=pageviews&limit=1").json()
        yield from self._rare("page", f"path=={rare_page['rows'][0]['path']}")
        for name in ("duration", "exit_page", "next_page"):
            yield f"  visitors by {name}", self._one(self._list(name))
        funnel = quote(self._get(self._site).json()["funnels"][0]["name"])
        yield "  funnel", self._one(f"{self._site}/funnel?{self._days}&name={funnel}")

    def measure_the_rest(self) -> Iterator[tuple[str, str]]:
        user = self._install.clickhouse.command(
            "SELECT user_id FROM footfall.hits WHERE user_id != '' LIMIT 1"
        )
        yield from self._rare("user", f"user_id=={user}")
        names = [each["name"] for each in self._get("/api/v1/catalog").json()["dimensions"]]
        times = {name: self._http.get(self._list(name)).elapsed.total_seconds() for name in names}
        slowest = sorted(times, key=times.__getitem__, reverse=True)[:6]
        median = statistics.median(times.values())
        yield f"  visitors by each of {len(times)} dimensions: median", f"{median:.2f} s"
        yield "    slowest", ", ".join(f"{name} {times[name]:.1f} s" for name in slowest)
        for name, url in {
            "realtime": f"{self._site}/realtime",
            "visit log": f"{self._site}/visits?{self._days}",
            "CSV of every page": f"{self._report}&by=path&metrics=pageviews,visitors&format=csv",
        }.items():
            yield f"  {name}", self._one(url)
        began = time.perf_counter()
        self._server.run("sql", "SELECT province, count(), uniq(visitor) FROM hits GROUP BY province")
        yield "  footfall sql, visitors by province", f"{time.perf_counter() - began:.2f} s"

    def _rare(self, what: str, filter: str) -> Iterator[tuple[str, str]]:
        yield f"  totals of one rare {what}", self._one(f"{self._report}&filter={quote(filter)}")
        yield f"  overview of one rare {what}", self._page([filter])

    def _list(self, dimension: str) -> str:
        metrics = {"interface": "calls,p95", "goal": "conversions"}.get(dimension, "visitors")
        return f"{self._report}&by={dimension}&metrics={metrics}&limit=100&totals=0"

    def _commonest(self, dimension: str) -> str:
        rows = self._get(f"{self._report}&by={dimension}&metrics=pageviews&limit=2&totals=0").json()["rows"]
        return f"{dimension}=={next(row[dimension] for row in rows if row[dimension])}"

    def _page(self, filters: Sequence[str]) -> str:
        """Until each panel has a first answer, and until each estimate among those has been replaced."""
        narrowed = "".join(f"&filter={quote(each)}" for each in filters)
        urls = [url + narrowed if "/report?" in url else url for url in self._overview]
        first, answers = self._load(urls, runs=3)
        estimates = {each: url for each, url in zip(answers, urls, strict=True) if '"sampled"' in each.text}
        if not estimates:
            return self._spelled(first, answers, urls)
        rest, exact = self._load([url.replace(FAST, "") for url in estimates.values()])
        error = _worst_error(dict(zip(estimates, exact, strict=True)))
        whole = self._spelled(first + rest, exact, urls)
        return f"first {first:.2f} s (totals off by {error:.1%}), exact {whole}"

    def _one(self, url: str) -> str:
        return self._spelled(*self._load([url]), [url])

    def _spelled(self, seconds: float, answers: Sequence[httpx.Response], urls: Sequence[str]) -> str:
        said = f"{seconds:.2f} s{_failures(answers)}"
        if self._earlier:
            before, answers = self._load([self._earlier + url for url in urls])
            said += f"; baseline {before:.2f} s{_failures(answers)}, {before / seconds:.1f} times as long"
        return said

    def _load(self, urls: Sequence[str], runs: int = 1) -> tuple[float, list[httpx.Response]]:
        """The median of the runs. Footfall caches no result, and ClickHouse forgets which rows matched."""
        times = []
        with ThreadPoolExecutor(BROWSER_CONNECTIONS) as connections:
            for _ in range(runs):
                self._install.clickhouse.command("SYSTEM DROP QUERY CONDITION CACHE")
                began = time.perf_counter()
                answers = list(connections.map(self._http.get, urls))
                times.append(time.perf_counter() - began)
        return statistics.median(times), answers

    def _get(self, url: str) -> httpx.Response:
        return self._http.get(url).raise_for_status()


def _failures(answers: Sequence[httpx.Response]) -> str:
    failed = [answer.status_code for answer in answers if not answer.is_success]
    return f" ({len(failed)} failed: {sorted(set(failed))})" if failed else ""


def _worst_error(exact_answers: dict[httpx.Response, httpx.Response]) -> float:
    """Of the estimates' totals."""
    return max(
        (
            abs(value / exact.json()["totals"][name] - 1)
            for estimate, exact in exact_answers.items()
            for name, value in estimate.json()["totals"].items()
            if value and exact.is_success
        ),
        default=0,
    )


@contextmanager
def serving_commit(commit: str, server: Server) -> Iterator[str]:
    """That commit's API, on this server's tables. A worker does not look at the schema's version."""
    folder = server.folder / commit
    for source, package in (("server", "footfall"), ("static", "footfall/static")):
        (folder / package).mkdir(parents=True)
        tar = subprocess.run(["git", "archive", f"{commit}:{source}"], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], input=tar, cwd=folder / package, check=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "footfall.roles.worker", str(fd := listener.fileno()), "web"]
        env = os.environ | server.settings.environment()
        with subprocess.Popen(command, cwd=folder, env=env, pass_fds=[fd]) as worker:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                httpx.get(f"{url}/healthz", timeout=60)
                yield url
            finally:
                worker.terminate()


@contextmanager
def signed_in(server: Server) -> Iterator[Page]:
    account = {
        "code": re.findall(r"/setup#(\S+)", server.output())[0],
        "name": "a",
        "password": "benchmarking",
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1400, "height": 4000})
        assert page.request.post("/api/v1/setup", data=account, headers={"X-Footfall-CSRF": "1"}).ok
        yield page
        browser.close()


def _overview_requests(server: Server, site_id: str) -> list[str]:
    """What the page asks about the site, as a real browser records it."""
    urls: list[str] = []
    with signed_in(server) as page:
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"/sites/{site_id}?period=30d", wait_until="networkidle")
    return [url.removeprefix(server.url) for url in dict.fromkeys(urls) if f"/api/v1/sites/{site_id}" in url]


def _disk(install: Install) -> tuple[str, str]:
    """For the 30 days that have hits. Visits and summaries are as many again in the 30 days before."""
    sql = "SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active GROUP BY table"
    sizes = dict(install.clickhouse.query(sql).result_rows)
    hits = int(install.clickhouse.command("SELECT count() FROM footfall.hits"))
    parts = {
        "hits": sizes.pop("hits"),
        **{name: sizes.pop(name) / 2 for name in ("visit_history", "summaries")},
    }
    parts["the rest"] = sum(sizes.values())
    spelled = ", ".join(f"{name} {size / hits:.1f}" for name, size in parts.items())
    return "  bytes a hit", f"{sum(parts.values()) / hits:.1f} ({spelled})"
