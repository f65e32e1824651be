"""How the buffer stands. The totals live in Redis, so they are right with any number of workers."""

from dataclasses import dataclass
from typing import Any

from redis import Redis

from .batches import oldest_entry
from .lane import KINDS, LIVE


@dataclass(frozen=True)
class Status:
    accepted: float
    stored: float
    refused: dict[str, float]
    backlog_hits: float
    backlog_bytes: float
    backlog_seconds: float
    batches: float
    insert_seconds: float
    set_aside: int
    failure: str  # why a loader's latest try failed; empty once a batch is stored


def status(redis: Redis) -> Status:
    pipeline: Any = redis.pipeline(transaction=False)
    state, set_aside, (now, _) = pipeline.hgetall(LIVE.state).xlen(LIVE.aside).time().execute()
    oldest = oldest_entry(redis, LIVE, KINDS, range(LIVE.shards))

    def total(name: str) -> float:
        return float(state.get(name.encode(), 0))

    prefix = b"refused:"
    return Status(
        accepted=total("accepted"),
        stored=total("stored"),
        refused={key.removeprefix(prefix).decode(): float(n) for key, n in state.items() if prefix in key},
        backlog_hits=max(total("accepted") - total("released"), 0) if total("bytes") else 0,
        backlog_bytes=total("bytes"),
        backlog_seconds=max(now - oldest // 1000, 0) if oldest else 0,
        batches=total("batches"),
        insert_seconds=total("insert_seconds"),
        set_aside=set_aside,
        failure=state.get(b"failure", b"").decode(),
    )
