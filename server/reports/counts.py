"""How a measure is counted: from the visits, or from the hits where it needs what only they have."""

from collections.abc import Callable, Sequence
from functools import partial
from string import Template

from msgspec import Struct

from ..enrich.visit import ACTIONS
from ..store.history import HIT_VISIT_KEY, VISIT_KEY
from .dimensions import MINUTE, Dimension
from .fields import HIT_FIELDS, HIT_TIME, OUTCOMES, TRAIL_TIME, VISIT_TIME, Fields, fields_in, fill
from .measures import Measure
from .question import Question
from .selection import Selection, Table
from .sql import Bindings, every, in_period
from .trail import IS_ACTION, STAYS, TRAIL, array_join, items, over_trail

_ARRAYS = {"hit": TRAIL, "view": TRAIL, "stay": STAYS}
_SKIP_IMPRESSIONS = f"indexHint(type IN {[*sorted(ACTIONS), 'struck']})"  # costs a row nothing


class Scan(Struct, frozen=True):
    """One pass over a table. Measures with equal scans share it."""

    source: str
    where: str
    keys: tuple[str, ...]
    tables: frozenset[Table] = frozenset()
    unrolls: tuple[str, ...] = ()  # the fields of which a visit then has a row for each item


class Count(Struct, frozen=True):
    """A measure's part in a scan: its aggregate, and the rows and the arrays that this needs."""

    scan: Scan
    aggregate: Callable[[str], str]  # given what tells its rows from the others of the scan
    where: tuple[str, ...] = ()
    arrays: frozenset[str] = frozenset()


def count_visits(question: Question, measure: Measure, bind: Bindings) -> Count | None:
    """None if the measure's own rows need what only the hits have."""
    selection, arrays = Selection(question, bind), _ARRAYS.get(measure.scope, {})
    fields = items(arrays) | IS_ACTION if arrays else OUTCOMES | {"path": "entry_page"}
    own = [each for each in selection.dimensions if measure.has(each)]
    if measure.scope == "hit":
        fields |= {name: fill(sql, fields) for name, sql in TRAIL_TIME.items()}
    else:
        fields |= VISIT_TIME
        own = [each for each in own if each.seconds != MINUTE]  # only the visit's first hit knows it
    match, where = selection.match(own), (in_period(question.period, bind), *measure.where)
    needed = match.fields | fields_in(measure.value, *where)
    if not needed <= fields.keys() or measure.type not in ("", *ACTIONS):
        return None

    if measure.value == "visitor" and _is_alike_in_visits(question.by):
        return _count_visitors(question, measure, selection, own, every([match.where, *where]))
    source, others = selection.visits(measure, own)
    match = match.filled(fields)
    keys = tuple((match.keys | others.keys)[each] for each in question.by)
    scan = Scan(source, match.where, keys, frozenset(selection.tables), tuple(arrays))
    unrolled = array_join(arrays, [*needed, "hours"] if measure.scope == "hit" else needed)
    return _count(scan, measure, where, fields, unrolled)


def _count_visitors(
    question: Question, measure: Measure, selection: Selection, own: Sequence[Dimension], where: str
) -> Count:
    """One matching hit stands for its whole visit. So this shares the scan of the measure `visits`."""
    whole = [each for each in own if each.kind in ("time", "visit")]
    source, others = selection.visits(measure, whole)
    keys = selection.match(whole).keys | others.keys
    scan = Scan(source, every([]), tuple(keys[each] for each in question.by), frozenset(selection.tables))
    has_hit = over_trail("arrayExists", Template(where).safe_substitute(TRAIL_TIME))
    if fields_in(where) <= (of_first_hit := VISIT_TIME | IS_ACTION).keys():  # which nearly always decides
        has_hit = f"({fill(where, of_first_hit)} OR {has_hit})"
    return Count(scan, partial(measure.aggregate, "visitor"), (has_hit,))


def suits_hits(question: Question, measure: Measure) -> bool:
    """Whether one plain pass over the hits counts it, which is quicker than unrolling the visits' trails."""
    if measure.scope != "hit" or (measure.value == "visitor" and _is_alike_in_visits(question.by)):
        return False
    fields = HIT_FIELDS.keys() | HIT_TIME.keys()
    return all(measure.has(each) and each.fields <= fields for each in question.dimensions)


def _is_alike_in_visits(dimensions: Sequence[Dimension]) -> bool:
    """Whether all hits of a visit have the same values."""
    return all(each.kind in ("visit", "outcome", "goal") for each in dimensions)


def count_hits(question: Question, measure: Measure, bind: Bindings) -> Count:
    selection = Selection(question, bind)
    own = [each for each in selection.dimensions if measure.has(each)]
    match, where = selection.match(own), (in_period(question.period, bind), *measure.where)
    source, nearby, fields = selection.hits(own, match.fields | fields_in(measure.value, *where))
    if measure.scope == "hit":
        fields |= HIT_TIME
    if measure.type in ACTIONS or ("$is_action" in where and fields["is_action"] == HIT_FIELDS["is_action"]):
        where += (_SKIP_IMPRESSIONS,)
    match = match.filled(fields)
    conditions, keys = [nearby, match.where], match.keys

    if len(own) < len(selection.dimensions):
        is_joined = len(keys) < len(question.by)
        visits, others = selection.visits(measure, own, selection.holding(own) if is_joined else "")
        select = f"SELECT {', '.join([f'{VISIT_KEY} AS visit_key', *others.keys.values()])} FROM {visits}"
        keys = keys | others.keys
        if is_joined:
            source += f" JOIN ({select}) AS visits ON {HIT_VISIT_KEY} = visit_key"
        else:
            conditions.append(f"{HIT_VISIT_KEY} IN ({select})")
    ordered = tuple(keys[each] for each in question.by)
    return _count(
        Scan(source, every(conditions), ordered, frozenset(selection.tables)), measure, where, fields
    )


def _count(
    scan: Scan, measure: Measure, where: Sequence[str], fields: Fields, arrays: frozenset[str] = frozenset()
) -> Count:
    aggregate = partial(measure.aggregate, fill(measure.value, fields))
    return Count(scan, aggregate, tuple(fill(each, fields) for each in where), arrays)
