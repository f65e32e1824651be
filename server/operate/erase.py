"""Erases one person from a site: from the buffer, the set-aside entries, the visits and the hits."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from redis import ResponseError

from ..buffer.batches import Batches
from ..buffer.lane import LIVE, encode
from ..collect.gate import MAX_NAME, hasher
from ..enrich.text import clean
from ..install import Install
from ..load.past import lane_of
from ..sites import Site
from ..store import erase as stored
from . import aside
from .pause import Pause
from .servers import redis_info

REWRITE_SECONDS = 120


class Erased(NamedTuple):
    hits: int
    visits: int
    remains: list[str]  # where traces may still be, and what to do about it


def erase(install: Install, site: Site, *, visitor: str = "", user: str = "") -> Erased:
    """Waiting hits are loaded first, since an entry cannot be changed in its stream."""
    redis: Any = install.redis
    user = clean(user, MAX_NAME)  # as it was stored
    client = install.clickhouse
    lanes = [lane for lane in (LIVE, lane_of(site.id)) if redis.exists(lane.state)]
    with Pause(install).held() as pause:
        for lane in lanes:
            pause.load_waiting(lane)
        visitors = _visitors_of(install, site, user) if user else _meant_by(site, visitor)
        stored.erase_open_visits(client, install.settings, site.id, visitors)
        for lane in lanes:
            Batches(redis, lane).forget_visits()
        hits, unreadable = _erase_set_aside(redis, site.id, visitors, user)
        visits = stored.erase_visits(client, install.settings, site.id, visitors, user)
        # Last, because these rows are how a second run would find the user's visitors.
        hits += stored.erase_person(client, install.settings, site.id, visitors, user)
        pause.confirm()

    remains = []
    if unreadable:
        remains.append("Some set-aside entries cannot be read, so were not searched: `footfall aside list`.")
    if not _rewrite_files(redis):
        remains.append("Redis's files hold the hits until it next rewrites them: run BGREWRITEAOF there.")
    if not stored.remove_old_parts(client):
        remains.append("ClickHouse still has the replaced files. It removes them once no query reads them.")
    return Erased(hits, visits, remains)


def _visitors_of(install: Install, site: Site, user: str) -> set[int]:
    """Their browsers, and the visitor that they are where a back end names nothing else."""
    return stored.visitors_of(install.clickhouse, site.id, user) | {hasher(site)(f"user{user}".encode())}


def _meant_by(site: Site, typed: str) -> set[int]:
    """The id as the tracker keeps it, or its hash as the visit log (hex) or SQL (decimal) shows it.

    Hashes have 64 bits, so the wrong readings name nobody. 0 is left out: it stands for no visitor.
    """
    meant = {hasher(site)(f"visitor{typed}".encode())}
    for base in (10, 16):
        with suppress(ValueError):
            meant.add(int(typed, base))
    return {each for each in meant if 0 < each < 2**64}


def _erase_set_aside(redis: Any, site_id: str, visitors: Collection[int], user: str) -> tuple[int, int]:
    """Returns how many hits went, and how many entries cannot be read."""
    erased = unreadable = 0
    for each in aside.entries(redis):
        if (entry := each.read()) is None:
            unreadable += 1
            continue
        held = len(entry.hits)
        entry.hits = [
            hit
            for hit in entry.hits
            if hit.site != site_id or not (hit.visitor in visitors or (user and hit.user_id == user))
        ]
        if len(entry.hits) < held:
            erased += held - len(entry.hits)
            transaction = redis.pipeline().xdel(each.key, each.stream_id)
            if entry.hits or entry.refusals:
                transaction.xadd(each.key, {"entry": encode(entry)})
            transaction.execute()
    return erased, unreadable


def _rewrite_files(redis: Any) -> bool:
    """The append-only file holds every entry since its last rewrite. False if Redis will not rewrite it."""
    if not redis_info(redis).get("aof_enabled") or not _wait_for_rewrite(redis):
        return False
    try:
        redis.bgrewriteaof()
    except ResponseError:  # hosted servers disable it
        return False
    return _wait_for_rewrite(redis) and redis.info("persistence")["aof_last_bgrewrite_status"] == "ok"


def _wait_for_rewrite(redis: Any) -> bool:
    deadline = time.monotonic() + REWRITE_SECONDS
    while time.monotonic() < deadline:
        info = redis.info("persistence")
        if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
            return True
        time.sleep(0.1)
    return False
