"""Goals, and the steps of funnels, as SQL. They are evaluated when asked, so they apply to the past."""

from msgspec.structs import replace

from ..sites import Goal, Site, Step
from .patterns import is_page, like_pattern
from .question import OPERATORS, Filter
from .sql import Bindings, every, passes, some
from .trail import over_trail


def matches(step: Step, site: Site, bind: Bindings) -> str:
    """Whether a hit is this step."""
    if step.pattern == "*":
        return f"($type = '{step.type}')"
    if step.type == "pageview":
        return f"($type = 'pageview' AND {is_page('$path', step.pattern, site, bind)})"
    return f"($type = '{step.type}' AND $name LIKE {bind(like_pattern(step.pattern))})"


def reaches(filter: Filter, site: Site, bind: Bindings) -> str:
    """Whether a visit passes a filter on goals."""
    named = replace(filter, operator=OPERATORS[filter.operator].opposite) if filter.is_negative else filter
    met = some(
        every([passes(named, bind(goal.name), bind), _reached(goal, site, bind)]) for goal in site.goals
    )
    return f"{'NOT ' * filter.is_negative}({met})"


def goals_reached(site: Site, bind: Bindings) -> str:
    """Gives a visit one row for each goal that it reached."""
    met = f"CAST([{', '.join(_reached(goal, site, bind) for goal in site.goals)}], 'Array(UInt8)')"
    return f"arrayJoin(arrayFilter((goal, met) -> met, {goal_names(site, bind)}, {met}))"


def goal_names(site: Site, bind: Bindings) -> str:
    return f"CAST([{', '.join(bind(goal.name) for goal in site.goals)}], 'Array(String)')"


def _reached(goal: Goal, site: Site, bind: Bindings) -> str:
    return f"visitor != 0 AND {over_trail('arrayExists', matches(goal.step, site, bind))}"
