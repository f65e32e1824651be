"""Receipts: how a hit that is sent twice, or a log line that is imported twice, counts once."""

from collections.abc import Sequence
from typing import Any

from clickhouse_connect.driver import Client

from ..hit import Hit
from ..store.client import integers, select

TABLE = "footfall_private.receipts"
COLUMNS = ("site", "minute", "receipt", "batch", "expires")

# A hit that is sent again says how old it is, so its receipt is near its own time. The slack covers a first
# copy that was held up on its way.
SLACK_MINUTES = 10


def already_loaded(client: Client, hits: Sequence[Hit], token: str) -> set[int]:
    """The receipts that other batches hold. This batch's own are left by an attempt that was cut short."""
    receipts = [hit.receipt for hit in hits if hit.receipt]
    if not receipts:
        return set()
    minutes = {
        near
        for minute in {hit.receipt_minute for hit in hits if hit.receipt}
        for near in range(max(minute - SLACK_MINUTES, 0), minute + SLACK_MINUTES + 1)
    }
    sql = f"""
        SELECT receipt FROM {TABLE} PREWHERE receipt IN {integers(receipts)}
        WHERE minute IN {sorted(minutes)} AND batch != %s"""
    return {receipt for (receipt,) in select(client, sql, [token])}


def rows(hits: Sequence[Hit], token: str, today: int) -> list[tuple[Any, ...]]:
    return [(hit.site, hit.receipt_minute, hit.receipt, token, today + hit.receipt_days) for hit in hits]
