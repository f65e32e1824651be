"""Starts the services that have no URL."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from msgspec.structs import replace

from .. import disk
from ..budget import MB, budget, require_enough
from ..data_folder import data_folder
from ..settings import Settings
from . import ServiceError
from .clickhouse import ClickHouse
from .folder import Folder
from .lease import Lease
from .redis import Redis


@contextmanager
def started(
    settings: Settings, seconds: float, failures: dict[str, ServiceError] | None
) -> Iterator[Settings]:
    require_enough(settings)
    root, deadline = data_folder(settings), time.monotonic() + seconds
    wanted: list[ClickHouse | Redis] = []
    if not settings.clickhouse_url:  # the slower one first
        wanted.append(ClickHouse(Folder(root, "clickhouse"), budget(settings)))
    if not settings.redis_url:
        wanted.append(Redis(Folder(root, "redis"), budget(settings)))

    @contextmanager
    def attempt(folder: Folder) -> Iterator[None]:
        try:
            yield
        except (OSError, ServiceError) as error:
            said = f"Cannot use the data folder {root}: {error}" if isinstance(error, OSError) else str(error)
            failure = ServiceError(f"{said}\n{_room_to_start(settings)}".strip())
            if failures is None:
                raise failure from error
            failures[folder.name] = failure

    urls: dict[str, str] = {}
    with ExitStack() as stack:
        leases = {}
        for service in wanted:
            with attempt(service.folder):
                service.folder.create()
                leases[service] = stack.enter_context(Lease(service, deadline))
        for service, lease in leases.items():
            with attempt(service.folder):
                lease.wait_until_ready()
                urls |= service.urls(lease.login)
        yield replace(settings, data_dir=str(root), **urls)


def _room_to_start(settings: Settings) -> str:
    """Empty unless the disk may be the cause. A lower retention is no remedy here: it needs a start."""
    now = disk.space(settings)
    if now is None or (now.has_inodes and now.free >= now.whole_reserve):
        return ""
    needed = f"{now.whole_reserve // MB + 1} MB" if now.has_inodes else f"{disk.FEWEST_INODES} inodes"
    return f"{now.shortage} Free {needed} there, so that Footfall can start and delete old hits."
