"""Dimensions and measures are SQL with a `$field` for whatever the tables spell differently, or may lack.

A table can answer for them if it has all their fields. A visit's trail has those in `trail.py`.
"""

from collections.abc import Mapping
from string import Template

Fields = Mapping[str, str]


def clock_fields(time: str, day: str) -> dict[str, str]:
    return {"day": day, "time": time, "minute": f"toStartOfMinute({time})"}


_HIT_COLUMNS = (
    *("type", "action", "host", "path", "title", "previous_page", "name", "category", "label", "value"),
    *("article", "status", "props", "visit", "ip", "ip_hash", "user_id"),
)
HIT_FIELDS = {name: name for name in _HIT_COLUMNS} | {"is_action": "action > 0"}
HIT_TIME = clock_fields("local_time", "day")
HIT_VISIT_TIME = clock_fields("visit_start", "visit_day")

OUTCOMES = {"pageviews": "pageviews", "seconds": "seconds"}
VISIT_TIME = {"day": "day", "time": "toDateTime(day, 'UTC') + hour * 3600"}
TRAIL_TIME = {
    "day": "toDate(toUInt16(intDiv(toUInt16(day) * 24 + hour + $hours, 24)))",
    "time": f"{VISIT_TIME['time']} + $hours * 3600",
}


def fields_in(*sql: str) -> frozenset[str]:
    return frozenset(Template(" ".join(sql)).get_identifiers())


def fill(sql: str, fields: Fields) -> str:
    return Template(sql).substitute(fields)
