"""The daily summaries: their columns, and the query that adds hits to them.

The loader stamps each hit with its place in its visit, so that a figure about visits is a sum over hits too.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from ..store.history import IS_STAY
from .dimensions import DIMENSIONS, OF_VISITS, WHOLE_SITE, Dimension
from .fields import HIT_FIELDS, HIT_TIME, HIT_VISIT_TIME, Fields, fill
from .measures import MEASURES, Measure
from .sql import domain

SUMMARIES = "footfall.summaries"
STREAM = "stream"  # in place of a dimension, on the rows that keep the loader's stamps


class Column(NamedTuple):
    """A measure of hits, and the time, page or outcome under which each of them counts."""

    measure: Measure
    fields: Fields


_OF_HIT = HIT_FIELDS | HIT_TIME
_OF_VISIT = HIT_FIELDS | HIT_VISIT_TIME
_ENTRY_PAGE = HIT_VISIT_TIME | {"path": "entry_page"}
_PREVIOUS_PAGE = HIT_VISIT_TIME | {"path": "previous_page"}
_AFTER_HIT = HIT_VISIT_TIME | {"pageviews": "step", "seconds": "visit_seconds"}
_BEFORE_HIT = HIT_VISIT_TIME | {"pageviews": "step - 1", "seconds": "visit_seconds - seconds"}
# The hits that give a visit another depth or duration. Its first gives it one, and takes none away.
_MOVES = {"depth": "step > 0", "duration": "seconds > 0"}


def _sum(fields: Fields, where: str, value: str = "1", type: str = "") -> Column:
    return Column(Measure("", "hit", (where,), value, type=type), fields)


_PLAIN = (
    *("actions", "pageviews", "events", "event_millionths", "orders", "order_millionths", "impressions"),
    *("clicks", "reads", "calls", "errors", "visitors", "new_visitors", "ips"),
)
COLUMNS = {name: Column(MEASURES[name], _OF_HIT) for name in _PLAIN} | {
    "call_times": Column(replace(MEASURES["call_p50"], level=0), _OF_HIT),
    "visits": Column(Measure("visits", "hit", ("action > 0",), "visit", "uniqCombined64"), _OF_VISIT),
    "visit_actions": _sum(_OF_VISIT, "action > 0"),
    "views": _sum(_OF_VISIT, "step > 0", type="pageview"),
    "entries": _sum(_ENTRY_PAGE, "action = 1"),
    "first_views": _sum(_ENTRY_PAGE, "step = 1"),
    "second_views": _sum(_ENTRY_PAGE, "step = 2"),
    "entry_seconds": _sum(_ENTRY_PAGE, "seconds > 0", "seconds"),
    "entry_views": _sum(_ENTRY_PAGE, "step > 0"),
    "onward_views": _sum(_PREVIOUS_PAGE, "step > 1"),
    "page_seconds": _sum(_PREVIOUS_PAGE, IS_STAY, "page_seconds"),
    "moves_in": _sum(_AFTER_HIT, "1"),
    "moves_out": _sum(_BEFORE_HIT, "1"),
}
SUMMARIZED = (WHOLE_SITE, *(each for each in DIMENSIONS.values() if each.summary is not None))


def holds(summary: Dimension, *names: str) -> bool:
    """Whether the dimension's summary has these columns."""
    return all(_holds(summary, name) for name in names)


def _holds(summary: Dimension, name: str) -> bool:
    measure, fields = COLUMNS[name]
    if (summary.kind == "outcome") != (fields in (_AFTER_HIT, _BEFORE_HIT)):
        return False
    is_on_its_hits = summary.kind in OF_VISITS or measure.has(summary)
    is_kept = measure.function == "sum" or name in (summary.summary or ())
    return is_on_its_hits and is_kept and summary.fields <= fields.keys()


def summarize(table: str, wanted: str) -> str:
    """Each hit is copied to each cell that it adds to, with a bit for each column that counts it there.

    One more cell, of no site, keeps the loader's stamp, in the same part as the figures that it stands for.
    """
    bits = {name: 1 << place for place, name in enumerate(COLUMNS)}
    masks: Counter[_Cell] = Counter()
    tests: dict[str, Counter[str]] = defaultdict(Counter)
    for name, (measure, fields) in COLUMNS.items():
        tests[fields["day"]][fill(" AND ".join(measure.where), HIT_FIELDS)] += bits[name]
        masks.update({_cell(each, fields): bits[name] for each in SUMMARIZED if holds(each, name)})
    stamp_bit = masks[_Cell(STREAM, "stream", "''", "stream_position != 0")] = 1 << len(bits)
    counted = " + ".join(
        f"({day} = cell_day) * ({' + '.join(f'({where}) * {mask}' for where, mask in wheres.items())})"
        for day, wheres in tests.items()
    )
    cell_masks = (f"({cell.rows}) * {mask}" if cell.rows else str(mask) for cell, mask in masks.items())
    values = dict.fromkeys(measure.value for measure, _ in COLUMNS.values() if measure.value != "1")
    inputs = {value: f"in{place}" for place, value in enumerate(values)}
    aggregates = []
    for name, (measure, _) in COLUMNS.items():
        state = measure.aggregate(inputs.get(measure.value, "1"), f"bitAnd(bits, {bits[name]}) != 0", "State")
        aggregates.append(f"{state} AS {name}")
    mask_type = "UInt32" if stamp_bit < 2**32 else "UInt64"
    return f"""
        SELECT if(cell = {len(masks)}, '', hit_site) AS site,
            {[cell.dimension for cell in masks]}[cell] AS dimension, cell_value AS value,
            cell_within AS within, cell_day AS day, {", ".join(aggregates)},
            maxIf(stamp, cell = {len(masks)}) AS stream_position
        FROM (
            SELECT site AS hit_site, stream_position AS stamp, cell_day,
                to{mask_type}({counted} + {stamp_bit}) AS counted,
                {", ".join(f"{fill(value, HIT_FIELDS)} AS {name}" for value, name in inputs.items())},
                [{", ".join(cell.value for cell in masks)}] AS cell_values,
                [{", ".join(cell.within for cell in masks)}] AS cell_withins,
                CAST([{", ".join(cell_masks)}], 'Array({mask_type})') AS cell_masks
            FROM {table} ARRAY JOIN if(day = visit_day, [day], [day, visit_day]) AS cell_day WHERE {wanted}
        )
        ARRAY JOIN {list(range(1, len(masks) + 1))} AS cell, cell_values AS cell_value,
            cell_withins AS cell_within, cell_masks AS cell_mask
        WHERE (bitAnd(counted, cell_mask) AS bits) != 0
        GROUP BY hit_site, cell, cell_value, cell_within, cell_day"""


class _Cell(NamedTuple):
    dimension: str
    value: str
    within: str
    rows: str  # which hits have a value


def _cell(summary: Dimension, fields: Fields) -> _Cell:
    value = fill(summary.sql, fields)
    within = fill(DIMENSIONS[summary.within].sql, fields) if summary.within else "''"
    if moves := _MOVES.get(summary.name):
        rows = f"{moves} AND action != 1" if fields is _BEFORE_HIT else f"{moves} OR action = 1"
    else:
        rows = f"{value} != ''" if summary.sparse else fill(domain(summary), HIT_FIELDS)
    return _Cell(summary.name, f"toString({value})" if summary.seconds else value, within, rows)
