"""Reports that follow single visits from hit to hit: the visit log, and funnels."""

from typing import Any

from ..install import Install
from ..sites import Site
from .counts import count_hits, count_visits
from .errors import BadQuestion
from .goals import matches
from .kept import require_kept
from .labels import labels
from .measures import MEASURES, Measure
from .query import Query
from .question import Parameters, Params, Question, find
from .reader import fetch
from .sql import Bindings, every
from .trail import over_trail

MAX_VISITS = 1000
LONGEST_TRAIL = 200

_LABELLED = (
    "country",
    "province",
    "city",
    "isp",
    "network",
    "browser",
    "os",
    "device",
    "channel",
    "source",
    "keyword",
)
_CONSTANT = ("is_new", "visit_number", *_LABELLED, "referrer", "entry_page")
_VISIT = {
    "start": "toString(any(visit_start))",
    "seconds": "max(visit_seconds)",
    "pageviews": "max(step)",
    "visitor": "lower(hex(any(visitor)))",
    "ip": "anyIf(ip, action = 1)",
    "user_id": "argMaxIf(user_id, action, user_id != '')",
} | {name: f"any({name})" for name in _CONSTANT}
_NEVER = 2**32 - 1
_VISITS = Measure("first_hits", "visit", ("opens", "$action = 1"))
_HIT = ("time", "type", "host", "path", "title", "name")


def visit_log(install: Install, site: Site, params: Params) -> dict[str, Any]:
    given, bind = Parameters(params), Bindings()
    limit, offset = given.number("limit", 50, 1, MAX_VISITS), given.number("offset", 0, 0, 10**6)
    language = given.language()
    question = _selection(given, site)
    count = count_hits(question, _VISITS, bind)
    require_kept(install, question, count.scan.tables)
    newest = f"""
        SELECT visit FROM {count.scan.source} WHERE {every([count.scan.where, *count.where])}
        ORDER BY visit DESC LIMIT {limit + 1} OFFSET {offset}"""
    ids = [int(id) for (id,) in fetch(install, Query(newest, bind, is_long=True))]
    visits = _visits(install, site, ids[:limit]) if ids else []
    answer = {"visits": visits, "more": len(ids) > limit}
    return answer | {"labels": labels(_LABELLED, visits, language)} if language else answer


def funnel(install: Install, site: Site, params: Params) -> dict[str, Any]:
    given, bind = Parameters(params), Bindings()
    steps = find("funnel", given.text("name"), {each.name: each for each in site.funnels}).steps
    question = _selection(given, site)
    count = count_visits(question, MEASURES["visits"], bind)
    assert count  # a visit's own row has nothing that only hits have
    require_kept(install, question, count.scan.tables)
    # Each step is taken by the visit's earliest action that matches it and follows the step before.
    taken = ["0 AS step0"]
    for number, step in enumerate(steps, 1):
        action = f"if({matches(step, site, bind)} AND $action > step{number - 1}, $action, {_NEVER})"
        taken.append(f"{over_trail('arrayMin', action)} AS step{number}")
    sql = f"""
        WITH {", ".join(taken)}
        SELECT {", ".join(f"countIf(step{number} < {_NEVER})" for number in range(1, len(steps) + 1))}
        FROM {count.scan.source} WHERE {every([count.scan.where, *count.where])}"""
    (counts,) = fetch(install, Query(sql, bind, is_long=True))
    return {
        "steps": [
            {
                "type": step.type,
                "pattern": step.pattern,
                "visits": visits,
                "rate": round(visits / counts[0], 6) if counts[0] else 0,
                "drop_off": round(1 - visits / before, 6) if before else 0,
            }
            for step, visits, before in zip(steps, counts, (0, *counts), strict=False)
        ]
    }


def _selection(given: Parameters, site: Site) -> Question:
    question = given.selection(site)
    if any(each.kind == "call" for each in question.dimensions):
        raise BadQuestion("Visits cannot be filtered by interface: calls belong to no visit.")
    return question


def _visits(install: Install, site: Site, ids: list[int]) -> list[dict[str, Any]]:
    bind = Bindings()
    first, last = (f"toDate(toDateTime({id >> 32}, 'UTC'))" for id in (ids[-1], ids[0]))
    hit = f"(action, toString(local_time), {', '.join(f'toString({name})' for name in _HIT[1:])})"
    sql = f"""
        SELECT {", ".join(_VISIT.values())},
            arraySort(groupArrayIf({hit}, action BETWEEN 1 AND {LONGEST_TRAIL}))
        FROM footfall.hits
        WHERE site = {bind(site.id)} AND day >= {first} - 1 AND visit_day BETWEEN {first} AND {last}
            AND visit IN {ids}
        GROUP BY visit ORDER BY visit DESC"""
    return [
        dict(zip(_VISIT, visit, strict=True))
        | {"trail": [dict(zip(_HIT, hit[1:], strict=True)) for hit in trail]}
        for *visit, trail in fetch(install, Query(sql, bind, is_long=True))
    ]
