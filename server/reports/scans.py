"""How a measure is counted from the hits."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from ..enrich.visit import ACTIONS
from ..sites import Site
from .dimensions import DAY, OF_VISITS, Dimension
from .measures import BEFORE, ENTRY, HIT, MEASURES, Anchor, Measure
from .question import OPERATORS, Filter, Question
from .sql import Bindings, domain, every, matches, passes, read, some

_ACTIONS = MEASURES["actions"].where
_ACTION_TYPES = [*sorted(ACTIONS), "struck"]


class Scan(Struct, frozen=True):
    """One pass over a table. Measures with equal scans share it."""

    source: str
    where: str
    keys: tuple[str, ...]
    reads_hits: bool = True


class Count(Struct, frozen=True):
    """A measure's part in a scan: its aggregate, and the rows that this needs."""

    scan: Scan
    aggregate: Callable[[str], str]  # given what tells its rows from the others of the scan
    rows: tuple[str, ...] = ()


def count_hits(question: Question, measure: Measure, bind: Bindings) -> Count:
    rows = Rows(question, bind)
    wheres = measure.where.split(" AND ")
    if measure.function != "sum":
        wheres = [_actions(question.dimensions) if each == _ACTIONS else each for each in wheres]
    needed = (rows.in_period(measure.anchor), *wheres)
    by_visit_and_day = all(each.kind == "visit" or each.seconds == DAY for each in question.dimensions)
    if measure.value == "visitor" and by_visit_and_day:
        needed += ("opens",)  # a visit's later rows of the day would only repeat its visitor
    elif "opens" not in needed and (measure.type == "pageview" or {"action > 0", "step > 0"} & {*needed}):
        needed += (f"indexHint(type IN {_ACTION_TYPES})",)  # skips impressions, and costs a row nothing
    return Count(rows.scan(measure), partial(measure.over_hits, measure.value), needed)


def _actions(dimensions: Iterable[Dimension]) -> str:
    """The rows by which a visit has a value of these dimensions."""
    return f"({_ACTIONS} OR type = 'leave')" if any(each.on_leaves for each in dimensions) else _ACTIONS


