"""Who is at work on something. One who stops renewing the lease, being frozen or dead, is soon left out."""

import random
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from redis import Redis, RedisError

LEASE_SECONDS = 3


class Leases:
    def __init__(self, redis: Redis, key: str) -> None:
        self._redis = redis
        self._key = key
        self._renew: Any = redis.register_script(_RENEW)

    def renew(self, owner: str) -> list[str]:
        """Returns all who hold a lease now, in order."""
        return sorted(each.decode() for each in self._renew([self._key], [owner, LEASE_SECONDS]))

    def give_up(self, owner: str) -> None:
        with suppress(RedisError):  # then it lapses
            self._redis.hdel(self._key, owner)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait until nobody else holds a lease, and keep others waiting."""
        owner = secrets.token_hex(8)
        while self.renew(owner) != [owner]:
            self.give_up(owner)
            time.sleep(random.random())
        try:
            with self.kept(owner):
                yield
        finally:
            self.give_up(owner)

    @contextmanager
    def kept(self, owner: str) -> Iterator[None]:
        """Slow work is no reason to lose the lease."""
        ended = Event()

        def keep() -> None:
            while not ended.wait(LEASE_SECONDS / 4):
                with suppress(RedisError):
                    self.renew(owner)

        keeping = Thread(target=keep, daemon=True)
        keeping.start()
        try:
            yield
        finally:
            ended.set()
            keeping.join()


# A lease from the future has lapsed too: Redis' clock was set back.
_RENEW = """#!lua flags=allow-oom
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
redis.call('HSET', KEYS[1], ARGV[1], now)
redis.call('EXPIRE', KEYS[1], 60)
local leases, holders = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #leases, 2 do
  if math.abs(now - leases[i + 1]) < tonumber(ARGV[2]) then
    holders[#holders + 1] = leases[i]
  else
    redis.call('HDEL', KEYS[1], leases[i])
  end
end
return holders
"""
