"""The loader's life: a batch a second, larger ones without a pause when behind, and patience with outages."""

import logging
import time
from threading import Event

from clickhouse_connect.driver.exceptions import ClickHouseError
from redis import RedisError

from ..buffer import roster
from ..buffer.batches import BATCH_BYTES
from ..counters.publisher import Publisher, touched_by
from ..install import Install
from .loader import Loader

log = logging.getLogger(__name__)

BATCH_SECONDS = 1.0  # ClickHouse makes a part of each insert, and wants about one a second
REPUBLISH_SECONDS = 30  # mends the roster if two edits raced, or a writer died before publishing
PARTING_SECONDS = 5


def run(install: Install, stopping: Event) -> None:
    """Until `stopping` is set; then load what is left, for a few seconds at most."""
    loader, counters = Loader(install), Publisher(install)
    published = -float("inf")
    failing = False
    while not stopping.is_set():
        began = time.monotonic()
        try:
            if began - published > REPUBLISH_SECONDS or not roster.is_published(install.redis):
                install.publish_sites()
                published = began
            loader.batches.wait(BATCH_SECONDS)
            began, batch = time.monotonic(), loader.batches.seal()
            counters.publish(touched_by(loader.load(batch) if batch else ()))
            if failing:
                log.warning("Loading again")
            failing = False
            if batch is None or batch.bytes >= BATCH_BYTES:
                continue
        except (RedisError, ClickHouseError) as error:
            if not failing:
                log.warning("Hits wait in the buffer until this passes: %s", str(error)[:300])
            failing = True
            counters = Publisher(install)  # a batch may be released all the same, so it counts afresh
        stopping.wait(began + BATCH_SECONDS - time.monotonic())
    _part(loader)


def _part(loader: Loader) -> None:
    deadline = time.monotonic() + PARTING_SECONDS
    try:
        while time.monotonic() < deadline and (batch := loader.batches.seal()):
            loader.load(batch)
    except (RedisError, ClickHouseError):
        log.warning("Some hits stay in the buffer until the next start")
