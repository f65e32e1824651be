"""The visits and the hits that a question is about, as SQL.

The rows that a measure counts have some of the question's dimensions. The others are looked for in the rows'
visits: `revenue` under `event==coupon` is that of the visits with such an event.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Literal

from msgspec import Struct

from ..store.history import HISTORY, HIT_VISIT_KEY, VISIT_KEY
from .dimensions import OF_VISITS, Dimension
from .fields import HIT_FIELDS, HIT_VISIT_TIME, OUTCOMES, Fields, fields_in, fill
from .goals import goals_reached, reaches
from .measures import Measure
from .question import Filter, Question
from .sql import Bindings, domain, every, passes, read
from .trail import IS_ACTION, TRAIL, array_join, distinct_in_trail, items, over_trail

Table = Literal["summaries", "visits", "hits"]


class Match(Struct, frozen=True):
    """What one row must satisfy, and the values of the breakdown that it then gives."""

    where: str
    keys: dict[Dimension, str]

    @property
    def fields(self) -> frozenset[str]:
        return fields_in(self.where, *self.keys.values())

    def filled(self, fields: Fields) -> Match:
        return Match(fill(self.where, fields), {each: fill(key, fields) for each, key in self.keys.items()})


class Selection:
    """Make one for each measure. `tables` gathers those that its SQL reads."""

    def __init__(self, question: Question, bind: Bindings) -> None:
        self.dimensions = tuple(dict.fromkeys(question.dimensions))
        self.tables: set[Table] = set()
        self._question, self._bind = question, bind
        self._filters = (*question.filters, *(Filter(each, "!=", "") for each in question.by if each.sparse))
        # A visit lasts a day at most, and a hit that is sent late may be older than its visit's first.
        period, day = question.period, timedelta(1)
        self._first, self._last = bind(period.first - day), bind(period.last + day)
        constant = self._tests(each for each in self.dimensions if each.kind == "visit")
        self._constant = every([f"site = {bind(question.site.id)}", *constant])  # on every row of a visit

    def match(self, dimensions: Sequence[Dimension], rows: str = "") -> Match:
        varying = [each for each in dimensions if each.kind != "visit"]
        values = {each: read(each, self._bind) for each in dimensions if each in self._question.by}
        keys = {each: f"arrayJoin({value})" if each.array else value for each, value in values.items()}
        return Match(every([rows, *map(domain, varying), *self._tests(varying)]), keys)

    def visits(self, measure: Measure, own: Sequence[Dimension], also: str = "") -> tuple[str, Match]:
        """The visits that pass the filters on all but `own`, once for each value of such a breakdown."""
        site, bind = self._question.site, self._bind
        outcomes = self.match([each for each in self.dimensions if each.kind == "outcome"]).filled(OUTCOMES)
        goal_filters = [each for each in self._filters if each.dimension.kind == "goal"]
        before, joins = [also], ""
        where = [outcomes.where, *(reaches(each, site, bind) for each in goal_filters)]
        keys = outcomes.keys | {
            each: goals_reached(site, bind) for each in self._question.by if each.kind == "goal"
        }
        for number, (dimensions, rows) in enumerate(self._other_hits(measure, own)):
            match = self.match(dimensions, rows)
            if match.fields <= TRAIL.keys() | IS_ACTION.keys():
                where.append(over_trail("arrayExists", match.where))
                keys |= distinct_in_trail(match.where, match.keys)
            elif names := {each: f"found{number}_{place}" for place, each in enumerate(match.keys)}:
                members = self._members(dimensions, match, f"member{number}", *names.values())
                joins += f" JOIN ({members}) AS members{number} ON {VISIT_KEY} = member{number}"
                keys |= names
            else:
                before.append(f"{VISIT_KEY} IN ({self._members(dimensions, match, 'member')})")
        names = {each: f"key{place}" for place, each in enumerate(keys)}
        columns = "".join(f", {keys[each]} AS {name}" for each, name in names.items())
        stored = self._stored(every(before), every(where))
        return f"(SELECT *{columns} FROM {stored} AS stored{joins})", Match("", names)

    def hits(self, dimensions: Sequence[Dimension], needed: Iterable[str]) -> tuple[str, str, dict[str, str]]:
        """The source, condition and fields of the hits nearby. What they lack is taken from their visits."""
        self.tables.add("hits")
        source, fields = "footfall.hits", HIT_FIELDS | HIT_VISIT_TIME
        if any(each.on_leaves for each in dimensions):
            fields["is_action"] = "(action > 0 OR type = 'leave')"
        if lacking := items(sorted(set(needed) - fields.keys())):
            source += f""" JOIN (
                SELECT {VISIT_KEY} AS trail_key, hit_action, {", ".join(lacking.values())}
                FROM {self._stored(self.holding(dimensions), "visitor != 0")}
                ARRAY JOIN {", ".join(sorted(array_join(TRAIL, ["action", *lacking])))}
            ) AS trails ON {HIT_VISIT_KEY} = trail_key AND action = hit_action"""
        nearby = f"{self._constant} AND day >= {self._first} AND visit_day <= {self._last}"
        return source, nearby, fields | lacking

    def holding(self, dimensions: Sequence[Dimension]) -> str:
        """That a visit has a hit that passes the filters on these. A join keeps all its visits in memory."""
        filtered = {each.dimension for each in self._filters if each.dimension.fields <= HIT_FIELDS.keys()}
        narrow = [each for each in dimensions if each in filtered and each.kind not in OF_VISITS]
        match = Match(every(self._tests(narrow)), {})
        return f"{VISIT_KEY} IN ({self._members(narrow, match, 'member')})" if narrow else ""

    def _tests(self, dimensions: Iterable[Dimension]) -> list[str]:
        return [
            passes(filter, read(each, self._bind), self._bind)
            for each in dimensions
            for filter in self._filters
            if filter.dimension == each
        ]

    def _stored(self, before: str, where: str) -> str:
        """What is the same on all pieces of a visit can be tested `before` FINAL joins them."""
        self.tables.add("visits")
        sample = self._question.sample
        before = every([self._constant, before, f"one_in >= {sample}" if sample > 1 else ""])
        days = f"day BETWEEN {self._first} AND {self._last}"
        where = every([*self._page_hints(), where])
        return f"(SELECT * FROM {HISTORY} FINAL PREWHERE {days} AND {before} WHERE {where})"

    def _page_hints(self) -> Iterator[str]:
        """They let the index of pages skip most visits."""
        for each in self._filters:
            name, page = each.dimension.name, str(each.text)
            if name in ("path", "url", "exit_page") and each.operator == "==":
                path = f"/{page.partition('/')[2]}" if name == "url" else page
                yield f"indexHint(has(paths, {self._bind(path)}))"

    def _other_hits(
        self, measure: Measure, own: Sequence[Dimension]
    ) -> Iterator[tuple[list[Dimension], str]]:
        """The dimensions to look for in the visit's first hit, and those that any one hit is to have."""
        others = [
            each for each in self.dimensions if each not in own and each.kind not in ("outcome", "goal")
        ]
        of_first = ("time", "page") if measure.scope == "entry" else ("time",)
        if first := [each for each in others if each.kind in of_first]:
            yield first, "$action = 1"
        if rest := [each for each in others if each.kind not in of_first]:
            yield rest, "$is_action"

    def _members(self, dimensions: Sequence[Dimension], match: Match, *names: str) -> str:
        """A query of the hits for the visits that have a match, and for its keys."""
        source, nearby, fields = self.hits(dimensions, match.fields)
        match = match.filled(fields)
        values = (HIT_VISIT_KEY, *match.keys.values())
        columns = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
        return (
            f"SELECT {'DISTINCT ' * bool(match.keys)}{columns} FROM {source} WHERE {nearby} AND {match.where}"
        )
