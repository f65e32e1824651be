"""How a measure is counted from the hits."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from .dimensions import DAY, OF_VISITS, Dimension
from .measures import BEFORE, ENTRY, HIT, MEASURES, Anchor, Measure
from .question import Filter, Question
from .sql import Bindings, domain, every, matches, passes, read, some


class Scan(Struct, frozen=True):
    """One pass over a table. Measures with equal scans share it."""

    source: str
    where: str
    keys: tuple[str, ...]
    reads_hits: bool = True


class Count(Struct, frozen=True):
    """A measure's part in a scan: its aggregate, and the rows that this needs."""

    scan: Scan
    aggregate: str
    rows: str = "1"


def count_hits(question: Question, measure: Measure, bind: Bindings) -> Count:
    rows = Rows(question, bind)
    where = measure.where
    by_visit_and_day = all(each.kind == "visit" or each.seconds == DAY for each in question.dimensions)
    if measure.value == "visitor" and by_visit_and_day:
        where = f"opens AND {where}"  # a visit's later rows of the day would only repeat its visitor
    scan = rows.scan(measure)
    where = every([rows.in_period(measure.anchor), where])
    return Count(scan, measure.aggregate("If", measure.value, where), where)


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
        source = self._source(own, follow=not measure.summarized)
        for number, (dimensions, visits) in enumerate(self._through_visits(measure)):
            if by := [each for each in self._question.by if each in dimensions]:
                names = {each: f"j{number}_{place}" for place, each in enumerate(by)}
                source += f" JOIN ({visits(names, f'j{number}')}) AS t{number} ON visit = j{number}"
                keys |= names
            else:
                where.append(f"visit IN ({visits({}, 'member')})")
        where += [self._goal_filter(each) for each in self._filters if each.dimension.kind == "goal"]
        return Scan(source, every(where), tuple(keys[each] for each in self._question.by))

    def visits(self) -> str:
        """A query for the visits that the metric `visits` counts."""
        of_hits = any(each.kind not in OF_VISITS for each in self._question.dimensions)
        measure = MEASURES["visits" if of_hits else "entries"]
        scan = self.scan(measure)
        where = every([scan.where, self.in_period(measure.anchor), measure.where])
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

    def _source(self, dimensions: Sequence[Dimension], follow: bool = False) -> str:
        """The hits, and if need be each page view's `next_page` and the seconds until then, `dwell`."""
        if not follow and all(each.name != "next_page" for each in dimensions):
            return "footfall.hits"
        narrow = [each for each in dimensions if each.kind != "time" and each.name != "next_page"]
        tests = [each for each in self._conditions(narrow, HIT) if each]
        wanted = f"visit IN (SELECT visit FROM footfall.hits WHERE {self._around(*tests)})" if tests else ""
        return f"""footfall.hits LEFT JOIN (
            SELECT visit AS trail_visit, here.1 AS trail_step, next.2 AS next_page, next.3 - here.3 AS dwell
            FROM (
                SELECT visit, arraySort(groupArrayIf((step, toString(path), visit_seconds), step > 0)) AS trail,
                    arrayPushBack(arrayPopFront(trail), (0, '', max(visit_seconds))) AS later
                FROM footfall.hits WHERE {self._around("step > 0 OR seconds > 0", wanted)}
                GROUP BY visit HAVING notEmpty(trail)
            ) ARRAY JOIN trail AS here, later AS next
        ) AS trails ON visit = trail_visit AND step = trail_step"""

    def _through_visits(
        self, measure: Measure
    ) -> Iterator[tuple[Sequence[Dimension], Callable[[dict[Dimension, str], str], str]]]:
        """The dimensions that the measure's own rows lack, in groups, each with a query for its visits."""
        lacking = [each for each in dict.fromkeys(self._question.dimensions) if not measure.reads(each)]
        entered = [each for each in lacking if each.kind == "page" and measure.anchor == ENTRY]
        others = [each for each in lacking if each.kind not in ("outcome", "goal") and each not in entered]
        if entered:
            yield entered, lambda keys, visit: self._having("opens AND action = 1", entered, keys, visit)
        if others:
            yield others, lambda keys, visit: self._having("action > 0", others, keys, visit)
        for each in lacking:
            if each.kind == "outcome":
                yield [each], lambda keys, visit, each=each: self._ending(each, keys, visit)  # type: ignore[misc]
            elif each.kind == "goal" and each in self._question.by:
                yield [each], self._reaching

    def _having(
        self, rows: str, dimensions: Sequence[Dimension], keys: dict[Dimension, str], visit: str
    ) -> str:
        """The visits in which one of the rows passes all the filters on these dimensions."""
        columns = "".join(f", {self._key(each, HIT)} AS {name}" for each, name in keys.items())
        where = self._around(rows, *self._conditions(dimensions, HIT))
        return f"SELECT DISTINCT visit AS {visit}{columns} FROM {self._source(dimensions)} WHERE {where}"

    def _ending(self, outcome: Dimension, keys: dict[Dimension, str], visit: str) -> str:
        """The visits whose outcome passes its filters. Only moves into and out of such values matter."""
        assert outcome.running
        into, out_of = (every(self._conditions([outcome], anchor)) for anchor in (HIT, BEFORE))
        order = outcome.running.order
        columns = "".join(f", argMax({outcome.sql}, {order}) AS {name}" for name in keys.values())
        return (
            f"SELECT visit AS {visit}{columns} FROM footfall.hits WHERE {self._around(some([into, out_of]))}"
            f" GROUP BY visit HAVING argMax({into}, {order})"
        )

    def _reaching(self, keys: dict[Dimension, str], visit: str) -> str:
        """Each visit with each goal that it reached."""
        goals = self._question.site.goals
        met = [matches(goal.step, self._question.site, self._bind) for goal in goals]
        names = (
            f"arrayFilter((goal, met) -> met, {goal_names(self._question, self._bind)}, [{', '.join(met)}])"
        )
        columns = "".join(
            f", arrayJoin({names if goals else 'emptyArrayString()'}) AS {k}" for k in keys.values()
        )
        return f"SELECT DISTINCT visit AS {visit}{columns} FROM footfall.hits WHERE {self._around(some(met))}"

    def _goal_filter(self, filter: Filter) -> str:
        negated = filter.operator == "!="
        named = replace(filter, operator="==") if negated else filter
        met = some(
            f"{passes(named, self._bind(goal.name), self._bind)} AND {matches(goal.step, self._question.site, self._bind)}"
            for goal in self._question.site.goals
        )
        return f"visit {'NOT ' * negated}IN (SELECT visit FROM footfall.hits WHERE {self._around(met)})"


def goal_names(question: Question, bind: Bindings) -> str:
    return f"CAST([{', '.join(bind(goal.name) for goal in question.site.goals)}], 'Array(String)')"
