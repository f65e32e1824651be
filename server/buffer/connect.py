"""Connections to Redis. None retries by itself: an append whose answer was lost would be doubled.

After a failover the address leads to a new primary, while open connections stay with the old one. So once any
connection sees a sign of that, each connection of the process is opened afresh before its next command.
"""

import asyncio
import time
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from redis.backoff import NoBackoff

COMMAND_TIMEOUT_SECONDS = 30
COLLECTOR_TIMEOUT_SECONDS = 3
LIFETIME_SECONDS = 60  # a process that only reads gets no sign from a demoted server

# UNBLOCKED ends a blocked read at a demotion. NOREPLICAS comes from a primary that its replicas have left.
_DEMOTION_CODES = ("READONLY", "MASTERDOWN", "UNBLOCKED", "NOREPLICAS")
_last_sign = 0.0


def connect(url: str, timeout_seconds: float = COMMAND_TIMEOUT_SECONDS) -> redis.Redis:
    pool = redis.ConnectionPool.from_url(
        url,
        retry=redis.retry.Retry(NoBackoff(), 0),
        socket_timeout=timeout_seconds,
        socket_connect_timeout=min(timeout_seconds, 5),
        protocol=2,
    )
    pool.connection_class = _mixed(_Following, pool.connection_class)
    return redis.Redis.from_pool(pool)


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
    pool.connection_class = _mixed(_FollowingAsync, pool.connection_class)
    return redis.asyncio.Redis.from_pool(pool)


class Link:
    """A connection for one task alone, which saves each command the way through the client and its pool."""

    def __init__(self, client: redis.asyncio.Redis) -> None:
        self._pool = client.connection_pool
        self._connection = self._pool.make_connection()  # type: ignore[no-untyped-call]
        self._connection.socket_timeout = None  # it would start a task for each write
        self._answered = 0.0

    async def run(self, *command: str | int | bytes) -> Any:
        try:
            async with asyncio.timeout(COLLECTOR_TIMEOUT_SECONDS):
                if time.monotonic() - self._answered > 1:  # Redis may have closed it, or been demoted
                    await self._pool.ensure_connection(self._connection)
                self._answered = 0
                await self._connection.send_command(*command, check_health=False)
                answer = await self._connection.read_response()
                self._answered = time.monotonic()
                return answer
        except TimeoutError:
            await self._connection.disconnect(nowait=True)
            _notice(error := redis.TimeoutError("Redis does not answer"))
            raise error from None


def _mixed(following: type, transport: type) -> type:
    """The URL chooses the transport: TCP, TLS or a Unix socket."""
    return type(transport.__name__, (following, transport), {})


def _notice(error: redis.RedisError) -> None:
    global _last_sign
    if isinstance(error, redis.ConnectionError | redis.TimeoutError) or error.status_code in _DEMOTION_CODES:
        _last_sign = time.monotonic()


def _is_stale(opened: float) -> bool:
    return opened <= max(_last_sign, time.monotonic() - LIFETIME_SECONDS)


class _Following(redis.connection.AbstractConnection):
    """The pool calls `connect` whenever it lends a connection. Every answer passes `read_response`."""

    _opened = 0.0

    def connect(self) -> None:
        if _is_stale(self._opened):
            self.disconnect()  # type: ignore[no-untyped-call]
            self._opened = time.monotonic()
        super().connect()  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except redis.RedisError as error:
            _notice(error)
            raise


class _FollowingAsync(redis.asyncio.connection.AbstractConnection):
    _opened = 0.0

    async def connect(self) -> None:
        if _is_stale(self._opened):
            await self.disconnect(nowait=True)
            self._opened = time.monotonic()
        await super().connect()  # type: ignore[no-untyped-call]

    async def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return await super().read_response(*arguments, **options)
        except redis.RedisError as error:
            _notice(error)
            raise