class Rows:
    """The hits that a question is about."""

    def __init__(self, question: Question, bind: Bindings) -> None:
        self._question = question
        self._bind = bind
        empties = (Filter(each, "!=", "") for each in question.by if each.sparse)
        self._filters = (*question.filters, *empties)
        # A visit may begin the day before, and go on for any time.
        period = question.period
        self._nearby = (
            f"site = {bind(question.site.id)} AND day >= {bind(period.first - timedelta(1))}"
            f" AND visit_day <= {bind(period.last + timedelta(1))}"
        )

    def in_period(self, anchor: Anchor) -> str:
        period = self._question.period
        return f"{anchor.day} BETWEEN {self._bind(period.first)} AND {self._bind(period.last)}"

    def scan(self, measure: Measure) -> Scan:
        """The rows that pass the filters as the measure sees them, on any day nearby, and their keys."""
        anchor = measure.anchor
        own = [each for each in self._question.dimensions if measure.reads(each)]
        where = [self._nearby, *self._conditions(own, anchor)]
        keys = {each: self._key(each, anchor) for each in own}
        source = self._source(own, f"{measure.where} {measure.value}")
        for number, dimensions in enumerate(self._lacking(measure)):
            names = {
                each: f"j{number}_{at}" for at, each in enumerate(self._question.by) if each in dimensions
            }
            if names:
                # A join holds all its visits in memory, so it gets only those that can find a partner.
                visits = self._visits_by(dimensions, names, self._holding(own, anchor))
                columns = ", ".join([f"member AS j{number}", *names.values()])
                source += f" JOIN (SELECT {columns} FROM ({visits})) AS t{number} ON visit = j{number}"
                keys |= names
            else:
                where.append(f"visit IN ({self._visits_by(dimensions, {})})")
        where += [self._goal_filter(each) for each in self._filters if each.dimension.kind == "goal"]
        return Scan(source, every(where), tuple(keys[each] for each in self._question.by))

    def visits(self) -> str:
        """A query for the visits that the metric `visits` counts."""
        of_hits = any(each.kind not in OF_VISITS for each in self._question.dimensions)
        measure = MEASURES["visits" if of_hits else "entries"]
        scan = self.scan(measure)
        rows = _actions(self._question.dimensions) if of_hits else measure.where
        where = every([scan.where, self.in_period(measure.anchor), rows])
        return f"SELECT {'DISTINCT ' * of_hits}visit FROM {scan.source} WHERE {where}"

    def of_visits(self) -> str:
        """The condition for every row of those visits."""
        constant = all(each.kind == "visit" for each in self._question.dimensions)
        return self._around(self.in_period(ENTRY), "" if constant else f"visit IN ({self.visits()})")

    def _key(self, dimension: Dimension, anchor: Anchor) -> str:
        value = read(dimension, anchor, self._bind)
        return f"arrayJoin({value})" if dimension.array else value

    def _conditions(self, dimensions: Sequence[Dimension], anchor: Anchor) -> list[str]:
        filters = [each for each in self._filters if each.dimension in dimensions]
        tests = [passes(each, read(each.dimension, anchor, self._bind), self._bind) for each in filters]
        return [*(domain(each, anchor) for each in dimensions), *tests]

    def _around(self, *conditions: str) -> str:
        """Conditions for a look at the other rows of the visits in question."""
        constant = [each for each in self._question.dimensions if each.kind == "visit"]
        return every([self._nearby, *self._conditions(constant, HIT), *conditions])

    def _holding(self, dimensions: Sequence[Dimension], anchor: Anchor) -> str:
        """The condition that a row's visit has a hit that passes the filters on single hits, if any."""
        filtered = {each.dimension for each in self._filters if each.dimension.name != "next_page"}
        narrow = [each for each in dimensions if each in filtered and each.kind not in OF_VISITS]
        where = self._around(*self._conditions(narrow, anchor))
        return f"visit IN (SELECT visit FROM footfall.hits WHERE {where})" if narrow else ""

    def _source(self, dimensions: Sequence[Dimension], sql: str = "") -> str:
        """The hits, with each page view's `next_page` and `dwell` if the dimensions or the SQL use them."""
        source, holding = "footfall.hits", self._holding(dimensions, HIT)
        by_next_page = any(each.name == "next_page" for each in dimensions)
        if by_next_page or "next_page" in sql:
            page = "path" if by_next_page else "'/'"  # if it only matters that there is one, this is smaller
            source += f""" LEFT JOIN (
                SELECT visit AS trail_visit, toUInt32(step - 1) AS trail_step, {page} AS next_page
                FROM footfall.hits WHERE {self._around("step > 1", holding)}
            ) AS trails ON visit = trail_visit AND step = trail_step"""
        if "dwell" in sql:  # the views of one page in a visit share its seconds
            source += f""" LEFT JOIN (
                SELECT cityHash64(visit, part.1) AS stay, sum(part.2) / sum(part.3) AS dwell
                FROM footfall.hits ARRAY JOIN [(path, 0, step > 0), (previous_page, page_seconds, 0)] AS part
                WHERE {self._around("step > 0 OR page_seconds != 0", "part.2 != 0 OR part.3", holding)}
                GROUP BY stay HAVING sum(part.3) > 0 AND dwell != 0
            ) AS stays ON cityHash64(visit, path) = stay"""
        return source

    def _lacking(self, measure: Measure) -> list[list[Dimension]]:
        """The dimensions that the measure's own rows lack, in groups that one other hit has to satisfy."""
        groups: dict[str, list[Dimension]] = {}
        for each in dict.fromkeys(self._question.dimensions):
            if not measure.reads(each) and (each.kind != "goal" or each in self._question.by):
                group = each.name if each.kind in OF_VISITS else "entry" if each.kind == "page" else "any"
                groups.setdefault(group, []).append(each)
        return list(groups.values())

    def _visits_by(self, group: Sequence[Dimension], keys: dict[Dimension, str], also: str = "") -> str:
        """A query for the visits, as `member`, that pass the group's filters, with their keys."""
        first, site = group[0], self._question.site
        if running := first.running:
            # The last move decides, and only those into and out of the wanted values can be it.
            into, out_of = (every(self._conditions(group, anchor)) for anchor in (HIT, BEFORE))
            columns = "".join(f", argMax({first.sql}, {running.order}) AS {key}" for key in keys.values())
            return f"""
                SELECT visit AS member{columns} FROM footfall.hits
                WHERE {self._around(some([into, out_of]), also)}
                GROUP BY visit HAVING argMax({into}, {running.order})"""
        if first.kind == "goal":
            met = [matches(goal.step, site, self._bind) for goal in site.goals]
            flags = f"CAST([{', '.join(met)}], 'Array(UInt8)')"
            reached = f"arrayFilter((goal, met) -> met, {goal_names(site, self._bind)}, {flags})"
            columns, tests = f", arrayJoin({reached}) AS {keys[first]}", [some(met), "visit != 0"]
        else:
            columns = "".join(f", {self._key(each, HIT)} AS {key}" for each, key in keys.items())
            rows = MEASURES["entries"].where if first.kind == "page" else _actions(group)
            tests = [rows, *self._conditions(group, HIT)]
        select = f"SELECT {'DISTINCT ' * bool(keys)}visit AS member{columns}"
        return f"{select} FROM {self._source(group)} WHERE {self._around(*tests, also)}"

    def _goal_filter(self, filter: Filter) -> str:
        site, bind, negated = self._question.site, self._bind, filter.is_negative
        named = replace(filter, operator=OPERATORS[filter.operator].opposite) if negated else filter
        met = some(
            every([passes(named, bind(goal.name), bind), matches(goal.step, site, bind)])
            for goal in site.goals
        )
        where = self._around(met, "visit != 0")
        return f"visit {'NOT ' * negated}IN (SELECT visit FROM footfall.hits WHERE {where})"


def goal_names(site: Site, bind: Bindings) -> str:
    return f"CAST([{', '.join(bind(goal.name) for goal in site.goals)}], 'Array(String)')"
