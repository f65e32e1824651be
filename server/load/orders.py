"""An order id counts once, whoever sends it and whenever."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from ..buffer.lane import Lane
from ..hit import Hit
from ..install import Install
from ..store.client import integers, select

TABLE = "footfall_private.orders"
COLUMNS = ("site", "fingerprint", "state", "batch")
FROM_PAGE, FROM_BACK_END, STRUCK = "page", "back end", "struck"

# KEYS: the claims. ARGV: a batch's token, then fingerprints. Returns those that another batch has claimed.
_CLAIM = """#!lua flags=allow-oom
local lost = {}
for i = 2, #ARGV do
  redis.call('HSETNX', KEYS[1], ARGV[i], ARGV[1])
  if redis.call('HGET', KEYS[1], ARGV[i]) ~= ARGV[1] then lost[#lost + 1] = ARGV[i] end
end
return lost
"""


def fingerprint(site: str, order: str) -> int:
    return int.from_bytes(sha256(f"{site} {order}".encode()).digest()[:8], "little")


class Orders:
    """Those of one batch.

    A page and a back end may send the same order to different shards, which two loaders store at once. So
    a batch claims its orders in Redis until they are in the table.
    """

    def __init__(self, install: Install, lane: Lane, hits: Sequence[Hit], token: str) -> None:
        self.rows: list[tuple[str, int, str, str]] = []  # for TABLE
        self._redis: Any = install.redis
        self._claims, self._token = lane.order_claims, token
        self._claimed = {fingerprint(hit.site, hit.name) for hit in hits if hit.name}
        self._states: dict[int, set[str]] = defaultdict(set)
        if not self._claimed:
            return
        for lost in map(int, self._redis.eval(_CLAIM, 1, self._claims, token, *self._claimed)):
            self._claimed.remove(lost)
            self._states[lost].add(FROM_BACK_END)  # final, whoever sent it
        sql = f"""
            SELECT fingerprint, state FROM {TABLE}
            WHERE fingerprint IN {integers(self._claimed)} AND batch != %s"""
        for key, state in select(install.clickhouse, sql, [token]):
            self._states[key].add(state)

    def count(self, order: Hit) -> bool:
        """False if its id is known. But a back end may replace a page's order that was struck as forged."""
        if not order.name:
            return True
        key = fingerprint(order.site, order.name)
        states = self._states[key]
        if states and not (order.has_token and states == {FROM_PAGE, STRUCK}):
            return False
        state = FROM_BACK_END if order.has_token else FROM_PAGE
        states.add(state)
        self.rows.append((order.site, key, state, self._token))
        return True

    def release(self) -> None:
        """Once `rows` are stored."""
        if self._claimed:
            self._redis.hdel(self._claims, *self._claimed)
