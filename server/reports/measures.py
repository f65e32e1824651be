"""What metrics are made of: sums and distinct counts over rows, none of which needs a whole visit at hand."""

from typing import Literal

from msgspec import Struct

from .dimensions import Dimension


class Anchor(Struct, frozen=True):
    """The columns that give a row its time and its page."""

    name: str
    day: str = "visit_day"
    time: str = "visit_start"
    page: str = "path"


HIT = Anchor("hit", "day", "local_time")
VIEWED = Anchor("viewed")
PREVIOUS = Anchor("previous", page="previous_page")
ENTRY = Anchor("entry", page="entry_page")
AFTER = Anchor("after")  # reads an outcome as the row left it
BEFORE = Anchor("before")  # and as the row found it


class Measure(Struct, frozen=True):
    """`function(value)` over the rows that meet `where`: plain conditions with AND between them."""

    name: str
    anchor: Anchor
    where: str
    value: str = "1"
    function: Literal["sum", "uniqCombined64", "quantileBFloat16"] = "sum"
    type: str = ""  # the only hit type that it is about
    summarized: bool = True
    column: str = ""  # its column in the summaries, where it shares one
    level: float = 0  # of a quantile
    any_goal: bool = False  # it disregards the question's goals

    @property
    def stored(self) -> str:
        return self.column or self.name

    def over_hits(self, value: str, condition: str, *, state: bool = False) -> str:
        """The aggregate; or with `state`, what the summaries store of it."""
        function, value = ("count", "") if self.value == "1" else (self.function, value)
        combinators = "State" * (state and self.function != "sum") + "If" * bool(condition)
        return f"{function}{combinators}{self._level}({', '.join(filter(None, (value, condition)))})"

    def over_summaries(self) -> str:
        return f"{self.function}{'Merge' * (self.function != 'sum')}{self._level}({self.stored})"

    @property
    def _level(self) -> str:
        return f"({self.level})" if self.level else ""

    def reads(self, dimension: Dimension) -> bool:
        """Whether the rows that it counts hold the dimension's value. If not, others of their visit do."""
        match dimension.kind:
            case "time" | "visit":
                return True
            case "outcome":
                return self.anchor in (AFTER, BEFORE)
            case "goal":
                return False
        has_it = not (self.type and dimension.types) or self.type in dimension.types
        return "$page" in dimension.sql or (self.anchor in (HIT, VIEWED) and has_it)

    def is_in(self, summary: Dimension) -> bool:
        """Whether the dimension's summary holds it."""
        if summary.summary is None or not self.summarized or not self.reads(summary):
            return False
        if self.anchor in (AFTER, BEFORE):
            return summary.kind == "outcome"
        return self.function == "sum" or self.stored in summary.summary


def _count(name: str, type: str, also: str = "", value: str = "1") -> Measure:
    return Measure(name, HIT, f"type = '{type}'{also and ' AND '}{also}", value, type=type)


def _call_time(name: str, level: float) -> Measure:
    where, value = "type = 'call' AND value IS NOT NULL", "ifNull(value, 0)"
    return Measure(name, HIT, where, value, "quantileBFloat16", "call", column="call_times", level=level)


# Whole numbers add up exactly in floating point, in any order; 0.1 and 0.2 do not.
# Stored hits may have an absurd value, which would drown the others.
_MILLIONTHS = "ifNull(if(abs(value) < 1e15, round(value * 1e6), 0), 0)"

_ALL = (
    Measure("actions", HIT, "action > 0"),
    _count("pageviews", "pageview"),
    _count("events", "event"),
    _count("event_millionths", "event", value=_MILLIONTHS),
    _count("orders", "order"),
    _count("order_millionths", "order", value=_MILLIONTHS),
    _count("impressions", "impression"),
    _count("clicks", "click"),
    _count("reads", "pageview", "article != ''"),
    _count("calls", "call"),
    _count("errors", "call", "status >= 400"),
    _call_time("call_p50", 0.5),
    _call_time("call_p95", 0.95),
    Measure("visitors", HIT, "action > 0", "visitor", "uniqCombined64"),
    Measure("new_visitors", HIT, "action > 0 AND is_new", "visitor", "uniqCombined64"),
    Measure("ips", HIT, "action > 0 AND ip_hash != 0", "ip_hash", "uniqCombined64"),
    # Summaries are kept for good, and a user's id is not.
    Measure("users", HIT, "user_id != '' AND visit != 0", "user_id", "uniqCombined64", summarized=False),
    Measure("visits", VIEWED, "action > 0", "visit", "uniqCombined64"),
    Measure("visit_actions", VIEWED, "action > 0"),
    Measure("entries", ENTRY, "opens AND action = 1"),
    Measure("first_views", ENTRY, "step = 1"),
    Measure("second_views", ENTRY, "step = 2"),
    Measure("entry_seconds", ENTRY, "seconds > 0", "seconds"),
    Measure("entry_views", ENTRY, "step > 0"),
    Measure("views", VIEWED, "step > 0", type="pageview"),
    Measure("onward_views", PREVIOUS, "step > 1"),
    Measure("page_seconds", PREVIOUS, "page_seconds != 0 AND previous_page != ''", "page_seconds"),
    # The same two, for dimensions that only the page view itself has, from the other rows of its visit.
    Measure("followed_views", VIEWED, "step > 0 AND next_page != ''", type="pageview", summarized=False),
    Measure("dwell_seconds", VIEWED, "step > 0", "dwell", type="pageview", summarized=False),
    # A visit moves from value to value of an outcome, so the visits that stayed are those in less those out.
    Measure("moves_in", AFTER, "1"),
    Measure("moves_out", BEFORE, "1"),
)

MEASURES = {measure.name: measure for measure in _ALL}
