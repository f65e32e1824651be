"""Connections to Redis. None retries by itself: an append whose answer was lost would be doubled."""

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from redis.backoff import NoBackoff

COLLECTOR_TIMEOUT_SECONDS = 3


def connect(url: str) -> redis.Redis:
    return redis.Redis.from_url(
        url, retry=redis.retry.Retry(NoBackoff(), 0), socket_timeout=30, socket_connect_timeout=5, protocol=2
    )


def connect_async(url: str) -> redis.asyncio.Redis:
    pool = redis.asyncio.BlockingConnectionPool.from_url(
        url,
        max_connections=16,
        timeout=COLLECTOR_TIMEOUT_SECONDS,
        retry=redis.asyncio.retry.Retry(NoBackoff(), 0),
        socket_timeout=COLLECTOR_TIMEOUT_SECONDS,
        socket_connect_timeout=COLLECTOR_TIMEOUT_SECONDS,
        protocol=2,
    )
    return redis.asyncio.Redis.from_pool(pool)
