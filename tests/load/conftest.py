import secrets
import time

import pytest

from footfall.buffer.batches import Batches
from footfall.buffer.lane import LIVE, Lane
from footfall.hit import Reason, Refusal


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
