"""Whether Redis takes writes, proved by one: INFO may be forbidden, and does not tell of every refusal."""

from typing import Literal

from redis import OutOfMemoryError, ReadOnlyError, Redis, ResponseError

Obstacle = Literal["redis_full", "redis_read_only", "redis_cannot_write"]

_KEY = "{footfall}:probe"


def obstacle(redis: Redis) -> tuple[Obstacle, str] | None:
    """Why Redis refuses writes, with its own words. Raises RedisError if it does not answer."""
    try:
        try:
            redis.set(_KEY, "", px=1)
        except ReadOnlyError:  # a new connection may lead to a new primary
            redis.set(_KEY, "", px=1)
    except OutOfMemoryError as error:
        return "redis_full", str(error)
    except ReadOnlyError as error:
        return "redis_read_only", str(error)
    except ResponseError as error:
        return "redis_cannot_write", str(error)
    return None
