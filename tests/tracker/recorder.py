"""A site and a collector on two loopback origins. Hits go through the real wire format, and are recorded."""

import time
from types import SimpleNamespace

from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from footfall.collect import domain, responses, scripts, wire
from footfall.collect.cookie import shared_labels
from footfall.collect.responses import GIF
from footfall.enrich.page import parse_page
from footfall.hit import Refused
from footfall.sites import Site

SITE = "0123456789ab"
OTHER = "ba9876543210"
OPEN = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-store"}


class Recorder:
    def __init__(self, port):
        self.port = port
        self.site = f"http://localhost:{port}"
        self.collector = f"http://127.0.0.1:{port}"
        self.reset()

    def reset(self):
        self.pages = {}
        self.scripts = {}  # of the site, by path
        self.status = 204
        self.settings = {"hosts": ("localhost",)}  # of every site
        self.requests = []  # to the collector
        self.attempts = []  # every hit that came, stored or not
        self.hits = []  # those stored: each id once
        self.malformed = []
        self.asked = []  # queries for counts

    def app(self):
        collector = [
            *scripts.routes(),
            Route("/hit", self._post, methods=["POST", "OPTIONS"]),
            Route("/hit.gif", self._pixel),
            *domain.routes(self),
            Route("/counts", self._counts),
        ]
        renamed = [Route("/s.js", collector[0].endpoint), Route("/e", self._post, methods=["POST"])]
        site = Route("/{path:path}", self._page)
        proxies = [Mount("/stats", routes=collector), Mount("/renamed", routes=renamed)]
        forget = Route("/forget", HTMLResponse("<script>localStorage.clear()</script>"))
        return Starlette(routes=[*collector, *proxies, forget, site])

    async def gate(self, site_id, now=0):
        return SimpleNamespace(site=Site(id=site_id, name="Site", **self.settings))

    def tag(self, options="", site=SITE, name="tracker"):
        return f'<script async src="{self.collector}/{name}.js" data-site="{site}" {options}></script>'

    def serve(self, path, html, headers=None):
        """`*` stands for every other path."""
        self.pages[path] = (f"<!doctype html><meta charset=utf-8>{html}", headers)

    def of(self, kind):
        return [hit for hit in self.hits if hit.type == kind]

    def paths(self):
        return [hit.url.removeprefix(self.site) for hit in self.of("pageview")]

    def _record(self, request, beacons):
        self.requests.append(request)
        for beacon in beacons:
            if isinstance(beacon, Refused):
                self.malformed.append(str(beacon))
                continue
            self.attempts.append(beacon)
            if self.status == 204 and all(hit.id != beacon.id for hit in self.hits):
                self.hits.append(beacon)

    async def _post(self, request):
        beacons = wire.from_json(await request.body())
        self._record(request, beacons)
        if self.status != 204:
            return Response(status_code=self.status, headers=OPEN)
        return responses.stored(False, await self._labels(beacons[-1]))

    async def _pixel(self, request):
        beacon = wire.from_query(request.scope["query_string"])
        self._record(request, [beacon])
        if self.status != 204:
            return Response(GIF, self.status, OPEN, "image/gif")
        return responses.stored(True, await self._labels(beacon))

    async def _labels(self, beacon):
        if isinstance(beacon, Refused) or not beacon.url:
            return 0
        return shared_labels((await self.gate(beacon.site)).site, parse_page(beacon.url).host)

    async def _counts(self, request):
        """A page's count is the length of its name, and an article's is its id."""
        query = request.query_params
        self.asked.append(query)
        counts = {
            "site": {"pageviews": 5000, "visitors": 700},
            "pages": [len(page) for page in query.getlist("page")],
            "articles": [int(article) for article in query.getlist("article")],
        }
        return JSONResponse(counts, 200 if self.status == 204 else self.status, OPEN)

    async def _page(self, request):
        if script := self.scripts.get(request.url.path):
            return Response(script, media_type="text/javascript")
        html, headers = self.pages.get(request.url.path) or self.pages.get("*") or ("", None)
        return HTMLResponse(html, headers=headers)


def until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.01)
    return result


def settle(page, web):
    """Send one last event and wait for it: whatever the tracker meant to send before it has come too."""
    name = f"settled {time.monotonic()}"
    # When the network returns, the tracker sends at once a view that still waits for its title.
    page.evaluate("name => { footfall('event', {name}); dispatchEvent(new Event('online')) }", name)
    until(lambda: any(hit.name == name for hit in web.hits))
    page.wait_for_timeout(50)  # requests travel side by side
    web.hits[:] = [hit for hit in web.hits if hit.name != name]


def hide(page, hidden=True):
    """A driven browser keeps every tab visible, so the page is told what a tab switch would tell it."""
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
            document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
        }""",
        hidden,
    )


def transports(web):
    return {(request.method, request.url.path) for request in web.requests}
