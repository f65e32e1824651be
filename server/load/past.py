"""Stores hits that happened long ago, such as a log's, through a lane of their own."""

import os
import pickle
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

from clickhouse_connect.driver.exceptions import ClickHouseError
from redis import RedisError

from ..buffer.lane import Entry, Lane, decode, encode
from ..buffer.leases import Leases
from ..hit import Hit, Reason
from ..install import Install
from ..process import tune
from ..settings import Settings
from ..store.client import when_memory_allows
from . import receipts
from .loader import Loader
from .rows import browser_of

STORED = "stored"
SET_ASIDE = "set_aside"

BATCH_HITS = 25_000
BATCH_DAYS = 31  # each day of an insert is a part of its own, which ClickHouse builds in memory
LATE_SECONDS = 300  # Apache dates a line by its request's start, and writes it at the end
KEPT_SECONDS = 8 * 86400
_HIT_BYTES = 600  # of an entry, at most
_HITS_AN_APPEND = 2000  # Redis keeps the memory that a script's arguments took

_MINUTES_WITH_RECEIPTS = (
    f"SELECT DISTINCT minute FROM {receipts.TABLE} WHERE site = %s AND minute BETWEEN %s AND %s"
)


def lane_of(site_id: str) -> Lane:
    return Lane(f"past:{site_id}")


def store(install: Install, site_id: str, hits: Iterable[Hit]) -> Counter[str]:
    """Load the hits, which come in about the order of their times, and return once all are stored.

    The answer counts them by what became of them: STORED, SET_ASIDE or a `Reason`. A second process loads
    them while this one makes them, and the pipe between the two keeps memory constant.
    """
    loader: Any = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, site_id],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | install.settings.environment(),
        process_group=0,  # Ctrl-C is for this process to answer
    )
    try:
        with suppress(BrokenPipeError), loader.stdin:  # if it has failed, its answer says why
            for batch in in_batches(hits, min(install.budget.batch // _HIT_BYTES, BATCH_HITS)):
                pickle.dump(encode(Entry(0, batch)), loader.stdin)
                loader.stdin.flush()
        answer = loader.stdout.read()
    finally:
        loader.kill()
        loader.wait()
        loader.stdout.close()
    outcomes = pickle.loads(answer) if answer else "The loader was stopped."
    if isinstance(outcomes, str):
        raise OSError(f"Not all hits were stored. {outcomes}")
    return Counter(outcomes)


def load(install: Install, site_id: str, batches: Iterable[Sequence[Hit]]) -> Counter[str]:
    """What the second process does."""
    redis: Any = install.redis
    lane = lane_of(site_id)
    loader = Loader(install, lane)
    with Leases(redis, lane.key("runs")).alone():  # another run's hits would be counted as ours
        for key in (lane.state, *lane.streams):
            redis.persist(key)
        _load_all(loader)  # what an interrupted run left
        before, dropped = _totals(redis, lane), Counter[str]()
        with ThreadPoolExecutor(1) as thread:  # ClickHouse takes one batch while the next is sifted
            loading = thread.submit(_load_all, loader)
            for batch in batches:
                if fresh := when_memory_allows(partial(_sift, install, site_id, batch, dropped)):
                    loading.result()
                    fresh.sort(key=attrgetter("time"))
                    for at in range(0, len(fresh), _HITS_AN_APPEND):
                        # Nothing waits behind them in this lane, so none is taken for past.
                        loader.batches.append(fresh[at : at + _HITS_AN_APPEND], {}, 0, sys.maxsize)
                    loading = thread.submit(_load_all, loader)
            loading.result()
        loader.leave()
        totals = _totals(redis, lane) - before
        for key in (lane.state, *lane.streams):
            redis.expire(key, KEPT_SECONDS)
    return totals + dropped


def _load_all(loader: Loader) -> None:
    """Also through a pause."""
    when_memory_allows(loader.drain)
    while loader.batches.has_entries():
        time.sleep(0.2)
        when_memory_allows(loader.drain)


def _sift(install: Install, site_id: str, hits: Sequence[Hit], dropped: Counter[str]) -> list[Hit]:
    """Without robots and what is stored already.

    The loader would drop them too. But each import of a file would then add them to the owner's refusals.
    """
    people = [hit for hit in hits if browser_of(hit)]
    # Asking for each receipt costs more than storing it, and most minutes of a new log have none.
    minutes = [hit.receipt_minute for hit in hits]
    found = install.clickhouse.query(_MINUTES_WITH_RECEIPTS, [site_id, min(minutes), max(minutes)])
    taken = {minute for (minute,) in found.result_rows}
    doubtful = [hit for hit in people if hit.receipt_minute in taken]
    loaded = receipts.already_loaded(install.clickhouse, doubtful, "")
    fresh = [hit for hit in people if not loaded.has(hit)]
    dropped.update({Reason.ROBOT: len(hits) - len(people), Reason.DUPLICATE: len(people) - len(fresh)})
    return fresh


def in_batches(hits: Iterable[Hit], size: int = BATCH_HITS) -> Iterator[list[Hit]]:
    """The loader sorts each batch. A batch's last minutes wait for the next, which may have earlier hits."""
    batch: list[Hit] = []
    days: set[int] = set()
    for hit in hits:
        now = hit.time
        days.add(now // 86400)
        if len(batch) == size or len(days) > BATCH_DAYS:
            near = sorted(
                (each for each in batch if abs(each.time - now) <= LATE_SECONDS), key=attrgetter("time")
            )
            cut = max(len(near) - size // 2, 0)
            yield [each for each in batch if abs(each.time - now) > LATE_SECONDS] + near[:cut]
            batch, days = near[cut:], {now // 86400}
        batch.append(hit)
    if batch:
        yield batch


def _totals(redis: Any, lane: Lane) -> Counter[str]:
    fields = {STORED: "stored", **{reason.value: f"refused:{reason}" for reason in Reason}}
    values = redis.hmget(lane.state, list(fields.values()))
    totals = Counter({name: int(value or 0) for name, value in zip(fields, values, strict=True)})
    totals[SET_ASIDE] = redis.xlen(lane.aside)
    return totals


def _received() -> Iterator[Sequence[Hit]]:
    with suppress(EOFError, pickle.UnpicklingError):  # the end, or a sender that was killed in mid-batch
        while True:
            yield decode(pickle.load(sys.stdin.buffer)).hits


def _main(site_id: str) -> None:
    install = Install(Settings.from_environment())
    tune(install.budget)
    answer: Counter[str] | str
    try:
        answer = load(install, site_id, _received())
    except (RedisError, ClickHouseError) as error:
        answer = str(error)[:2000]
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), pickle.dumps(answer))


if __name__ == "__main__":
    _main(*sys.argv[1:])
