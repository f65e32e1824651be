"""The 30-day overview page, and then every other report, on demo traffic multiplied in SQL."""

import json
import re
import shutil
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
from playwright.sync_api import Page, sync_playwright

from footfall.install import Install
from footfall.load.rows import COLUMNS
from footfall.load.views import SUMMARY_INPUT
from tests.serving import Server, eventually

DEMO_HITS = 1_000_000
BROWSER_CONNECTIONS = 6
FILTERED = ("province", "source", "browser", "device", "path", "entry_page")

# Each copy has visitors, visits and addresses of its own, and is up to an hour earlier. Copies have other
# articles too, so that their number grows with the square root of the hits.
_COPY = """
INSERT INTO {table} ({columns})
WITH {{days_ago:UInt32}} * 86400 + if(number = 0, 0, cityHash64(number) % 3600) AS earlier,
    number + {{days_ago:UInt32}} * 1000 AS copy,
    toUInt32(sqrt(number)) AS edition,
    page -> if(edition > 0 AND endsWith(page, '.html'),
        replaceOne(page, '.', concat('-', edition, '.')), page) AS of_edition
SELECT {values} FROM footfall_private.original AS source
ARRAY JOIN range({{first:UInt32}}, {{end:UInt32}}) AS number
WHERE toDate(source.time) = {{day:Date}} SETTINGS max_block_size = 2048, max_insert_threads = 2
"""
_CHANGED = {
    "time": "source.time - earlier",
    "visitor": "if(source.visitor = 0, 0, cityHash64(source.visitor, copy))",
    "visit": "if(source.visit = 0, 0, bitXor(source.visit, toUInt32(cityHash64(source.visitor, copy)))"
    " - bitShiftLeft(toUInt64(earlier), 32))",
    "ip_hash": "bitShiftRight(cityHash64(source.ip_hash, copy), 16)",
    "article": "if(edition > 0 AND source.article != '', concat(source.article, '-', edition), "
    "source.article)",
    "title": "if(edition > 0 AND endsWith(source.path, '.html'), concat(source.title, edition), "
    "source.title)",
} | {page: f"of_edition(source.{page})" for page in ("path", "entry_page", "previous_page")}


def measure(folder: Path, millions: Iterable[int]) -> Iterator[tuple[str, str]]:
    with Server(folder) as server, closing(Install(server.settings)) as install:
        began = time.perf_counter()
        site_id = json.loads(server.run("demo", "--hits", str(DEMO_HITS), "--json"))["id"]
        yield "footfall demo", f"{DEMO_HITS / (time.perf_counter() - began):,.0f} hits/s"
        reader, copies = Reader(server, install, site_id), 1
        for size in millions:
            multiply(install, copies, size)
            copies = size
            yield f"{size} million hits", ""
            yield from _sizes(install)
            yield from reader.measure()


def multiply(install: Install, copies: int, wanted: int) -> None:
    """The 30 days before get as many, in the summaries alone, since their hits would have expired."""
    client = install.clickhouse
    if copies == 1:
        client.command("CREATE TABLE footfall_private.original ENGINE = Log AS FROM footfall.hits")
    days = client.query("SELECT DISTINCT toDate(time) FROM footfall_private.original").result_rows
    values = ", ".join(_CHANGED.get(column, f"source.{column}") for column in COLUMNS)
    for table, days_ago, first in (("footfall.hits", 0, copies), (SUMMARY_INPUT, 30, copies * (copies > 1))):
        sql = _COPY.format(table=table, columns=", ".join(COLUMNS), values=values)
        for (day,) in days:
            client.command(sql, {"day": day, "days_ago": days_ago, "first": first, "end": wanted})
    _settle(install)


