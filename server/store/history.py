"""The table of visits, which outlives the hits: how hits become its rows, and how it stays quick to read."""

from clickhouse_connect.driver import Client

from ..hit import Browser, Place, Source

HISTORY = "footfall.visit_history"
GAPS = "footfall_private.visit_gaps"

SAMPLES = (1024, 256, 64, 16, 4)  # one visitor in so many; each sample lies within the next
# Of a hit. The visit's own id tells the second in which it began, and this hash of it does not.
VISIT_ID = "toUInt64(toUInt32(cityHash64(visit)))"
# The same number on a visit and on its hits.
VISIT_KEY, HIT_VISIT_KEY = "bitXor(visitor, id)", f"bitXor(visitor, {VISIT_ID})"
IS_KEPT = "(type IN ('pageview', 'event', 'order', 'struck') OR visit != 0 AND type = 'leave')"
QUIET_SECONDS = 60

_CONSTANT = (
    *("utc_offset", "is_new", "visit_number", "entry_page", "screen", "language"),
    *Place.__struct_fields__,
    *Source.__struct_fields__,
    *Browser.__struct_fields__,
)
_HIGHEST = {"pageviews": "step", "seconds": "visit_seconds", "last_view": "if(step > 0, action, 0)"}
_OF_ACTIONS = {
    "actions": "action",
    "types": "type",
    "hours": "toInt16(dateDiff('hour', began, local_time))",
    "hosts": "host",
    "paths": "path",
    "titles": "title",
    "names": "name",
    "categories": "if(type = 'event', category, '')",
    "values": "ifNull(value, 0)",
}
_OF_STAYS = {"stay_paths": "previous_page", "stay_seconds": "page_seconds"}
IS_STAY = "page_seconds != 0 AND previous_page != ''"

_UNMERGED_DAYS = f"""
SELECT partition_id FROM system.parts WHERE database || '.' || table = '{HISTORY}' AND active AND rows > 0
GROUP BY partition_id
HAVING (count() > 1 OR max(level) = 0) AND max(modification_time) <= now() - {{quiet:UInt32}}
ORDER BY sum(rows)"""


def one_in(hash: str) -> str:
    """The column of that name: the smallest sample that holds a visitor with this hash."""
    return f"multiIf({', '.join(f'{hash} % {size} = 0, {size}' for size in SAMPLES)}, 1)"


def visits_of(table: str, wanted: str) -> str:
    """A query for the rows that these hits add. Each day also gets one, of no site, for the loader's stamp.

    Its columns are renamed last, since an alias would hide the hits' column of the same name.
    """
    sample = one_in("if(visit = 0, visit_id, visitor)")
    keys = {
        "site": "if(is_stamp, '', site)",
        "day": "visit_day",
        "hour": "if(is_stamp, 0, toHour(began))",
        "visitor": "if(is_stamp, 0, visitor)",
        "id": "if(is_stamp, 0, visit_id)",
        "one_in": f"toUInt16(if(is_stamp, 0, {sample}))",
    }
    columns = keys | {name: f"anyIf({name}, NOT is_stamp)" for name in _CONSTANT}
    columns |= {name: f"maxIf({value}, NOT is_stamp)" for name, value in _HIGHEST.items()}
    for arrays, rows in ((_OF_ACTIONS, "type != 'leave'"), (_OF_STAYS, IS_STAY)):
        columns |= {name: f"groupArrayIf({each}, {rows} AND NOT is_stamp)" for name, each in arrays.items()}
    columns["source"] = "any(if(is_stamp, stream, source))"
    columns["stream_position"] = "maxIf(stream_position, is_stamp)"
    return f"""
        SELECT {", ".join(f"new_{name} AS {name}" for name in columns)} FROM (
            WITH if(visit = 0, local_time, visit_start) AS began,
                if(visit = 0, rand64(), {VISIT_ID}) AS visit_id
            SELECT {", ".join(f"{value} AS new_{name}" for name, value in columns.items())}
            FROM {table} ARRAY JOIN [false, true] AS is_stamp
            WHERE {IS_KEPT} AND {wanted}
            GROUP BY {", ".join(f"new_{name}" for name in keys)}, if(is_stamp, stream, '')
        )"""


def merge_days(client: Client, quiet_seconds: int = QUIET_SECONDS) -> None:
    """Make one part of each day that gets no more hits. Reports read such a day several times as fast.

    The smallest go first, so that one for which there is no room holds up no other.
    """
    for (day,) in client.query(_UNMERGED_DAYS, {"quiet": quiet_seconds}).result_rows:
        client.command(f"OPTIMIZE TABLE {HISTORY} PARTITION ID %s FINAL", [day])
