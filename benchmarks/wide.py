"""The other things that users call, each on a small and a large input."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx

from footfall.buffer.status import status
from footfall.demo.traffic import Sent
from footfall.install import Install
from footfall.sites import Site
from tests.serving import Server, eventually

from . import load


def measure(folder: Path) -> Iterator[tuple[str, str]]:
    with Server(folder) as server, closing(Install(server.settings)) as install:

        def new_site() -> str:
            return install.save_site(Site(name="Wide", hosts=("example.com",), public_counters=True)).id

        def drain() -> None:
            eventually(lambda: status(install.redis).backlog_bytes == 0, 300)

        site_id = new_site()
        sent = load.traffic(site_id, 400_000)
        headers = {"authorization": f"Bearer {server.run('token', 'create').strip()}"}
        http = httpx.Client(base_url=server.url, headers=headers, timeout=300)

        for count in (100, 10_000):
            batch = [hit.fields | {"ip": _plain(hit.ip), "id": None} for hit in sent[:count]]
            answer = http.post(f"/api/v1/sites/{site_id}/hits", json=batch).raise_for_status()
            yield f"a back end's batch of {count:,}", f"{count / answer.elapsed.total_seconds():,.0f} hits/s"

        shop, blog = new_site(), new_site()
        order = {"type": "order", "url": "https://example.com/", "value": 1}
        orders = [order | {"time": time.time() - days * 86400, "visitor": days} for days in range(3650)]
        drain()
        began, delays = time.perf_counter(), []
        http.post(f"/api/v1/sites/{shop}/hits", json=orders).raise_for_status()
        while status(install.redis).backlog_bytes:
            delays.append(_timed(_count_a_hit, http, blog, len(delays) + 1))
        yield "an order a day for ten years, in one batch", f"{time.perf_counter() - began:.0f} s"
        yield "  from a live hit to its report meanwhile, at worst", f"{max(delays):.1f} s"

        views = [hit for hit in sent if hit.fields["type"] == "pageview"]
        for count, days in ((40_000, 3), (400_000, 3), (200_000, 365)):
            log, imported = folder / f"{count}.log", new_site()
            log.write_text("".join(log_lines(views, count, days)))
            seconds = _timed(server.run, "import", str(log), "--site", imported)
            yield f"import, {count:,} page views over {days} days", f"{count / seconds:,.0f} lines/s"
        today = datetime.now(UTC).date()
        for by in ("day", "path"):
            answer = http.get(_year(imported, today, by)).raise_for_status()
            yield f"a year of summaries, by {by}", f"{answer.elapsed.total_seconds():.2f} s"

        asked = (load.get(f"/counts?site={imported}&page={quote(hit.fields['url'])}") for hit in views)
        counts = load.wrk(server.url, load.save(asked, folder / "counts"), 10)
        yield "GET /counts", f"{counts.rate:,.0f}/s, p99 {counts.p99_ms:.0f} ms"

        site_ids = [new_site() for _ in range(1000)]
        for hit in sent:
            hit.fields["site"] = site_ids[int(hit.fields["visitor"][:8], 16) % len(site_ids)]
        many = load.wrk(server.url, load.save(load.posts(sent[:200_000]), folder / "many"), 20)
        backlog = status(install.redis).backlog_hits
        yield (
            "POST /hit to 1,000 sites",
            f"{many.rate:,.0f}/s, p99 {many.p99_ms:.0f} ms, backlog {backlog:,.0f}",
        )
        drain()
        yield "their list, with sparklines", f"{_timed(http.get, '/api/v1/sites'):.2f} s"

        hits, file = (
            int(install.clickhouse.command("SELECT count() FROM footfall.hits")),
            str(folder / "backup"),
        )
        yield f"backup of {hits:,} hits", f"{_timed(server.run, 'backup', file):.1f} s"
    yield "restore", f"{_timed(Server(folder / 'restored').run, 'restore', file):.1f} s"


def _count_a_hit(http: httpx.Client, site_id: str, total: int) -> None:
    http.post(f"/api/v1/sites/{site_id}/hits", json={"url": "https://example.com/"}).raise_for_status()
    url = f"/api/v1/sites/{site_id}/report?metrics=pageviews"
    eventually(lambda: http.get(url).json()["totals"]["pageviews"] == total)


def _timed(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def _plain(text: str) -> str:
    return text.replace(load.ROUND, "100")


def _year(site_id: str, today: date, by: str) -> str:
    query = {"from": today - timedelta(365), "to": today, "by": by, "metrics": "pageviews,visitors,visits"}
    return f"/api/v1/sites/{site_id}/report?{urlencode(query)}"


def log_lines(views: list[Sent], count: int, days: int) -> Iterator[str]:
    for number in range(count):
        _, fields, ip, user_agent = views[number % len(views)]
        when = datetime.now(UTC) - timedelta(days * (1 - number / count))
        target = quote(fields["url"].removeprefix("https://example.com"), "/?&=%")
        yield _plain(
            f'{ip} - - [{when:%d/%b/%Y:%H:%M:%S %z}] "GET {target} HTTP/1.1" 200 5120 '
            f'"{fields["referrer"] or "-"}" "{user_agent}"\n'
        )
