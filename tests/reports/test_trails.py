from datetime import timedelta
from random import Random

import pytest
from msgspec.structs import replace

from footfall.reports import BadQuestion, funnel, visit_log
from footfall.sites import Funnel, Step


def walk(start, visitor, *paths, **fields):
    return [
        {"time": start + 10 * step, "visitor": visitor, "url": f"https://example.com{path}"} | fields
        for step, path in enumerate(paths)
    ]


def with_funnel(site, *patterns):
    return replace(site, funnels=(Funnel("f", tuple(Step("pageview", each) for each in patterns)),))


def test_the_log_shows_a_visit_with_its_place_source_and_trail(site, feed, ask, at, day):
    hits = walk(at("23:59:50"), "a", "/", "/b", ip="202.102.224.68", title="首页")
    hits[0]["referrer"] = "https://www.baidu.com/s?wd=统计"
    feed(site, *hits, *walk(at("00:00:30", 1), "a", "/b", type="event", name="play", user="u1"))
    log = ask("lang=zh", answer=visit_log)
    (visit,) = log["visits"]
    assert (
        visit.items()
        >= {
            "start": f"{day} 23:59:50",
            "seconds": 40,
            "is_new": True,
            "ip": "202.102.224.0",
            "user_id": "u1",
            "province": "CN-HA",
            "keyword": "统计",
            "device": "desktop",
        }.items()
    )
    assert [(hit["time"][11:], hit["path"], hit["title"], hit["name"]) for hit in visit["trail"]] == [
        ("23:59:50", "/", "首页", ""),
        ("00:00:00", "/b", "首页", ""),
        ("00:00:30", "/b", "", "play"),
    ]
    assert log["labels"]["source"] == {"Baidu": "百度"}


def test_the_log_pages_from_the_newest_and_a_filter_picks_whole_visits(site, feed, ask, at):
    feed(
        site,
        *walk(at("08:00"), "a", "/a", "/x", "/x"),
        *walk(at("09:00"), "b", "/b"),
        *walk(at("10:00"), "c", "/x"),
    )

    def trails(query):
        log = ask(query, answer=visit_log)
        return ["".join(hit["path"] for hit in visit["trail"]) for visit in log["visits"]], log["more"]

    assert trails("limit=2") == (["/x", "/b"], True)
    assert trails("limit=2&offset=2") == (["/a/x/x"], False)
    assert trails("filter=path==/x") == (["/x", "/a/x/x"], False)
    assert trails("filter=depth==1") == (["/x", "/b"], False)
    assert trails("filter=path==/none") == ([], False)


def test_one_hit_never_satisfies_two_steps(site, feed, ask, at):
    feed(site, *walk(at("10:00"), "a", "/docs/a"), *walk(at("10:00"), "b", "/docs/a", "/docs/a"))
    steps = ask("name=f", answer=funnel, site=with_funnel(site, "/docs/*", "/docs/a", "*"))["steps"]
    assert [(step["visits"], step["rate"], step["drop_off"]) for step in steps] == [
        (2, 1, 0),
        (1, 0.5, 0.5),
        (0, 0, 1),
    ]


def test_a_funnel_counts_the_visits_that_hold_its_steps_in_order(site, feed, ask, at):
    random = Random(1)
    trails = [random.choices(("/a", "/b", "/c"), k=random.randint(1, 30)) for _ in range(60)]
    feed(site, *(hit for n, trail in enumerate(trails) for hit in walk(at("23:59"), str(n), *trail)))

    def holds(trail, steps):
        rest = iter(trail)
        return all(step in rest for step in steps)

    for length in (2, 5, 8):
        steps = random.choices(("/a", "/b", "/c"), k=length)
        for query, chosen in (("", trails), ("&filter=exit_page==/c", [t for t in trails if t[-1] == "/c"])):
            answer = ask(f"name=f{query}", answer=funnel, site=with_funnel(site, *steps))
            expected = [sum(holds(trail, steps[: end + 1]) for trail in chosen) for end in range(length)]
            assert [step["visits"] for step in answer["steps"]] == expected


def test_a_funnel_outlives_the_hits_and_the_log_does_not(site, feed, ask, at, day):
    feed(site, *walk(at("10:00", -100), "a", "/", "/"), *walk(at("10:00", -100), "b", "/"))
    asked = f"name=f&from={day - timedelta(100)}"
    steps = ask(asked, answer=funnel, site=with_funnel(site, "/", "/"))["steps"]
    assert [step["visits"] for step in steps] == [2, 1]
    with pytest.raises(BadQuestion, match="kept for 30 days"):
        ask(asked, answer=visit_log)


def test_an_unknown_funnel_is_refused(ask):
    with pytest.raises(BadQuestion, match="no funnel 'x'"):
        ask("name=x", answer=funnel)
