"""Stores hits that happened long ago, such as a log's, through a lane of their own."""

import random
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from ..buffer.lane import Lane
from ..hit import Hit, Reason
from ..install import Install
from . import receipts
from .loader import Loader

STORED = "stored"
SET_ASIDE = "set_aside"

BATCH_HITS = 25_000
BATCH_DAYS = 31  # each day of an insert is a part of its own, which ClickHouse builds in memory
KEPT_SECONDS = 8 * 86400  # next week's log can still continue the visits that this one left open


def lane_of(site_id: str) -> Lane:
    return Lane.named(f"past:{site_id}")


def store(install: Install, site_id: str, hits: Iterable[Hit]) -> Counter[str]:
    """Load the hits, which come in about the order of their times, and return once all are stored.

    The answer counts them by what became of them: STORED, SET_ASIDE or a `Reason`.
    """
    redis: Any = install.redis
    lane = lane_of(site_id)
    loader = Loader(install, lane)
    with _alone(redis, lane):
        for key in lane:
            redis.persist(key)
        loader.drain()  # what an interrupted run left
        before, known = _totals(redis, lane), 0
        # ClickHouse takes one batch while the next is made. No more than that waits, so memory is constant.
        with ThreadPoolExecutor(1) as thread:
            loading = thread.submit(loader.drain)
            for batch in _batches(hits):
                # The loader would drop these too, but it would count them as refusals, and their clock would
                # end the visits that the last run left open.
                loaded = receipts.already_loaded(install.clickhouse, batch, "")
                fresh = [hit for hit in batch if hit.receipt not in loaded]
                known += len(batch) - len(fresh)
                if fresh:
                    loading.result()
                    loader.batches.append(fresh, {}, fresh[-1].time, sys.maxsize)
                    loading = thread.submit(loader.drain)
            loading.result()
        totals = _totals(redis, lane) - before
        for key in (lane.stream, lane.state, lane.visits):
            redis.expire(key, KEPT_SECONDS)
    return totals + Counter({Reason.DUPLICATE: known})


def _batches(hits: Iterable[Hit]) -> Iterator[list[Hit]]:
    batch: list[Hit] = []
    days: set[int] = set()
    for hit in hits:
        days.add(hit.time // 86400)
        if len(batch) == BATCH_HITS or len(days) > BATCH_DAYS:
            yield batch
            batch, days = [], {hit.time // 86400}
        batch.append(hit)
    if batch:
        yield batch


def _totals(redis: Any, lane: Lane) -> Counter[str]:
    fields = {STORED: "stored", **{reason.value: f"refused:{reason}" for reason in Reason}}
    values = redis.hmget(lane.state, list(fields.values()))
    totals = Counter({name: int(value or 0) for name, value in zip(fields, values, strict=True)})
    totals[SET_ASIDE] = redis.xlen(lane.aside)
    return totals


@contextmanager
def _alone(redis: Any, lane: Lane) -> Iterator[None]:
    """Wait for other runs on this lane, whose clock would end our visits.

    The lock is a subscription: unlike a key, it goes the moment that its holder is killed.
    """
    while True:
        with redis.pubsub() as held:
            held.subscribe(lane.stream)
            held.get_message(timeout=None)
            if redis.pubsub_numsub(lane.stream)[0][1] == 1:
                yield
                return
        time.sleep(random.random())