class Reader:
    def __init__(self, server: Server, install: Install, site_id: str) -> None:
        self._server, self._install = server, install
        self._overview = _overview_requests(server, site_id)
        self._site = f"/api/v1/sites/{site_id}"
        self._days = next(
            found[0] for url in self._overview if (found := re.search("from=.*?&to=[^&]*", url))
        )
        headers = {"authorization": f"Bearer {server.run('token', 'create').strip()}"}
        self._http = httpx.Client(base_url=server.url, headers=headers, timeout=300)

    def measure(self) -> Iterator[tuple[str, str]]:
        yield f"  overview ({len(self._overview)} requests)", f"{self._seconds(*self._overview):.2f} s"
        for dimension in FILTERED:
            rows = self._get(f"{self._site}/report?{self._days}&by={dimension}&metrics=pageviews").json()[
                "rows"
            ]
            commonest = next(row[dimension] for row in rows if row[dimension])
            narrowed = quote(f"{dimension}=={commonest}")
            urls = [f"{url}&filter={narrowed}" if "/report?" in url else url for url in self._overview]
            yield f"  overview, {dimension} is {commonest}", f"{self._seconds(*urls):.2f} s"
        yield from self._others()

    def _others(self) -> Iterator[tuple[str, str]]:
        report, lists = f"{self._site}/report?{self._days}", {}
        for dimension in self._get("/api/v1/catalog").json()["dimensions"]:
            metrics = {"interface": "calls,p95", "goal": "conversions"}.get(dimension["name"], "visitors")
            url = f"{report}&by={dimension['name']}&metrics={metrics}&limit=100"
            answer = self._http.get(url)
            if answer.status_code != 400:  # not 30 days by the minute; one that hits its time limit counts
                lists[dimension["name"]] = answer.elapsed.total_seconds()
        slowest = sorted(lists, key=lists.__getitem__, reverse=True)[:4]
        yield (
            f"  visitors by each of {len(lists)} dimensions: median",
            f"{statistics.median(lists.values()):.2f} s",
        )
        yield "    slowest", ", ".join(f"{name} {lists[name]:.1f} s" for name in slowest)
        funnel = quote(self._get(self._site).json()["funnels"][0]["name"])
        for name, url in {
            "realtime": f"{self._site}/realtime",
            "visit log": f"{self._site}/visits?{self._days}",
            "funnel": f"{self._site}/funnel?{self._days}&name={funnel}",
            "CSV of every page": f"{report}&by=path&metrics=pageviews,visitors&limit=100000&format=csv",
        }.items():
            yield f"  {name}", f"{self._seconds(url, runs=1):.2f} s"
        began = time.perf_counter()
        self._server.run("sql", "SELECT province, count(), uniq(visitor) FROM hits GROUP BY province")
        yield "  footfall sql, visitors by province", f"{time.perf_counter() - began:.2f} s"

    def _seconds(self, *urls: str, runs: int = 3) -> float:
        """The median of the runs. Footfall caches no result, and ClickHouse forgets which rows matched."""
        times = []
        with ThreadPoolExecutor(BROWSER_CONNECTIONS) as connections:
            for _ in range(runs):
                self._install.clickhouse.command("SYSTEM DROP QUERY CONDITION CACHE")
                began = time.perf_counter()
                list(connections.map(self._get, urls))
                times.append(time.perf_counter() - began)
        return statistics.median(times)

    def _get(self, url: str) -> httpx.Response:
        answer = self._http.get(url)
        assert answer.is_success, (url, answer.text)
        return answer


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
    return [url for url in dict.fromkeys(urls) if f"/api/v1/sites/{site_id}" in url]


def _settle(install: Install) -> None:
    """Wait for the merges that ClickHouse starts by itself; none is forced."""

    def merging() -> int:
        time.sleep(1)
        return int(install.clickhouse.command("SELECT count() FROM system.merges"))

    eventually(lambda: not any(merging() for _ in range(5)), 1800)


def _sizes(install: Install) -> Iterator[tuple[str, str]]:
    sql = "SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active GROUP BY table"
    sizes = dict(install.clickhouse.query(sql).result_rows)
    hits = int(install.clickhouse.command("SELECT count() FROM footfall.hits"))
    yield (
        "  bytes a hit, of which summaries",
        f"{sum(sizes.values()) / hits:.1f}, {sizes['summaries'] / hits:.1f}",
    )
