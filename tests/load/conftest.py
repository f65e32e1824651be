import secrets
import time
from datetime import timedelta

import pytest

from footfall.buffer.batches import Batches
from footfall.buffer.lane import LIVE, Lane
from footfall.collect.address import parse_address
from footfall.collect.gate import Gate
from footfall.collect.location import Locator
from footfall.collect.wire import Beacon, Sender
from footfall.hit import Reason, Refusal
from footfall.load.loader import Loader
from footfall.reports import report
from footfall.reports.periods import clock
from tests.serving import CHROME


@pytest.fixture
def lane():
    return Lane(secrets.token_hex(4), LIVE.shards)


@pytest.fixture
def append(install, site, admit, lane):
    """Buffers one visitor's views of these paths, and the count of one refusal."""

    def append(*paths, **fields):
        now = int(time.time())
        hits = [{"url": f"https://example.com{path}", "visitor": "v", "id": path, **fields} for path in paths]
        refusals = {Refusal(site.id, now // 86400, Reason.MALFORMED): 1}
        assert Batches(install.redis, lane).append(admit(site, *hits), refusals, now, 1 << 30)

    return append


@pytest.fixture
def select(install, site):
    def select(columns, table="hits", rest="ORDER BY ALL"):
        sql = f"SELECT {columns} FROM footfall.{table} WHERE site = %s {rest}"
        return install.clickhouse.query(sql, [site.id]).result_rows

    return select


@pytest.fixture
def summarized(select):
    """The site's page views and visits."""
    return lambda: select("sum(pageviews), sum(entries)", "summaries", "AND dimension = ''")[0]


@pytest.fixture
def trails(select):
    """Each visit's paths, with as many copies as are stored."""
    return lambda: [paths for (paths,) in select("arraySort(paths)", "visit_history FINAL")]


@pytest.fixture
def table(install, site):
    def table(metrics, by="", filter=None):
        params = [("from", str(clock(site).date() - timedelta(20))), ("metrics", metrics), ("by", by)]
        answer = report(install, site, params + [("filter", filter)] * bool(filter))
        rows = [tuple(row.values()) for row in answer["rows"]]
        return sorted(rows) if by else tuple(answer["totals"].values())

    return table


@pytest.fixture
def beacons(install, site):
    """Loads what a browser sends to /hit now."""
    gate = Gate(site, Locator(), lambda _: b"key")

    def beacons(*sent, user_agent=CHROME):
        sender, now = Sender(parse_address("202.102.224.68"), user_agent), int(time.time())
        hits = [
            gate.admit(Beacon(site.id, **{"url": "https://example.com/"} | each), sender, now)
            for each in sent
        ]
        loader = Loader(install)
        assert loader.batches.append(hits, {}, now, 1 << 30)
        loader.drain()

    return beacons
