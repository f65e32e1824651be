"""The report: totals and rows, for a period and the one it is compared with."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..install import Install
from ..sites import Site
from .dimensions import Dimension
from .errors import BadQuestion, NotPublic
from .labels import LABELLED, label, labels
from .metrics import METRICS, Metric
from .plan import Plan, make_plan
from .question import Parameters, Params, Question
from .reader import Row
from .rows import ask, page, rows_for

_SIGNS_OF_LIFE = tuple(METRICS[name] for name in ("visits", "pageviews", "events", "impressions", "calls"))


def report(install: Install, site: Site, params: Params, *, public: bool = False) -> dict[str, Any]:
    given = Parameters(params)
    question, language = given.question(site), given.language()
    earlier = given.comparison(question.period)
    with_totals = bool(given.number("totals", 1, 0, 1)) or not question.by
    if public and (private := [each.name for each in question.dimensions if each.private]):
        raise NotPublic(f"A share link cannot use {private[0]}.")
    if question.search:
        question = replace(question, labelled=_labelled(install, question))

    metrics = question.metrics
    plan_for = partial(make_plan, install, allows_sample=given.allows_sample(), with_totals=with_totals)

    def figures(plan: Plan, rows: Sequence[Row]) -> dict[str, Any]:
        asked, whole = plan.question, replace(plan.question, by=())
        return plan.notes() | {
            "from": str(asked.period.first),
            "to": str(asked.period.last),
            "totals": _shaped(whole, metrics, ask(install, whole)[0]) if with_totals else {},
            "rows": [_shaped(asked, metrics, row) for row in rows[: asked.limit]],
        }

    now = plan_for(question)
    rows = page(install, now.question) if question.by else []
    by = [each.name for each in question.by]
    answer: dict[str, Any] = figures(now, rows) | {
        "by": by,
        "metrics": [each.name for each in question.metrics],
        "more": len(rows) > question.limit,
    }
    if earlier:
        try:
            then = plan_for(replace(question, period=earlier))
            answer["previous"] = figures(then, _counterparts(install, then.question, rows[: question.limit]))
        except BadQuestion as error:
            answer["previous"] = {"error": str(error), "earliest": error.earliest}
    if language:
        answer["labels"] = labels(by, answer["rows"], language)
    return answer


def _counterparts(install: Install, then: Question, rows: Sequence[Row]) -> Sequence[Row]:
    """Dates differ between the periods, so their rows pair by position; any other rows pair by value."""
    if any(each.kind == "time" and each.name != "hour_of_day" for each in then.by):
        return page(install, then)
    return rows_for(install, then, [row[: len(then.by)] for row in rows])


def _shaped(question: Question, metrics: Sequence[Metric], row: Row) -> dict[str, Any]:
    """Of the metrics, those that the question has left out are None."""
    width = len(question.by)
    shaped = {each.name: value for each, value in zip(question.by, row[:width], strict=True)}
    if "hour_of_day" in shaped:
        shaped["hour_of_day"] = int(shaped["hour_of_day"])
    shaped |= dict.fromkeys(each.name for each in metrics)
    for metric, value in zip(question.metrics, row[width:], strict=True):
        shaped[metric.name] = int(value) if metric.format == "count" else value
    return shaped


def _labelled(install: Install, question: Question) -> tuple[str, ...]:
    """The values whose label, in either language, holds the search text."""
    text = question.search.lower()
    return tuple(
        value
        for each in question.by
        for value in (_values(install, question, each) if each.name in LABELLED else [""])
        if any(text in label(each.name, value, language).lower() for language in ("zh", "en"))
        and text not in value.lower()
    )


def _values(install: Install, question: Question, dimension: Dimension) -> Sequence[str]:
    every = Question(question.site, question.period, by=(dimension,), metrics=_SIGNS_OF_LIFE)
    return dimension.order or [row[0] for row in ask(install, every)]
