"""The copy of the CDN settings in Redis, where collectors read them."""

import msgspec
import redis
import redis.asyncio

from ..settings import CdnSettings

KEY = "{footfall}:cdn"

_PUBLISH = """#!lua flags=allow-oom
if redis.call('GET', KEYS[1]) ~= ARGV[1] then redis.call('SET', KEYS[1], ARGV[1]) end
"""


def publish(client: redis.Redis, settings: CdnSettings) -> None:
    client.eval(_PUBLISH, 1, KEY, msgspec.json.encode(settings))


async def read(client: redis.asyncio.Redis) -> CdnSettings | None:
    """None if Redis is new or was emptied, until the loader publishes them again."""
    stored = await client.get(KEY)
    return msgspec.json.decode(stored, type=CdnSettings) if stored else None
