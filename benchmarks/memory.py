"""The most that all processes take together with FOOTFALL_MEMORY_MB set, under each kind of load."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

import httpx

from footfall.app import opened
from footfall.buffer.status import status
from footfall.install import Install
from footfall.settings import Settings
from tests.memory import Peak, novel_requests, post, send_long_visit
from tests.serving import CHROME, Server, eventually

from . import load, multiply, reports, wide

FLOOD_HITS = 2_000_000
PAGES = ("", "realtime", "table", "goals", "articles", "calls", "install", "settings")
FILTERS = ("", "province==CN-GD", "device==phone", "path==/")


def measure(folder: Path, megabytes: int) -> Iterator[tuple[str, str]]:
    server = Server(folder, memory_mb=megabytes)
    with server, Peak(server) as peak:
        demo = json.loads(server.run("demo", "--hits", str(reports.DEMO_HITS), "--json"))["id"]
    yield "demo of 1 million hits", _spelled(peak)
    with opened(Settings(data_dir=server.wanted.data_dir)) as install:  # with all the machine's memory
        multiply.keep_originals(install.clickhouse)
        multiply.through_the_views(install.clickhouse, 10)
    with server, closing(Install(server.settings)) as install:
        for name, run in Loads(server, install, demo).all().items():
            with Peak(server) as peak:
                outcome = run()
            yield name, _spelled(peak) + (outcome or "")
        assert "ended with status" not in server.output(), server.output()
    with Server(folder / "restored", memory_mb=megabytes) as server, Peak(server) as peak:
        server.run("restore", str(folder / "backup"))
    yield "its restore", _spelled(peak)


def _spelled(peak: Peak) -> str:
    parts = ", ".join(f"{role} {size:.0f}" for role, size in peak.parts.items() if size > 40)
    return f"{peak.megabytes:,.0f} MB ({parts})"


class Loads:
    def __init__(self, server: Server, install: Install, demo: str) -> None:
        self._server, self._install = server, install
        self._http = httpx.Client(base_url=server.url, timeout=120)
        self._sent = load.traffic("SITE", 200_000)
        self._demo = demo

    def all(self) -> dict[str, Callable[[], str | None]]:
        return {
            "every dashboard page on 10 million hits": self.dashboard,
            f"a flood of {FLOOD_HITS:,} hits": self.flood,
            "200,000 hits in which everything is new": self.novel,
            "a full buffer's drain": self.full_buffer,
            "one visit of 40,000 hits with the longest fields": self.long_visit,
            "four back ends' batches of 16 MiB at once": self.large_batches,
            "import of 400,000 lines": self.import_log,
            "backup of it all": self.backup,
        }

    def dashboard(self) -> str:
        """Explore is opened on each dimension."""
        answers: dict[str, int] = {}
        with reports.signed_in(self._server) as page:
            page.on("response", lambda answer: answers.update({answer.url: answer.status}))
            dimensions = [each["name"] for each in page.request.get("/api/v1/catalog").json()["dimensions"]]
            addresses = [f"{name}?filter={each}" for name in PAGES for each in FILTERS]
            for address in [*addresses, *(f"table?by={name}" for name in dimensions)]:
                page.goto(
                    f"/sites/{self._demo}/{address}&period=30d", wait_until="networkidle", timeout=120_000
                )
        failed = [url for url, status in answers.items() if status > 400 and "/api/" in url]
        return f"; {len(failed)} of {len(answers)} requests failed {' '.join(failed)}"

    def flood(self) -> None:
        site_id = self._server.add_site()
        for hits, address in islice(self._requests(site_id), FLOOD_HITS // 200):
            post(self._http, hits, **{"user-agent": CHROME, "x-forwarded-for": address})
        self._stored(site_id, FLOOD_HITS)

    def novel(self) -> None:
        site_id = self._server.add_site()
        for hits, headers in islice(novel_requests(site_id), 1000):
            post(self._http, hits, **headers)
        self._stored(site_id, 200_000)

    def full_buffer(self) -> str:
        site_id, count = self._server.add_site(), 0
        [loader] = self._server.children("loader")
        loader.suspend()
        try:
            for hits, address in self._requests(site_id):
                headers = {"user-agent": CHROME, "x-forwarded-for": address}
                if self._http.post("/hit", json=hits, headers=headers).status_code != 204:
                    break
                count += len(hits)
        finally:
            loader.resume()
        self._stored(site_id, count)
        return f"; it held {count:,} hits"

    def long_visit(self) -> None:
        send_long_visit(self._server, site_id := self._server.add_site(), 40_000)
        self._stored(site_id, 40_000)

    def large_batches(self) -> None:
        site_id, token = (
            self._server.add_site(),
            self._server.run("token", "create", "--scope", "write").strip(),
        )
        props = {f"p{n}": "😀" + "x" * 280 for n in range(5)}
        batch = [{"url": "https://example.com/", "visitor": n, "props": props} for n in range(10_000)]

        def send(_: int) -> None:
            post(self._http, batch, f"/api/v1/sites/{site_id}/hits", authorization=f"Bearer {token}")

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(send, range(4)))
        self._stored(site_id, 40_000)

    def import_log(self) -> None:
        views, log = (
            [hit for hit in self._sent if hit.fields["type"] == "pageview"],
            self._server.folder / "log",
        )
        log.write_text("".join(wide.log_lines(views, 400_000, 3)))
        assert "400,000  imported" in self._server.run("import", str(log), "--site", self._server.add_site())

    def backup(self) -> None:
        self._server.run("backup", str(self._server.folder / "backup"))

    def _requests(self, site_id: str) -> Iterator[tuple[list[dict[str, object]], str]]:
        """The demo's page views, 200 a request, with new visitors in each round."""
        views = [hit for hit in self._sent if hit.fields["type"] == "pageview"]
        for round in range(1000):
            for at in range(0, len(views) - 200, 200):
                hits = [
                    fields
                    | {
                        "site": site_id,
                        "visitor": f"{fields['visitor']}{round}",
                        "id": f"{fields['id']}{round}",
                    }
                    for _, fields, *_ in views[at : at + 200]
                ]
                yield hits, f"123.{round % 256}.{at // 200 % 256}.7"

    def _stored(self, site_id: str, count: int) -> None:
        eventually(lambda: status(self._install.redis).backlog_bytes == 0, 600)
        sql = "SELECT sum(pageviews) FROM footfall.summaries WHERE site = %s AND dimension = ''"
        assert int(self._install.clickhouse.command(sql, [site_id])) == count
