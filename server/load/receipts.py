"""Receipts: how a hit that is sent twice, or a log line that is imported twice, counts once."""

from collections.abc import Iterable, Sequence
from typing import Any

from clickhouse_connect.driver import Client

from ..hit import Hit
from ..store.client import integers, select

TABLE = "footfall_private.receipts"
COLUMNS = ("site", "minute", "receipt", "sender", "batch", "expires")

# A hit that is sent again says how old it is, so its receipt is near its own time. The slack covers a first
# copy that was held up on its way.
SLACK_MINUTES = 10
BACK_END_MINUTES = 60  # how long after a browser a back end may send the same hit
_UNDATED = 0  # the minute of back ends' receipts


class Receipts:
    """A set of them, each with its senders."""

    def __init__(self, receipts: Iterable[Sequence[int]] = ()) -> None:
        self._pairs: set[tuple[int, int]] = set()
        self._receipts: set[int] = set()
        for receipt, sender in receipts:
            self.add(receipt, sender)

    def add(self, receipt: int, sender: int) -> None:
        self._receipts.add(receipt)
        self._pairs.add((receipt, sender))

    def has(self, hit: Hit) -> bool:
        if hit.receipt not in self._receipts:
            return False
        return not hit.sender or not self._pairs.isdisjoint([(hit.receipt, hit.sender), (hit.receipt, 0)])


def already_loaded(client: Client, hits: Sequence[Hit], token: str) -> Receipts:
    """The receipts that other batches hold. This batch's own are left by an attempt that was cut short."""
    hits = [hit for hit in hits if hit.receipt]
    if not hits:
        return Receipts()
    minutes = {_UNDATED}
    for minute in {hit.receipt_minute for hit in hits} - {_UNDATED}:
        minutes.update(range(minute - SLACK_MINUTES, minute + SLACK_MINUTES + 1))
    for minute in {hit.time // 60 for hit in hits if hit.receipt_minute == _UNDATED}:
        minutes.update(range(minute - BACK_END_MINUTES, minute + SLACK_MINUTES + 1))
    sql = f"""
        SELECT receipt, sender FROM {TABLE} PREWHERE receipt IN {integers([hit.receipt for hit in hits])}
        WHERE minute IN {sorted(minutes)} AND batch != %s"""
    return Receipts(select(client, sql, [token]))


def rows(hits: Sequence[Hit], token: str, today: int) -> list[tuple[Any, ...]]:
    return [
        (hit.site, hit.receipt_minute, hit.receipt, hit.sender, token, today + hit.receipt_days)
        for hit in hits
    ]
