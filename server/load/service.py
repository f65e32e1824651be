"""The loader's life: a batch a second, larger ones without a pause when behind, and patience with outages."""

import logging
import time
from contextlib import suppress
from threading import Event

from clickhouse_connect.driver.exceptions import ClickHouseError
from redis import OutOfMemoryError, RedisError

from .. import disk
from ..buffer import roster
from ..buffer.lane import LIVE
from ..counters.publisher import Publisher, touched_by
from ..install import Install
from . import upgrade
from .loader import Loader

log = logging.getLogger(__name__)

BATCH_SECONDS = 1.0  # ClickHouse makes a part of each insert, and wants about one a second
REPUBLISH_SECONDS = 30  # mends the roster if two edits raced, or a writer died before publishing
PARTING_SECONDS = 5


def run(install: Install, stopping: Event) -> None:
    """Until `stopping` is set; then load what is left, for a few seconds at most."""
    loader, counters = Loader(install, shares=True), Publisher(install)
    published = -float("inf")
    failure = ""
    while not stopping.is_set():
        began = time.monotonic()
        try:
            if began - published > REPUBLISH_SECONDS or not roster.is_published(install.redis):
                install.publish_sites()
                published = began
            has_work = upgrade.is_needed(install.redis, LIVE) or loader.batches.has_entries(BATCH_SECONDS)
            began = time.monotonic()
            if has_work and disk.loading_must_wait(install.settings):
                raise OSError(disk.trouble(install.settings))
            behind = _round(loader, counters, has_work)
            if failure:
                log.warning("Loading again")
            failure = ""
            if behind or not has_work:
                continue
        except (RedisError, ClickHouseError, OSError) as error:
            if not failure:
                log.warning("Hits wait in the buffer until this passes: %s", str(error)[:300])
            failure = str(error)[:300] or repr(error)
            with suppress(RedisError):
                loader.batches.report(failure)
            counters = Publisher(install)  # a batch may be released all the same, so it counts afresh
        stopping.wait(began + BATCH_SECONDS - time.monotonic())
    if not disk.loading_must_wait(install.settings):
        _part(loader, counters)


def _round(loader: Loader, counters: Publisher, has_work: bool) -> bool:
    """Returns whether more is waiting."""
    batches = loader.load_round() if has_work else []
    with suppress(OutOfMemoryError):  # loading is what makes room for the counts
        counters.publish(touched_by(hit for batch in batches for hit in batch.hits))
    return any(batch.full for batch in batches)


def _part(loader: Loader, counters: Publisher) -> None:
    deadline = time.monotonic() + PARTING_SECONDS
    try:
        counters.hand_over({})
        while (
            time.monotonic() < deadline and loader.batches.has_entries() and (batches := loader.load_round())
        ):
            counters.hand_over(touched_by(hit for batch in batches for hit in batch.hits))
    except RedisError, ClickHouseError:
        log.warning("Some hits stay in the buffer until the next start")
    loader.leave()
