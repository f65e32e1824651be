"""A request's parameters, checked against the catalog."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Literal, TypeVar

from msgspec import Struct

from ..enrich.page import canonical_path
from ..sites import Site
from .dimensions import DIMENSIONS, Dimension, custom_property
from .errors import BadQuestion
from .metrics import METRICS, Metric
from .periods import Period, clock

T = TypeVar("T")
Params = Iterable[tuple[str, str]]
Language = Literal["zh", "en"]

MAX_ROWS = 100_000
MAX_FILTERS = 20
MAX_TEXT = 10_000
DEFAULT_METRICS = "pageviews,visitors,visits,ips,bounce_rate,visit_duration"

# Each operator's meaning, and its SQL for a value and the bound text.
OPERATORS = {
    "==": ("is", "{value} = {text}"),
    "!=": ("is not", "{value} != {text}"),
    "=@": ("contains, in any letter case", "position(lowerUTF8({value}), lowerUTF8({text})) > 0"),
    "=^": ("starts with", "startsWith({value}, {text})"),
    "=|": ("is one of the values between the bars", "{value} IN {text}"),
}
_FILTER = re.compile(f"(.+?)({'|'.join(map(re.escape, OPERATORS))})(.*)", re.DOTALL)
_PATHS = ("path", "directory", "entry_page", "exit_page", "previous_page", "next_page")


class Filter(Struct, frozen=True):
    dimension: Dimension
    operator: str
    text: str | tuple[str, ...]


class Question(Struct, frozen=True):
    site: Site
    period: Period
    filters: tuple[Filter, ...] = ()
    by: tuple[Dimension, ...] = ()
    metrics: tuple[Metric, ...] = ()
    sort: Metric | Dimension | None = None
    descending: bool = False
    limit: int = MAX_ROWS
    offset: int = 0
    search: str = ""
    labelled: tuple[str, ...] = ()  # the values whose labels hold the search text

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return (*self.by, *(each.dimension for each in self.filters))

    def skips_empty(self, sparse: Dimension) -> bool:
        """Whether hits with no value of the dimension are sure to be left out."""
        narrowing = (each for each in self.filters if each.dimension == sparse and each.operator != "!=")
        texts = (each.text if isinstance(each.text, tuple) else (each.text,) for each in narrowing)
        return sparse in self.by or any(map(all, texts))


class Parameters:
    """A query string's pairs. Of a repeated name the last counts, but every `filter` does."""

    def __init__(self, params: Params) -> None:
        self._pairs = [(name, value) for name, value in params if value]
        self._last = dict(self._pairs)
        for name, value in self._pairs:
            if len(value) > MAX_TEXT:
                raise BadQuestion(f"`{name}` is longer than {MAX_TEXT:,} characters.")

    def text(self, name: str, default: str = "") -> str:
        return self._last.get(name, default)

    def names(self, name: str, default: str = "") -> list[str]:
        """The names between commas, in every use of the parameter."""
        given = ",".join(value for key, value in self._pairs if key == name) or default
        return list(dict.fromkeys(filter(None, map(str.strip, given.split(",")))))

    def number(self, name: str, default: int, least: int, most: int) -> int:
        text = self.text(name, str(default))
        if not (re.fullmatch("[0-9]{1,10}", text) and least <= int(text) <= most):
            raise BadQuestion(f"`{name}` must be a whole number from {least} to {most:,}.")
        return int(text)

    def language(self) -> Language | None:
        languages: dict[str, Language] = {"zh": "zh", "en": "en"}
        return find("language", self.text("lang"), languages) if self.text("lang") else None

    def selection(self, site: Site) -> Question:
        """The period and the filters, which every kind of report takes."""
        today = str(clock(site).date())
        last = self.text("to", today)
        period = Period.parse(self.text("from", min(last, today)), last)
        filters = [value for name, value in self._pairs if name == "filter"]
        if len(filters) > MAX_FILTERS:
            raise BadQuestion(f"A question takes at most {MAX_FILTERS} filters.")
        return Question(site, period, tuple(_filter(text, site) for text in filters))

    def question(self, site: Site) -> Question:
        selection = self.selection(site)
        metrics = tuple(find("metric", name, METRICS) for name in self.names("metrics", DEFAULT_METRICS))
        by = tuple(map(_dimension, self.names("by")))
        if not metrics:
            raise BadQuestion("`metrics` names no metric.")
        if len(by) > 2:
            raise BadQuestion("`by` takes at most two dimensions.")
        goals = [each.dimension for each in selection.filters if each.operator != "!="] + list(by)
        for metric in metrics:
            if metric.needs_goal and DIMENSIONS["goal"] not in goals:
                raise BadQuestion(f"{metric.name} needs a goal: add by=goal or filter=goal==NAME.")
        is_export = find("format", self.text("format", "json"), {"json": False, "csv": True})
        times = [each.name for each in by if each.kind == "time"]
        sort = self.text("sort", times[0] if times else f"-{metrics[0].name}")
        columns: dict[str, Metric | Dimension] = {each.name: each for each in metrics}
        columns |= {each.name: each for each in by}
        return Question(
            site,
            selection.period,
            selection.filters,
            by,
            metrics,
            sort=find("column to sort by", sort.removeprefix("-"), columns),
            descending=sort.startswith("-"),
            limit=self.number("limit", MAX_ROWS if times or is_export else 100, 1, MAX_ROWS),
            offset=self.number("offset", 0, 0, 10**9),
            search=self.text("search"),
        )

    def comparison(self, period: Period) -> Period | None:
        text = self.text("compare")
        if ".." in text:
            return Period.parse(*text.split("..", 1))
        if text not in ("", "previous"):
            raise BadQuestion("`compare` is `previous`, or two dates such as 2027-01-01..2027-01-31.")
        return period.previous() if text else None


def find(what: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    close = get_close_matches(name[:100], known, n=1, cutoff=0.7)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known) or 'none yet'}."
    raise BadQuestion(f"There is no {what} {name!r}. {hint}")


def _dimension(name: str) -> Dimension:
    return custom_property(name) if name.startswith("prop:") else find("dimension", name, DIMENSIONS)


def _filter(text: str, site: Site) -> Filter:
    if not (parts := _FILTER.fullmatch(text)):
        raise BadQuestion(f"{text!r} is not a filter. Write path==/a, with one of {' '.join(OPERATORS)}.")
    dimension, operator = _dimension(parts[1]), parts[2]
    values = parts[3].split("|") if operator == "=|" else [parts[3]]
    if dimension.name in _PATHS:
        values = [typed_path(value, site, whole=operator not in ("=@", "=^")) for value in values]
    if dimension.kind == "goal" and operator in ("==", "!=", "=|"):
        for value in values:
            find("goal", value, {goal.name: goal for goal in site.goals})
    return Filter(dimension, operator, tuple(values) if operator == "=|" else values[0])


def typed_path(text: str, site: Site, *, whole: bool) -> str:
    """The stored spelling of a path. Part of one only has its escapes read, so that it stays that part."""
    if whole:
        return text and canonical_path(text, site.keep_parameters)
    return re.sub("(%[0-9A-Fa-f]{2})+", lambda escapes: canonical_path(f"/-{escapes[0]}-")[2:-1], text)
