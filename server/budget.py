"""One memory budget for all of Footfall's processes, and each part's share of it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .data_folder import is_embedded
from .settings import Settings

MB = 1 << 20

LEAST_MB = 768
LEAST_WITHOUT_ENGINE_MB = 256
WORKER_MB = 64  # for each but the first
MOST_WORKERS = 4  # by default
PROGRAMS_MB = 480  # the processes' code and interpreters, with one command beside `serve`


@dataclass(frozen=True)
class Budget:
    """In bytes. The shares are peaks, and do not all come at once."""

    total: int
    engine: int  # all that the embedded ClickHouse allocates
    query: int  # one report, and all analysts together
    insert: int  # one of the loader's inserts, which is split if it needs more
    redis: int  # all that the embedded Redis holds
    buffer: int  # the waiting hits
    counters: int  # one site's public counts
    requests: int  # a worker's unfinished requests; and again its large bodies, and its waiting hits
    memos: int  # a process's remembered pages, referrers and browsers
    visits: int  # a loader's cache of open visits
    batch: int  # the entries that a loader takes at once


@cache
def budget(settings: Settings) -> Budget:
    """An external server's memory is its own, so its limits do not follow from ours."""
    total = settings.memory_mb * MB or machine_memory()
    spare = max(total, LEAST_MB * MB) - PROGRAMS_MB * MB

    def share(fraction: float, most_mb: int) -> int:
        return min(int(spare * fraction) // MB, most_mb) * MB

    engine = 100 * MB + share(0.4, 2**30)
    query = min(engine * 6 // 10 // MB, 2048) * MB if is_embedded(settings, "clickhouse") else 2048 * MB
    buffer = settings.buffer_mb * MB or (share(0.1, 1024) if is_embedded(settings, "redis") else 1024 * MB)
    return Budget(
        total=total,
        engine=engine,
        query=settings.query_memory_mb * MB or query,
        insert=min(engine // 3, 2048 * MB),
        redis=buffer * 5 // 4 + 24 * MB + share(0.03, 1024),
        buffer=buffer,
        counters=share(0.03, 64),
        requests=share(0.03, 128),
        memos=share(0.03, 128),
        visits=settings.visits_mb * MB or share(0.04, 1024),
        batch=share(0.008, 24),
    )


def require_enough(settings: Settings, workers: int = 1) -> None:
    least = LEAST_MB if is_embedded(settings, "clickhouse") else LEAST_WITHOUT_ENGINE_MB
    least += WORKER_MB * (workers - 1)
    if (megabytes := budget(settings).total // MB) < least:
        has = "FOOTFALL_MEMORY_MB is" if settings.memory_mb else "this machine or container has"
        needing = f"With {workers} workers, Footfall" if workers > 1 else "Footfall"
        raise ValueError(f"{needing} needs at least {least} MB of memory, but {has} {megabytes}.")


def default_workers(settings: Settings) -> int:
    return max(min((os.cpu_count() or 1) // 2, budget(settings).total // (1024 * MB), MOST_WORKERS), 1)


def machine_memory(root: Path = Path("/")) -> int:
    """The machine's, or the lowest limit on this process's control group or on one above it."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # a container sees only its own group; `max` is no limit
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> list[Path]:
    groups, files = root / "proc/self/cgroup", []
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        for group in (Path(path.lstrip("/")), *Path(path.lstrip("/")).parents):
            if not controllers:  # version 2
                files += [root / "sys/fs/cgroup" / group / name for name in ("memory.max", "memory.high")]
            elif "memory" in controllers.split(","):
                files.append(root / "sys/fs/cgroup/memory" / group / "memory.limit_in_bytes")
    return files
