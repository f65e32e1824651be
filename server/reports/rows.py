"""A question's rows, in as little work as they can be had."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..install import Install
from .dimensions import OF_VISITS
from .kept import require_kept
from .metrics import Metric, bound, formula
from .query import build, tables_of
from .question import Filter, Question
from .reader import Row, fetch

_KEY_BYTES = 20_000  # more values than fit in this are not worth naming in a query
_EVERY_ROW = 10**9
_SHORT_LIST = 10


def ask(install: Install, question: Question) -> Sequence[Row]:
    query = build(question)
    require_kept(install, question, query.tables)
    return fetch(install, query)


def page(install: Install, question: Question) -> Sequence[Row]:
    """The rows asked for, and one more if there is one."""
    return _leaders(install, question) or ask(install, question)


def rows_for(install: Install, question: Question, keys: Sequence[Row]) -> list[Row]:
    """The rows for exactly these values of the breakdown, in their order."""
    if not keys:
        return []
    filters = [
        Filter(dimension, "=|", tuple(dict.fromkeys(values)))
        for dimension, values in zip(question.by, zip(*keys, strict=True), strict=True)
        if len("".join(values).encode()) + 3 * len(values) < _KEY_BYTES
    ]
    named = replace(question, filters=(*question.filters, *filters), search="", limit=_EVERY_ROW, offset=0)
    width = len(question.by)
    found = {tuple(row[:width]): row for row in ask(install, named)}
    return [found.get(tuple(key)) or (*key, *[0] * len(question.metrics)) for key in keys]


def _leaders(install: Install, question: Question) -> Sequence[Row] | None:
    """Rank on a sum, and count distinct visitors for the leading rows alone. None where that will not do."""
    sort, width, end = question.sort, len(question.by), question.offset + question.limit + 1
    if not (isinstance(sort, Metric) and question.descending and end <= 1000):
        return None
    if all(_is_sum(question, each) for each in question.metrics) or not _is_worth_ranking(question):
        return None
    if _is_sum(question, sort):
        ranked = ask(install, replace(question, metrics=(sort,)))
        # Rows that only other metrics list would come after the last that this one does.
        if len(ranked) > question.limit and ranked[-1][width] > 0:
            return rows_for(install, question, [row[:width] for row in ranked])
        return None
    if not (ceiling := bound(sort, question.dimensions)):
        return None
    pool = 3 * end + 20
    ranked = ask(install, replace(question, metrics=(ceiling,), sort=ceiling, limit=pool, offset=0))
    if len(ranked) <= pool:
        return None
    column = width + question.metrics.index(sort)
    rows = rows_for(install, question, sorted(tuple(row[:width]) for row in ranked[:pool]))
    rows.sort(key=lambda row: -row[column])
    return rows[question.offset : end] if rows[end - 1][column] > ranked[pool][width] else None


def _is_worth_ranking(question: Question) -> bool:
    """From the summaries, it spares the large states of the tail. Elsewhere it costs a second scan."""
    by = question.by
    if build(question).tables != {"summaries"}:
        return any(each.many and each.kind not in OF_VISITS for each in by)
    is_short_list = question.limit <= _SHORT_LIST and not any(each.order or each.seconds for each in by)
    return is_short_list or any(each.many for each in by)


def _is_sum(question: Question, metric: Metric) -> bool:
    """The summaries have only a distinct count of the visits to a page."""
    measures = formula(metric, question.dimensions).measures
    if any(each.function != "sum" for each in measures):
        return False
    return not any(each.ceiling for each in measures) or "summaries" not in tables_of(question, metric)
