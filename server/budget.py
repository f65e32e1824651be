"""One memory budget for all of Footfall's processes, and each part's share of it."""

import os
from dataclasses import dataclass
from functools import cache

from .settings import Settings

MB = 1 << 20
LEAST_MB = 768
SYSTEM_SHARE = 0.1  # of a machine, left to its kernel and other programs
PROGRAMS_MB = 480  # the processes' code and interpreters, with one command beside `serve`


@dataclass(frozen=True)
class Budget:
    """In bytes."""

    total: int
    engine: int  # all that the embedded ClickHouse allocates
    query: int  # one report, and all analysts together
    redis: int  # all that the embedded Redis holds
    requests: int  # a worker's unfinished requests; and again its large bodies, and its waiting hits
    memos: int  # a process's remembered pages, referrers and browsers
    buffer: int  # the waiting hits
    visits: int  # a loader's cache of open visits
    insert: int  # what the engine may use for one insert
    batch: int  # the entries that a loader takes at once
    slice_hits: int  # not bytes: the hits of one insert


@cache
def budget(settings: Settings) -> Budget:
    total = settings.memory_mb * MB or machine_memory()
    spare = max(total, LEAST_MB * MB) - PROGRAMS_MB * MB
    engine = spare * 6 // 10
    buffer = settings.buffer_mb * MB or min(spare // 10, 1024 * MB)
    return Budget(
        total=total,
        engine=engine,
        query=settings.query_memory_mb * MB or min(engine // 2, 2048 * MB),
        redis=buffer * 5 // 4 + min(spare // 20, 1024 * MB),
        requests=min(spare // 32, 128 * MB),
        memos=spare // 32,
        buffer=buffer,
        visits=settings.visits_mb * MB or min(spare // 25, 1024 * MB),
        insert=min(engine // 3, 2048 * MB),
        batch=min(spare // 128, 24 * MB),
        slice_hits=min(spare // (128 << 10), 16_000),
    )


def machine_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
