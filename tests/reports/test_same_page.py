"""Goals, funnels and the site's rules agree on which paths a pattern names."""

from contextlib import suppress

import pytest
from msgspec.structs import replace

from footfall.hit import Refused
from footfall.reports.trails import funnel
from footfall.sites import Funnel, Goal, Step

HOME = ["/", "/index.php"]
POST = ["/post/a", "/post/a/", "/post/a/index.html"]
WITH_QUERY = ["/post/a?id=1", "/post/a/index.php?id=1"]
LIST = ["/post", "/post/", "/post/index.htm"]
ROUTE = ["/#/done", "/index.html#/done/"]
PATHS = [*HOME, *POST, *WITH_QUERY, *LIST, *ROUTE, "/post/ab", "/poster", "/old.php", "/Post/a"]
NAMED = {
    **dict.fromkeys(POST, POST),
    "/": HOME,
    "/post/a/?id=1": WITH_QUERY,
    "/post/a/?*": WITH_QUERY,
    "/post/*?id=1": WITH_QUERY,
    "/p*/a": POST,
    "/post/*": [*POST, *WITH_QUERY, *LIST, "/post/ab"],
    "/post/*/": [*POST, "/post/ab"],
    "/#/done/": ROUTE,
    "*#/done": ROUTE,
    "*.php": ["/index.php", "/old.php"],
    "*/index.php": ["/index.php"],
}


def view(path, visitor, time):
    return {"url": f"https://example.com{path}", "visitor": visitor, "time": time}


def test_a_goal_is_reached_by_every_spelling(site, feed, ask, at):
    feed(site, *(view(path, path, at("10:00")) for path in PATHS))
    goals = tuple(Goal(pattern, Step("pageview", pattern)) for pattern in NAMED)
    rows = ask("by=goal,entry_page&metrics=conversions&limit=1000", site=replace(site, goals=goals))["rows"]
    reached = {(row["goal"], row["entry_page"]) for row in rows if row["conversions"]}
    assert reached == {(pattern, path) for pattern in NAMED for path in NAMED[pattern]}


def test_a_funnel_is_walked_by_every_spelling(site, feed, ask, at):
    for first, second in zip(LIST, POST, strict=True):
        feed(site, view(first, first, at("10:00")), view(second, first, at("10:01")))
    steps = Step("pageview", "/post/"), Step("pageview", "/post/a")
    answer = ask("name=f", answer=funnel, site=replace(site, funnels=(Funnel("f", steps),)))
    assert [step["visits"] for step in answer["steps"]] == [3, 3]


@pytest.mark.parametrize("pattern", NAMED)
def test_a_rule_takes_every_spelling_and_paths_are_stored_as_they_came(site, admit, pattern):
    def stored(**rules):
        paths = set()
        for path in PATHS:
            with suppress(Refused):
                paths.add(admit(replace(site, **rules), {"url": f"https://example.com{path}"})[0].path)
        return paths

    assert stored(include_paths=(pattern,)) == set(NAMED[pattern])
    assert stored(exclude_paths=(pattern,)) == set(PATHS) - set(NAMED[pattern])
