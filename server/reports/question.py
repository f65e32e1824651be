"""A request's parameters, checked against the catalog."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct

from ..sites import Site
from .dimensions import DIMENSIONS, Dimension, custom_property, directory, page_group
from .errors import BadQuestion
from .metrics import METRICS, Metric
from .patterns import like_pattern, typed_path, typed_pattern, typed_url
from .periods import Period, clock

Params = Iterable[tuple[str, str]]
Language = Literal["zh", "en"]

MAX_ROWS = 100_000
MAX_FILTERS = 20
MAX_TEXT = 10_000
_DEPTHS = {str(depth): depth for depth in range(1, 21)}
DEFAULT_METRICS = "pageviews,visitors,visits,ips,bounce_rate,visit_duration"


class Operator(Struct, frozen=True):
    meaning: str
    sql: str  # for a value and the bound text
    opposite: str = ""  # of a negative operator


OPERATORS = {
    "==": Operator("is", "{value} = {text}"),
    "!=": Operator("is not", "{value} != {text}", opposite="=="),
    "=@": Operator("contains, in any letter case", "position(lowerUTF8({value}), lowerUTF8({text})) > 0"),
    "!@": Operator("does not contain", "position(lowerUTF8({value}), lowerUTF8({text})) = 0", opposite="=@"),
    "=^": Operator("starts with", "startsWith({value}, {text})"),
    "=*": Operator("matches the pattern, in which `*` is any text", "{value} LIKE {text}"),
    "=~": Operator("has a match of the regular expression, in RE2's syntax", "match({value}, {text})"),
    "=|": Operator("is one of the values between the bars", "{value} IN {text}"),
}
_FILTER = re.compile(f"(.+?)({'|'.join(map(re.escape, OPERATORS))})(.*)", re.DOTALL)
_WHOLE_VALUES = ("==", "!=", "=|")
_PATHS = ("path", "directory", "entry_page", "exit_page", "previous_page", "next_page")


class Filter(Struct, frozen=True):
    dimension: Dimension
    operator: str
    text: str | tuple[str, ...]

    @property
    def is_negative(self) -> bool:
        return bool(OPERATORS[self.operator].opposite)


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
    sample: int = 1  # the visits of one visitor in so many stand for all
    has_hits: bool = False  # the period's hits are all kept, so they may answer in place of the visits

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return (*self.by, *(each.dimension for each in self.filters))

    def skips_empty(self, sparse: Dimension) -> bool:
        """Whether hits with no value of the dimension are sure to be left out."""
        own = (each for each in self.filters if each.dimension == sparse)
        narrowing = (each for each in own if each.operator in ("==", "=@", "=^", "=|"))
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

    def allows_sample(self) -> bool:
        is_fast = find("accuracy", self.text("accuracy", "exact"), {"exact": False, "fast": True})
        return is_fast and self.text("format") != "csv"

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
        by = tuple(_dimension(name, site) for name in self.names("by"))
        if not metrics:
            raise BadQuestion("`metrics` names no metric.")
        if len(by) > 2:
            raise BadQuestion("`by` takes at most two dimensions.")
        goals = [each.dimension for each in selection.filters if not each.is_negative] + list(by)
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


def find[T](what: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    close = get_close_matches(name[:100], known, n=1, cutoff=0.7)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known) or 'none yet'}."
    raise BadQuestion(f"There is no {what} {name!r}. {hint}")


def _dimension(name: str, site: Site) -> Dimension:
    if name.startswith("prop:"):
        return custom_property(name)
    if name.startswith("directory:"):
        return directory(find("folder depth", name.removeprefix("directory:"), _DEPTHS))
    if name == "page_group":
        return page_group(site)
    return find("dimension", name, DIMENSIONS)


def _filter(text: str, site: Site) -> Filter:
    if not (parts := _FILTER.fullmatch(text)):
        raise BadQuestion(f"{text!r} is not a filter. Write path==/a, with one of {' '.join(OPERATORS)}.")
    name, operator = parts[1], parts[2]
    dimension = _dimension(name, site)
    values = parts[3].split("|") if operator == "=|" else [parts[3]]
    is_path = name.partition(":")[0] in _PATHS
    if is_path and operator == "=*":
        values = [typed_pattern(values[0], site)]
    elif is_path and operator != "=~":
        values = [typed_path(value, site, whole=operator in _WHOLE_VALUES) for value in values]
    elif name == "url" and operator != "=~":
        values = [typed_url(value, site, whole=operator in _WHOLE_VALUES) for value in values]
    if name == "directory" and operator in ("==", "!=") and values[0].strip("/"):
        folders = values[0].strip("/").split("/")  # a folder is meant with all that is under it
        dimension, values = directory(len(folders)), [f"/{'/'.join(folders)}/"]
    if dimension.kind == "goal" and operator in _WHOLE_VALUES:
        for value in values:
            find("goal", value, {goal.name: goal for goal in site.goals})
    if operator == "=*":
        values = [like_pattern(values[0])]
    return Filter(dimension, operator, tuple(values) if operator == "=|" else values[0])
