"""How a measure is counted from the daily summaries."""

from msgspec.structs import replace

from .counts import Count, Scan
from .dimensions import DAY, DIMENSIONS, HOUR, OF_VISITS, Dimension
from .fields import fill
from .measures import Measure
from .question import Question
from .sql import Bindings, every, in_period, passes, read
from .summarize import COLUMNS, SUMMARIES, SUMMARIZED, holds

_ROW = {"day": "day", "time": "toDateTime(day, 'UTC') + toUInt8OrZero(value) * 3600", "path": "value"}
# The measures that are not a column of their own name: a column, or one less another.
_STORED_AS = {
    "bounces": ("first_views", "second_views"),
    "exits": ("views", "onward_views"),
    "call_p50": ("call_times",),
    "call_p95": ("call_times",),
}
# Visits by how they ended. One that goes on leaves a value and takes another.
_ENDED = {
    "exit_page": _STORED_AS["exits"],
    "depth": ("moves_in", "moves_out"),
    "duration": ("moves_in", "moves_out"),
}


def count_summaries(question: Question, measure: Measure, bind: Bindings) -> Count | None:
    """None if no summary holds the measure by all of the question's dimensions."""
    columns = _columns(question, measure)
    wanted = {_home(each) for each in question.dimensions if each.seconds != DAY}
    fitting = (
        each
        for each in SUMMARIZED
        if wanted <= {each.name, each.within} and (not each.sparse or question.skips_empty(each))
    )
    summary = next((each for each in fitting if columns and holds(each, *columns)), None)
    if summary is None:
        return None

    def value(dimension: Dimension) -> str:
        if dimension.kind == "time" or dimension.fields == {"path"}:
            return fill(read(dimension, bind), _ROW)
        return "within" if dimension.name == summary.within else "value"

    where = [
        f"site = {bind(question.site.id)} AND dimension = '{summary.name}'",
        fill(in_period(question.period, bind), _ROW),
        *(passes(each, value(each.dimension), bind) for each in question.filters),
    ]
    scan = Scan(SUMMARIES, every(where), tuple(map(value, question.by)), frozenset(["summaries"]))
    stored = replace(measure, function=COLUMNS[columns[0]].measure.function)
    return Count(scan, lambda _: stored.aggregate(" - ".join(columns), "", "Merge"))


def _columns(question: Question, measure: Measure) -> tuple[str, ...]:
    """Empty where the question needs more of a visit than one of its rows has."""
    others = [each for each in dict.fromkeys(question.dimensions) if each.kind != "time"]
    if measure.name == "entries" and len(others) == 1 and others[0].name in _ENDED:
        return _ENDED[others[0].name]
    if measure.name == "visits":  # a distinct count on the rows of its actions
        is_on_rows = all(measure.has(each) or each.kind not in OF_VISITS for each in others)
    else:
        is_on_rows = all(map(measure.has, others))
    columns = _STORED_AS.get(measure.name, (measure.name,))
    return columns if is_on_rows and columns[0] in COLUMNS else ()


def _home(dimension: Dimension) -> str:
    """The dimension from whose values this one's follow."""
    if dimension.seconds == HOUR:
        return "hour_of_day"
    return "path" if dimension.fields == {"path"} or dimension == DIMENSIONS["exit_page"] else dimension.name
