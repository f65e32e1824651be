"""ClickHouse has no transactions, so a change that reads records before it writes them takes this lock."""

from redis.lock import Lock

from ..install import Install


def exclusive(install: Install) -> Lock:
    """Held across every process and node; given up after a minute if its holder has died."""
    lock: Lock = install.redis.lock("{footfall}:records:lock", timeout=60, sleep=0.02, blocking_timeout=15)
    return lock
