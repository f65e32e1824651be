"""An order id counts once, whoever sends it and whenever."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from ..buffer.lane import Lane
from ..hit import Hit
from ..install import Install
from ..store.client import integers, select

TABLE = "footfall_private.orders"
COLUMNS = ("site", "fingerprint", "batch")

# KEYS: the claims. ARGV: a batch's token, then fingerprints. Returns those that another batch has claimed.
_CLAIM = """#!lua flags=allow-oom
local lost = {}
for i = 2, #ARGV do
  redis.call('HSETNX', KEYS[1], ARGV[i], ARGV[1])
  if redis.call('HGET', KEYS[1], ARGV[i]) ~= ARGV[1] then lost[#lost + 1] = ARGV[i] end
end
return lost
"""


def fingerprint(hit: Hit) -> int:
    return int.from_bytes(sha256(f"{hit.site} {hit.name}".encode()).digest()[:8], "little")


class Orders:
    """Those of one batch.

    A page and a back end may send the same order to different shards, which two loaders store at once. So
    a batch claims its orders in Redis until they are in the table.
    """

    def __init__(self, install: Install, lane: Lane, hits: Sequence[Hit], token: str) -> None:
        self.rows: list[tuple[str, int, str]] = []  # for TABLE
        self._redis: Any = install.redis
        self._claims, self._token = lane.key("order-claims"), token
        self._claimed = {fingerprint(hit) for hit in hits if hit.name}
        self._counted: set[int] = set()
        if not self._claimed:
            return
        lost = set(map(int, self._redis.eval(_CLAIM, 1, self._claims, token, *self._claimed)))
        sql = (
            f"SELECT fingerprint FROM {TABLE} WHERE fingerprint IN {integers(self._claimed)} AND batch != %s"
        )
        self._counted = lost | {stored for (stored,) in select(install.clickhouse, sql, [token])}
        self._claimed -= lost

    def count(self, order: Hit) -> bool:
        """False if its id has been counted."""
        if not order.name:
            return True
        if (key := fingerprint(order)) in self._counted:
            return False
        self._counted.add(key)
        self.rows.append((order.site, key, self._token))
        return True

    def release(self) -> None:
        """Once `rows` are stored."""
        if self._claimed:
            self._redis.hdel(self._claims, *self._claimed)
