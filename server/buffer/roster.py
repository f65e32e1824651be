"""The copy of the sites in Redis, with which collectors work, and restart, while ClickHouse is down."""

from collections.abc import Iterable

import msgspec
import redis
import redis.asyncio

from ..sites import Site

KEY = "{footfall}:sites"
_PUBLISHED = "published"  # tells "no such site" from "no roster"
_RESTORING = "restoring"  # while it is there, a roster without sites is not published


class Missing(redis.RedisError):
    """Redis is new or was emptied, and the sites are not published yet."""


def publish(client: redis.Redis, sites: Iterable[Site], deleted: Iterable[str] = ()) -> None:
    fields = [part for site in sites for part in (site.id, msgspec.json.encode(site))]
    client.eval(_PUBLISH, 1, KEY, len(fields) + 2, _PUBLISHED, "", *fields, *deleted)


def await_restore(client: redis.Redis) -> None:
    """Until there are sites, hits get 503 and are sent again, where `unknown_site` would be final."""
    client.hset(KEY, _RESTORING, "")
    client.hdel(KEY, _PUBLISHED)


def end_restore(client: redis.Redis) -> None:
    client.hdel(KEY, _RESTORING)


def is_published(client: redis.Redis) -> bool:
    return bool(client.hexists(KEY, _PUBLISHED))


async def read(client: redis.asyncio.Redis, site_id: str) -> Site | None:
    published, site = await client.hmget(KEY, [_PUBLISHED, site_id])
    if published is None:
        raise Missing("The sites are not in Redis yet")
    return msgspec.json.decode(site, type=Site) if site else None


_PUBLISH = f"""#!lua flags=allow-oom
if redis.call('HEXISTS', KEYS[1], '{_RESTORING}') == 1 then
  if ARGV[1] == '2' then return end
  redis.call('HDEL', KEYS[1], '{_RESTORING}')
end
local last = tonumber(ARGV[1]) + 1
for i = 2, last, 2 do
  if redis.call('HGET', KEYS[1], ARGV[i]) ~= ARGV[i + 1] then
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
  end
end
for i = last + 1, #ARGV do redis.call('HDEL', KEYS[1], ARGV[i]) end
"""
