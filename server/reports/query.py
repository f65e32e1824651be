"""One question as one query: a scan for each group of measures, and the metrics' formulas over them."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from .counts import Count, Scan, count_hits, count_visits, suits_hits
from .dimensions import DAY, DIMENSIONS, Dimension
from .errors import BadQuestion
from .fields import clock_fields, fill
from .goals import goal_names
from .measures import Measure
from .metrics import Metric, formula
from .question import OPERATORS, Question
from .selection import Table
from .sql import Bindings, as_text, every, passes, read, some
from .summaries import count_summaries

MAX_BUCKETS = 2_000_000
_GOAL = DIMENSIONS["goal"]
_TICK = clock_fields("tick", "toDate(tick)")


class Query(Struct, frozen=True):
    sql: str
    bind: Bindings
    is_long: bool = False  # it reads single visits or hits, and not just a sample
    tables: frozenset[Table] = frozenset()


def build(question: Question, *, summaries: bool = True) -> Query:
    """Rows of the breakdown's values as text, then the metrics; one more than the limit, if there is one."""
    bind = Bindings()
    formulas = {metric: formula(metric, question.dimensions) for metric in question.metrics}
    scans: dict[Scan, dict[Measure, Count]] = {}
    for metric, each in formulas.items():
        for measure in each.measures:
            _check(metric, measure, question.dimensions)
            count = _count(question, measure, bind, summaries)
            scans.setdefault(count.scan, {})[measure] = count
    measures = [measure for counts in scans.values() for measure in counts]
    selects = [_select(scan, counts, measures, question.sample) for scan, counts in scans.items()]
    listed = some(f"{each.basis} != 0" for each in formulas.values())
    if question.by and all(each.kind == "time" for each in question.by):
        selects.append(_select(_calendar(question, bind), {}, measures, 1))
        listed = "1"

    keys = [f"k{place}" for place in range(len(question.by))]
    texts = [as_text(each, key) for each, key in zip(question.by, keys, strict=True)]
    sums = [f"sum(part_{each.column}) AS m_{each.column}" for each in measures]
    sql = f"""
        SELECT {", ".join([*texts, *(each.sql for each in formulas.values())])} FROM (
            SELECT {", ".join([*keys, *sums])} FROM ({" UNION ALL ".join(selects)}) {_group_by(keys)}
        )"""
    if keys:
        ranks = {each: _rank(each, key) for each, key in zip(question.by, keys, strict=True)}
        sort = question.sort or question.by[0]
        first = formulas[sort].sql if isinstance(sort, Metric) else ranks[sort]
        sql += f"""
            WHERE {every([listed, _found(question, texts, bind)])}
            ORDER BY {first} {"DESC" if question.descending else "ASC"}, {", ".join(ranks.values())}
            LIMIT {question.limit + 1} OFFSET {question.offset}"""
    tables = frozenset(table for scan in scans for table in scan.tables)
    return Query(sql, bind, tables != {"summaries"} and question.sample == 1, tables)


def tables_of(question: Question, metric: Metric) -> frozenset[Table]:
    """Those that the metric is read from."""
    measures = formula(metric, question.dimensions).measures
    return frozenset(table for each in measures for table in _count(question, each, Bindings()).scan.tables)


def _check(metric: Metric, measure: Measure, dimensions: Iterable[Dimension]) -> None:
    for each in dimensions:
        if each.kind == "call" if measure.type != "call" else not measure.has(each):
            raise BadQuestion(f"{metric.name} has no meaning by {each.name}: calls belong to no visit.")


def _count(question: Question, measure: Measure, bind: Bindings, summaries: bool = True) -> Count:
    by = question.by
    if measure.any_goal:
        filters = tuple(each for each in question.filters if each.dimension != _GOAL)
        question = replace(question, by=tuple(each for each in by if each != _GOAL), filters=filters)
    count = (
        (summaries and count_summaries(question, measure, bind))
        or (
            not (question.has_hits and suits_hits(question, measure))
            and count_visits(question, measure, bind)
        )
        or count_hits(question, measure, bind)
    )
    if question.by == by:
        return count
    keys = list(count.scan.keys)
    keys.insert(by.index(_GOAL), f"arrayJoin({goal_names(question.site, bind)})")
    return replace(count, scan=replace(count.scan, keys=tuple(keys)))


def _select(scan: Scan, counts: dict[Measure, Count], measures: list[Measure], sample: int) -> str:
    keys = [f"k{place}" for place in range(len(scan.keys))]
    columns = [f"{value} AS {key}" for value, key in zip(scan.keys, keys, strict=True)]
    needs = [each.where for each in counts.values()]
    common = [condition for one in needs for condition in one if all(condition in other for other in needs)]
    rest = {each: " AND ".join(c for c in count.where if c not in common) for each, count in counts.items()}
    scale = f" * {sample}" if sample > 1 and "visits" in scan.tables else ""
    for each in measures:
        aggregate = counts[each].aggregate(rest[each]) + scale if each in counts else "0"
        columns.append(f"toFloat64({aggregate}) AS part_{each.column}")
    arrays = sorted({array for count in counts.values() for array in count.arrays})
    source = f"{scan.source} ARRAY JOIN {', '.join(arrays)}" if arrays else scan.source
    where = every([scan.where, *common, some(rest.values()) if rest and all(rest.values()) else ""])
    return f"SELECT {', '.join(columns)} FROM {source} WHERE {where} {_group_by(keys)}"


def _group_by(keys: list[str]) -> str:
    return f"GROUP BY {', '.join(keys)}" if keys else ""


def _calendar(question: Question, bind: Bindings) -> Scan:
    """Every time bucket of the period, so that the empty ones get a row."""
    step = min(each.seconds for each in question.dimensions if each.seconds)
    ticks = question.period.days * DAY // step
    if ticks > MAX_BUCKETS:
        raise BadQuestion(
            f"The period has over {MAX_BUCKETS:,} time buckets. Shorten it, or take larger ones."
        )
    start = f"toDateTime({bind(question.period.first)}, 'UTC')"
    filters = [each for each in question.filters if each.dimension.kind == "time"]
    return Scan(
        f"(SELECT {start} + number * {step} AS tick FROM numbers({ticks}))",
        every(passes(each, fill(read(each.dimension, bind), _TICK), bind) for each in filters),
        tuple(fill(read(each, bind), _TICK) for each in question.by),
    )


def _rank(dimension: Dimension, key: str) -> str:
    return f"indexOf({list(dimension.order)}, {key})" if dimension.order else key


def _found(question: Question, texts: list[str], bind: Bindings) -> str:
    if not question.search:
        return ""
    tests = (("=@", bind(question.search)), ("=|", bind(question.labelled)))
    return some(
        OPERATORS[operator].sql.format(value=value, text=text) for value in texts for operator, text in tests
    )
