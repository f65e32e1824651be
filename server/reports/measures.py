"""What metrics are made of: sums and distinct counts over hits or visits."""

from typing import Literal

from msgspec import Struct

from .dimensions import OF_VISITS, Dimension

# What a measure counts. All but `hit` belong to the time at which their visit began.
Scope = Literal[
    "hit",
    "view",  # a page view
    "stay",  # a time for which a page was visible
    "visit",  # a page is one of its pages
    "entry",  # a visit too, but a page is its first page
]


class Measure(Struct, frozen=True):
    """`function(value)` over the rows that meet all of `where`. A `$field` is each table's own to spell."""

    name: str
    scope: Scope
    where: tuple[str, ...]
    value: str = "1"
    function: Literal["sum", "uniqCombined64", "quantileBFloat16"] = "sum"
    type: str = ""  # the only hit type that it is about
    level: float = 0  # of a quantile
    ceiling: str = ""  # a sum that it cannot exceed, by which rows can be ranked cheaply
    any_goal: bool = False  # it disregards the question's goals

    @property
    def column(self) -> str:
        return "any_" * self.any_goal + self.name

    def aggregate(self, value: str, condition: str, combinator: str = "") -> str:
        """`combinator` is for functions that have a state."""
        function, value = ("count", "") if value == "1" else (self.function, value)
        suffix = combinator * (self.function != "sum") + "If" * bool(condition)
        level = f"({self.level})" if self.level else ""
        return f"{function}{suffix}{level}({', '.join(filter(None, (value, condition)))})"

    def has(self, dimension: Dimension) -> bool:
        """Whether the rows that it counts have the dimension. If not, it is looked for in their visit."""
        if dimension.kind in OF_VISITS:
            return dimension.kind in ("time", "visit")
        if self.scope in ("visit", "entry"):
            return self.scope == "entry" and dimension.fields == {"path"} and dimension.kind == "page"
        return not (self.type and dimension.types) or self.type in dimension.types


def _hits(name: str, type: str, *also: str, value: str = "1") -> Measure:
    return Measure(name, "hit", (f"$type = '{type}'", *also), value, type=type)


def _call_time(name: str, level: float) -> Measure:
    where = ("$type = 'call'", "$value IS NOT NULL")
    return Measure(name, "hit", where, "ifNull($value, 0)", "quantileBFloat16", "call", level)


def _distinct(name: str, value: str, *also: str) -> Measure:
    return Measure(name, "hit", ("$is_action", *also), value, "uniqCombined64", ceiling="actions")


def _views(name: str, *also: str, value: str = "1") -> Measure:
    return Measure(name, "view", ("$type = 'pageview'", "$is_action", *also), value, type="pageview")


# Whole numbers add up exactly in floating point, in any order; 0.1 and 0.2 do not.
# Stored hits may have an absurd value, which would drown the others.
_MILLIONTHS = "ifNull(if(abs($value) < 1e15, round($value * 1e6), 0), 0)"
_IS_VISIT = ("visitor != 0",)

_ALL = (
    Measure("actions", "hit", ("$is_action",)),
    _hits("pageviews", "pageview"),
    _hits("events", "event"),
    _hits("event_millionths", "event", value=_MILLIONTHS),
    _hits("orders", "order"),
    _hits("order_millionths", "order", value=_MILLIONTHS),
    _hits("impressions", "impression"),
    _hits("clicks", "click"),
    _hits("reads", "pageview", "$article != ''"),
    _hits("calls", "call"),
    _hits("errors", "call", "$status >= 400"),
    _call_time("call_p50", 0.5),
    _call_time("call_p95", 0.95),
    _distinct("visitors", "visitor"),
    _distinct("new_visitors", "visitor", "is_new"),
    _distinct("ips", "$ip_hash", "$ip_hash != 0"),
    Measure("users", "hit", ("$user_id != ''", "$visit != 0"), "$user_id", "uniqCombined64"),
    Measure("visit_actions", "view", ("$is_action",)),
    _views("views"),
    _views("exits", "$is_exit"),
    Measure("page_seconds", "stay", (), "$stay_seconds", type="pageview"),
    _views("view_seconds", value="$view_seconds"),  # the same, for what only a view knows of its page
    Measure("visits", "visit", _IS_VISIT, ceiling="visit_actions"),
    Measure("entries", "entry", _IS_VISIT),
    Measure("bounces", "entry", (*_IS_VISIT, "$pageviews = 1")),
    Measure("entry_seconds", "entry", _IS_VISIT, "$seconds"),
    Measure("entry_views", "entry", _IS_VISIT, "$pageviews"),
)

MEASURES = {measure.name: measure for measure in _ALL}
