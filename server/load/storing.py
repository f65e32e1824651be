"""The steps that put one batch into the tables."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from ..buffer.batches import Batch, Seal, milliseconds
from ..buffer.lane import Entry, Lane, encode
from ..hit import Hit
from ..install import Install
from . import open_visits, orders, receipts, refusals
from .inserts import Inserts
from .latest_visits import LatestVisits
from .open_visits import OpenVisits, Visits
from .rows import Known, Rows, browser_of


class Stored(NamedTuple):
    visits: Visits  # as the batch leaves them
    aside: list[bytes]  # the entries that could not be loaded
    totals: Counter[str]


def store(
    install: Install, lane: Lane, seal: Seal, batch: Batch, inserts: Inserts, visits: OpenVisits
) -> Stored:
    hits, token = batch.hits, seal.token
    known = _look_up(install, lane, seal, hits, visits)
    rows = Rows(known)

    with ThreadPoolExecutor(1) as thread:  # ClickHouse takes one slice while the next is made
        inserting: Future[None] | None = None
        for start in range(0, len(hits), inserts.slice_hits):
            made = rows.make(hits[start : start + inserts.slice_hits])
            if inserting:
                inserting.result()
            inserting = thread.submit(inserts.add_hits, made, start)
        arrival_day = max(map(milliseconds, seal.ends.values())) // 86_400_000
        new_receipts = receipts.rows(rows.receipted, token, arrival_day)
        changed_visits = visits.rows(rows.changed.values(), token)
        if inserting:
            inserting.result()
    inserts.add(receipts.TABLE, receipts.COLUMNS, new_receipts)
    inserts.add(open_visits.TABLE, open_visits.COLUMNS, changed_visits)
    inserts.add(orders.TABLE, orders.COLUMNS, known.orders.rows)
    known.orders.release()

    refused = batch.refusals + rows.dropped
    counted = {
        refusal: count for refusal, count in refused.items() if refusal.site not in known.deleted_sites
    }
    inserts.add_refusals(refusals.bounded(install.clickhouse, counted))

    totals = Counter[str](batches=1, released=len(hits), stored=rows.count)
    for refusal, count in refused.items():
        totals[f"refused:{refusal.reason}"] += count
    failed = [encode(Entry(hit.time, [hit])) for hit in rows.failed]
    return Stored(rows.visits, batch.unreadable + failed, totals)


def _look_up(install: Install, lane: Lane, seal: Seal, hits: Sequence[Hit], visits: OpenVisits) -> Known:
    client, token = install.clickhouse, seal.token
    has_all_shards = len(seal.shards) == lane.shards
    followers = [hit for hit in hits if hit.follows]
    followers = [hit for hit in followers if hit.follows == "user" or not visits.is_continued_by(hit)]
    # The upgrade took every stored order as counted, also those of a batch that format 1 left half stored.
    ordered = [hit for hit in hits if hit.type == "order" and browser_of(hit)] if seal.format > 1 else []
    latest = LatestVisits(client, followers, seal) if followers else None
    return Known(
        visits.find(hits, token, latest.visitors(followers) if latest and has_all_shards else {}),
        receipts.already_loaded(client, hits, token),
        orders.Orders(install, lane, ordered, token),
        latest,
        install.sites.deleted(),
        has_all_shards,
    )
