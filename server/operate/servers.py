"""Whether a Redis and a ClickHouse are fit to hold hits."""

import re
from typing import Any

from clickhouse_connect.driver import Client
from redis import ResponseError

from ..install import Install

OLDEST_REDIS = (7, 0)  # script flags, SET with both NX and GET, EXPIRE NX
OLDEST_CLICKHOUSE = (26, 7)  # the setting allow_dimensions_outside_sorting_key


def check(install: Install) -> list[str]:
    """Warnings about the servers. ValueError refuses one that Footfall cannot work with."""
    warnings = check_redis(install.redis)
    check_clickhouse(install.clickhouse, install.settings.clickhouse_cluster)
    return warnings


def check_redis(redis: Any) -> list[str]:
    """All that a collector needs, since it starts while ClickHouse is down."""
    info = redis_info(redis)
    # Valkey gives the version of the Redis that it grew from, 7.2, beside its own.
    require("Redis", str(info["redis_version"]), OLDEST_REDIS)
    if "aof_enabled" not in info:
        return [
            "This Redis login may not ask how Redis is set up. Acknowledged hits can be lost unless it has "
            "`appendonly yes`, `appendfsync always` and `maxmemory-policy noeviction`."
        ]
    warnings = []
    if (policy := info.get("maxmemory_policy", "unknown")) != "noeviction":
        warnings.append(
            f"Redis may evict waiting hits when it is full: its maxmemory-policy is {policy}. "
            "Set `maxmemory-policy noeviction`."
        )
    if not info["aof_enabled"]:
        warnings.append(
            "Redis forgets waiting hits when it restarts. Set `appendonly yes` and `appendfsync always`."
        )
        return warnings
    try:
        syncing = redis.config_get("appendfsync", "no-appendfsync-on-rewrite")
    except ResponseError:  # hosted servers disable CONFIG
        syncing = {}
    if not syncing:
        warnings.append(
            "Redis does not say how often it syncs. Unless it has `appendfsync always`, a power loss "
            "can take acknowledged hits."
        )
    elif syncing["appendfsync"] != "always" or syncing.get("no-appendfsync-on-rewrite") == "yes":
        warnings.append(
            "Redis confirms hits before they are on disk, so a power loss can take acknowledged ones. "
            "Set `appendfsync always` and `no-appendfsync-on-rewrite no`."
        )
    return warnings


def redis_info(redis: Any) -> dict[str, Any]:
    """Only the version, where INFO is forbidden: hosted services count it as dangerous."""
    try:
        return dict(redis.info())
    except ResponseError:
        version = redis.eval("return redis.REDIS_VERSION", 0)  # scripts know it since 7.0
        return {"redis_version": version.decode() if version else "6 or older"}


def check_clickhouse(client: Client, cluster: str) -> None:
    require("ClickHouse", str(client.server_version), OLDEST_CLICKHOUSE)
    if not cluster:
        return
    sql = "SELECT uniqExact(shard_num) FROM system.clusters WHERE cluster = {cluster:String}"
    ((shards,),) = client.query(sql, {"cluster": cluster}).result_rows
    if shards != 1:
        found = f"{cluster} has {shards} shards" if shards else f"ClickHouse has no cluster named {cluster}"
        raise ValueError(f"FOOTFALL_CLICKHOUSE_CLUSTER must name one shard's replicas, but {found}.")


def require(server: str, version: str, oldest: tuple[int, int]) -> None:
    if tuple(map(int, re.findall(r"\d+", version))) < oldest:
        raise ValueError(f"{server} {version} is too old: Footfall needs {oldest[0]}.{oldest[1]} or newer.")
