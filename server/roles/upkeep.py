"""What `serve` does about disk space and merges, for as long as it runs."""

import logging
import time
from typing import NoReturn

from clickhouse_connect.driver.exceptions import ClickHouseError

from .. import disk
from ..install import Install
from ..settings import Settings
from ..store import history, retention

log = logging.getLogger(__name__)

EXPIRY_SECONDS = 600


def free_space(install: Install) -> NoReturn:
    """Drop the days that expire, since a part's own date is later once the retention has been lowered."""
    while True:
        try:
            retention.expire(install.clickhouse)
        except (ClickHouseError, ValueError) as error:
            log.warning("Old hits stay on the disk until the next try: %.300s", error)
        time.sleep(EXPIRY_SECONDS)


def merge_visits(install: Install) -> NoReturn:
    while True:
        time.sleep(history.QUIET_SECONDS)
        try:
            if not disk.trouble(install.settings):
                history.merge_days(install.clickhouse)
        except ClickHouseError as error:
            log.warning("Some days' reports stay slower until the next try: %.300s", error)
            time.sleep(EXPIRY_SECONDS)


def report_disk(settings: Settings) -> NoReturn:
    was_full = False
    while True:
        trouble = disk.trouble(settings)
        if bool(trouble) != was_full:
            log.warning(trouble or "The disk has room again")
        was_full = bool(trouble)
        time.sleep(1)
