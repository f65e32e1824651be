"""The random keys under which a day's addresses are hashed. Only Redis has them, and it destroys them."""

import secrets
from typing import cast

import redis
import redis.asyncio

IMPORT_SECONDS = 8 * 86400  # next week's log may still have lines of the same day


async def for_collectors(client: redis.asyncio.Redis, site_id: str, day: int, expires: int) -> bytes:
    key = secrets.token_bytes(16)
    earlier = await client.set(f"{{footfall}}:day-key:{site_id}:{day}", key, nx=True, get=True, exat=expires)
    return cast(bytes, earlier or key)


def for_imports(client: redis.Redis, site_id: str, day: int) -> bytes:
    key = secrets.token_bytes(16)
    earlier = client.set(
        f"{{footfall}}:import-key:{site_id}:{day}", key, nx=True, get=True, ex=IMPORT_SECONDS
    )
    return cast(bytes, earlier or key)
