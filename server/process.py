"""Sets up a process that many hits pass through, for speed within its memory."""

import ctypes
import gc
import sys

from .budget import MB, Budget
from .enrich import memo

# glibc's parameters for mallopt.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune(budget: Budget) -> None:
    # clickhouse-connect imports these wherever they are installed, at a cost of 70 MB.
    for unwanted in ("numpy", "pandas", "polars", "pyarrow"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    memo.limit(budget.memos)
    gc.freeze()
    gc.set_threshold(50_000)  # hits are many objects and few cycles, and a collection stalls them all
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        # Or else each thread would keep the memory of the largest batch or body that it has seen.
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, MB)
        mallopt(_TRIM_THRESHOLD, 4 * MB)
