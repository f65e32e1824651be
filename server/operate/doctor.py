"""Looks an install over. Each finding that is not fine says how to put it right."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from threading import Thread
from typing import Any, Literal, NamedTuple

from clickhouse_connect.driver.exceptions import ClickHouseError
from redis import RedisError

from .. import disk, reports
from ..buffer import probe
from ..buffer.batches import PAUSE, Batches
from ..buffer.lane import LIVE
from ..buffer.status import status
from ..data_folder import TITLES, ServerName
from ..install import Install
from ..store.retention import HITS, VISITS, kept_days
from ..store.space import free_bytes
from . import aside, servers, tables
from .advice import explained, for_full_redis, for_read_only_redis, for_silent_server, remedy, where_to_look

START_SECONDS = 10  # for embedded servers that another command has started
ANSWER_SECONDS = 10  # for a server's own topic
CHECK_SECONDS = 30  # for any other
LOADER_SECONDS = 10
BEHIND_SECONDS = 30
SKEW_SECONDS = 5
MANY_PARTS = 300  # in one partition; ClickHouse slows inserts at 1,000
LITTLE_SPACE, NO_SPACE = 5 << 30, 1 << 30

Level = Literal["ok", "warning", "fault"]
Said = Iterator[tuple[Level, str]]


class Finding(NamedTuple):
    level: Level
    topic: str
    text: str


def examine(install: Install, unstarted: Mapping[str, Exception] | None = None) -> Iterator[Finding]:
    """A server that does not answer is one fault, and what needs it is not looked at.

    `unstarted` says, by name, why embedded servers could not be started.
    """
    away, settings = set[str](), install.settings
    for topic, (check, needs) in CHECKS.items():
        if topic == "disk" and (text := disk.trouble(settings)):  # this needs no server
            yield Finding("fault", topic, text)
        elif unstarted and (failure := unstarted.get(topic)):
            away.add(topic)
            yield Finding("fault", topic, f"{failure} {remedy(failure, settings)}".strip())
        elif away.isdisjoint(needs):
            seconds = CHECK_SECONDS if needs else ANSWER_SECONDS
            try:
                said = _in_background(check, install).result(seconds)
                yield from (Finding(level, topic, text) for level, text in said)
            except TimeoutError:
                asked = [server for server in TITLES if server in (topic, *needs)]
                away.update([topic, *asked])
                text = " Or: ".join(for_silent_server(server, settings) for server in asked)
                yield Finding("fault", topic, f"Gave up after {seconds} seconds. {text}")
            except ValueError as error:
                away.add(topic)
                yield Finding("fault", topic, str(error))
            except (RedisError, ClickHouseError) as error:
                away.add(topic)
                server: ServerName = "redis" if isinstance(error, RedisError) else "clickhouse"
                text = remedy(error, settings) or where_to_look(server, settings)
                yield Finding("fault", topic, f"{text} {str(error)[:300]}")


def _in_background(check: Callable[[Install], Said], install: Install) -> Future[list[tuple[Level, str]]]:
    """In a thread that can be left behind. An executor would wait for it when the process ends."""
    future = Future[list[tuple[Level, str]]]()

    def run() -> None:
        try:
            future.set_result(list(check(install)))
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _redis(install: Install) -> Said:
    redis, settings = install.redis, install.settings
    warnings, info = servers.check_redis(redis), servers.redis_info(redis)
    name = "valkey" if "valkey_version" in info else "redis"
    yield "ok", f"{name.title()} {info[f'{name}_version']}{'' if warnings else ', syncing every write'}"
    yield from (("warning", warning) for warning in warnings)
    match probe.obstacle(redis):
        case "redis_full", _:
            yield "fault", f"Redis is at its memory limit, so hits get 503. {for_full_redis(settings)}"
        case "redis_read_only", _:
            yield "fault", f"Redis is a read-only replica, so hits get 503. {for_read_only_redis(settings)}"
        case _, words:
            yield "fault", f"Redis refuses writes, so hits get 503. It says: {words}"
        case None if info.get("used_memory", 0) > 0.9 * (info.get("maxmemory") or float("inf")):
            yield "fault", f"Redis is near its memory limit, where hits get 503. {for_full_redis(settings)}"


def _clickhouse(install: Install) -> Said:
    servers.check_clickhouse(install.clickhouse, install.settings.clickhouse_cluster)
    yield "ok", f"ClickHouse {install.clickhouse.server_version}"


def _schema(install: Install) -> Said:
    tables.require_schema(install.clickhouse)
    settings = install.settings
    hit_days, visit_days = (kept_days(install.clickhouse, kept) for kept in (HITS, VISITS))
    fact = f"Hits are kept for {hit_days} days, and visits for {visit_days}"
    if settings.retention_days in (0, hit_days) and settings.visit_retention_days in (0, visit_days):
        yield "ok", fact
    else:
        advice = (
            "Give every node and command the same FOOTFALL_RETENTION_DAYS and FOOTFALL_VISIT_RETENTION_DAYS."
        )
        yield "warning", f"{fact}, but the settings here differ. {advice}"


def _loader(install: Install) -> Said:
    """Proof by use: an entry without hits is put into the buffer, and a batch must leave it."""
    redis: Any = install.redis
    if redis.exists(PAUSE):
        yield "warning", "Loading is paused for a backup, restore or erasure. It resumes when that ends."
        return
    before, deadline = status(redis).batches, time.monotonic() + LOADER_SECONDS
    Batches(redis, LIVE).prod()
    while (now := status(redis)).batches == before:
        if time.monotonic() > deadline:
            advice = "Start `footfall serve` or `footfall load`. If one runs, its log says why."
            if now.failure:
                advice = (
                    f"The loader's latest try failed: {explained(Exception(now.failure), install.settings)}"
                )
            yield "fault", f"Nothing was loaded in {LOADER_SECONDS} seconds. {advice}"
            return
        time.sleep(0.1)
    yield "ok", "A loader is at work"


def _backlog(install: Install) -> Said:
    now = status(install.redis)
    waiting = f"{now.backlog_hits:,.0f} hits wait"
    if now.backlog_bytes >= install.budget.buffer:
        advice = "Get a loader going, or raise FOOTFALL_BUFFER_MB."
        yield "fault", f"{waiting}. The buffer is full, so new ones get 503. {advice}"
    elif now.backlog_hits and now.backlog_seconds >= BEHIND_SECONDS:
        advice = "If that does not shrink, read the loader's log, and give it and ClickHouse more CPU."
        yield "warning", f"{waiting}, the oldest for {now.backlog_seconds:,.0f} seconds. {advice}"
    else:
        yield "ok", waiting


def _set_aside(install: Install) -> Said:
    if count := sum(1 for _ in aside.entries(install.redis)):
        advice = "See `footfall aside list`, then `footfall aside replay`."
        yield "fault", f"Entries that could not be loaded: {count:,}. {advice}"
    else:
        yield "ok", "No entry is set aside"


def _disk(install: Install) -> Said:
    free = free_bytes(install.clickhouse)
    text = f"ClickHouse has {free / 2**30:,.1f} GiB free"
    if free >= LITTLE_SPACE:
        yield "ok", text
    else:
        advice = "Add space, or lower FOOTFALL_RETENTION_DAYS."
        yield "warning" if free >= NO_SPACE else "fault", f"{text}. {advice}"


def _parts(install: Install) -> Said:
    found = False
    for level, source, advice in _TROUBLES:
        for (table,) in install.clickhouse.query(source.format(ours=tables.OURS)).result_rows:
            found = True
            yield level, advice.format(table)
    if not found:
        yield "ok", "Merges keep up, and no part is broken"


_TROUBLES: tuple[tuple[Level, str, str], ...] = (
    (
        "warning",
        "SELECT DISTINCT table FROM system.parts WHERE {ours} AND active "
        f"GROUP BY table, partition_id HAVING count() > {MANY_PARTS}",
        "Merges of {} fall behind, which will slow loading. Give ClickHouse more CPU, memory or disk.",
    ),
    (
        "fault",
        "SELECT DISTINCT table FROM system.detached_parts WHERE {ours} AND reason LIKE 'broken%'",
        "{} has broken parts, whose rows may be missing. Check the disk, and restore a backup. "
        "ALTER TABLE … DROP DETACHED PART gives them up.",
    ),
    (
        "fault",
        "SELECT DISTINCT table FROM system.mutations WHERE {ours} AND NOT is_done AND latest_fail_time > 0",
        "A deletion from {} keeps failing. system.mutations says why; often the disk is full.",
    ),
    (
        "fault",
        "SELECT table FROM system.replicas WHERE {ours} AND (is_readonly OR absolute_delay > 60)",
        "This replica of {} is read-only or over a minute behind. Check its link to Keeper and its peers.",
    ),
)


def _clocks(install: Install) -> Said:
    redis: Any = install.redis
    clocks: dict[str, Callable[[], Any]] = {
        "Redis": lambda: redis.time()[0],
        "ClickHouse": lambda: install.clickhouse.command("SELECT toUnixTimestamp(now())"),
    }
    skewed = False
    for server, read in clocks.items():
        before, theirs, after = time.time(), int(read()), time.time()
        if (skew := max(before - theirs, theirs - after)) > SKEW_SECONDS:
            skewed = True
            yield "fault", f"{server}'s clock is {skew:,.0f} seconds from this machine's. Run NTP on both."
    if not skewed:
        yield "ok", "The clocks agree"


def _proxy(install: Install) -> Said:
    health = [(site.name, reports.health(install, site)) for site in install.sites.all().values()]
    hidden = [(name, each) for name, each in health if each["untrusted_proxy"]]
    for name, each in hidden:
        if each["proxy_is_cdn"]:
            trouble = f"a CDN's or a proxy's address (such as {each['proxy_address']}), so the wrong place"
            advice = (
                "An administrator can fix that with one click on the site's Tag page. "
                "Or list its addresses in FOOTFALL_TRUSTED_PROXIES."
            )
        else:
            trouble = f"a proxy's address (stored as {each['proxy_address']}), so no place"
            advice = "Have the proxy send X-Forwarded-For, and list its address in FOOTFALL_TRUSTED_PROXIES."
        yield "fault", f"Hits of {name} have {trouble}. {advice}"
    if not hidden:
        yield "ok", "No proxy hides visitors' addresses"


# By topic: the check, and the topics that must not have failed before it.
CHECKS: dict[str, tuple[Callable[[Install], Said], tuple[str, ...]]] = {
    "redis": (_redis, ()),
    "clickhouse": (_clickhouse, ()),
    "schema": (_schema, ("clickhouse",)),
    "loader": (_loader, ("redis",)),
    "backlog": (_backlog, ("redis",)),
    "set-aside": (_set_aside, ("redis",)),
    "disk": (_disk, ("clickhouse",)),
    "parts": (_parts, ("clickhouse",)),
    "clocks": (_clocks, ("redis", "clickhouse")),
    "proxy": (_proxy, ("clickhouse", "schema")),
}
