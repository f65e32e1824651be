"""What an operator can do about an error of Redis or ClickHouse."""

from clickhouse_connect.driver.exceptions import OperationalError
from redis import ConnectionError as RedisConnectionError
from redis import OutOfMemoryError, ReadOnlyError
from redis import TimeoutError as RedisTimeoutError

from .. import disk
from ..data_folder import TITLES, ServerName, data_folder, is_embedded
from ..settings import Settings
from ..store.client import OUT_OF_MEMORY


def explained(error: Exception, settings: Settings) -> str:
    """The error's own words, and after them the remedy, where one is known."""
    words = str(error).partition("\n\n0. ")[0]  # without ClickHouse's stack trace
    return f"{words}\n{remedy(error, settings)}".strip()


def remedy(error: Exception, settings: Settings) -> str:
    if is_out_of_memory(error):
        if is_embedded(settings, "clickhouse"):
            return "ClickHouse is out of memory. Raise FOOTFALL_MEMORY_MB, or give the machine more."
        return (
            "ClickHouse is out of memory. Give its server more. "
            "If a query's own limit was reached, raise FOOTFALL_MEMORY_MB."
        )
    if isinstance(error, OutOfMemoryError):
        return f"Redis is at its memory limit. {for_full_redis(settings)}"
    if isinstance(error, ReadOnlyError):
        return f"Redis is a read-only replica. {for_read_only_redis(settings)}"
    if isinstance(error, RedisConnectionError | RedisTimeoutError):
        return for_silent_server("redis", settings)
    if isinstance(error, OperationalError):
        return for_silent_server("clickhouse", settings)
    if "NOT_ENOUGH_SPACE" in str(error) or "No space left" in str(error):
        return f"{disk.trouble(settings) or 'A disk is full. Free some space.'} Then run this again."
    return ""


def is_out_of_memory(error: Exception) -> bool:
    """By its text, since that is all that `doctor` has of the loader's latest error."""
    return f"Code: {OUT_OF_MEMORY}." in str(error) or "MEMORY_LIMIT_EXCEEDED" in str(error)


def for_silent_server(server: ServerName, settings: Settings) -> str:
    now = disk.space(settings, server)
    cause = disk.trouble(settings) if now and now.is_full else ""
    return f"{TITLES[server]} does not answer. {where_to_look(server, settings)} {cause}".strip()


def where_to_look(server: ServerName, settings: Settings) -> str:
    if is_embedded(settings, server):
        return f"Read {data_folder(settings) / server}.log, and restart Footfall if it stays so."
    return f"See that the server runs, and that FOOTFALL_{server.upper()}_URL and its rights are right."


def for_full_redis(settings: Settings) -> str:
    if is_embedded(settings, "redis"):
        return "Get a loader going, or raise FOOTFALL_MEMORY_MB."
    return "Get a loader going, or raise its maxmemory."


def for_read_only_redis(settings: Settings) -> str:
    if is_embedded(settings, "redis"):
        return "Restart Footfall."
    return "FOOTFALL_REDIS_URL must lead to the primary."
