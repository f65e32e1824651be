"""Starts the services that have no URL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from ..budget import MB, budget
from ..settings import Settings
from . import ServiceError
from .clickhouse import ClickHouse
from .folder import Folder
from .lease import Lease
from .redis import Redis


@contextmanager
def started(settings: Settings) -> Iterator[Settings]:
    root = Path(settings.data_dir).expanduser().absolute()
    wanted: list[ClickHouse | Redis] = []
    if not settings.clickhouse_url:  # the slower one first
        wanted.append(ClickHouse(Folder(root, "clickhouse"), budget(settings)))
    if not settings.redis_url:
        wanted.append(Redis(Folder(root, "redis"), budget(settings)))
    urls: dict[str, str] = {}
    with ExitStack() as stack:
        try:
            for service in wanted:
                service.folder.create()
            leases = [stack.enter_context(Lease(service)) for service in wanted]
            for service, lease in zip(wanted, leases, strict=True):
                lease.wait_until_ready()
                urls |= service.urls(lease.login)
        except OSError as error:
            raise ServiceError(f"Cannot use the data folder {root}: {error}") from error
        shares = {"buffer_mb": budget(settings).buffer // MB, "query_memory_mb": budget(settings).query // MB}
        yield replace(settings, data_dir=str(root), **urls, **shares)
