"""Sorting, paging, comparing, searching and refusing."""

from datetime import timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from footfall.reports import BadQuestion, NotPublic
from footfall.reports.dimensions import DIMENSIONS
from footfall.reports.question import OPERATORS, Parameters
from footfall.sites import Goal, Site, Step

HENAN, GUANGDONG = "202.102.224.68", "202.96.128.86"


def view(time, path="/", visitor="a", **fields):
    return {"time": time, "url": f"https://example.com{path}", "visitor": visitor} | fields


def column(answer, name):
    return [row[name] for row in answer["rows"]]


def test_a_site_with_no_hits_has_zeros_and_no_rows(ask):
    answer = ask("by=path")
    assert answer["totals"] == dict.fromkeys(
        ("pageviews", "visitors", "visits", "ips", "bounce_rate", "visit_duration"), 0
    )
    assert (answer["rows"], answer["more"]) == ([], False)


def test_a_report_holds_only_its_own_sites_hits(install, site, feed, ask, at):
    other = install.save_site(Site(name="Other", hosts=("example.com",)))
    feed(other, view(at("10:00"), "/theirs"), view(at("10:01"), "/theirs", type="event", name="e"))
    feed(site, view(at("10:00"), "/mine"))
    assert column(ask("by=path"), "path") == ["/mine"]
    assert ask("by=exit_page,title&filter=event==e")["rows"] == []


def test_empty_time_buckets_are_filled_in(site, feed, ask, at, day):
    feed(site, view(at("09:30")))
    assert column(ask("by=hour&metrics=pageviews"), "pageviews") == [0] * 9 + [1] + [0] * 14
    assert len(ask("by=minute")["rows"]) == 1440
    assert column(ask("by=hour_of_day&filter=hour_of_day=|9|10"), "hour_of_day") == [9, 10]
    assert column(ask(f"by=day&from={day - timedelta(2)}&sort=-day"), "visits") == [1, 0, 0]


def test_rows_sort_by_any_column_and_page_without_gaps(site, feed, ask, at):
    feed(site, *(view(at("10:00"), path) for path in ("/b", "/b", "/c", "/a")))
    assert column(ask("by=path"), "path") == ["/b", "/a", "/c"]
    assert column(ask("by=path&sort=pageviews"), "path") == ["/a", "/c", "/b"]
    assert column(ask("by=path&sort=-path"), "path") == ["/c", "/b", "/a"]
    pages = [ask(f"by=path&limit=1&offset={offset}") for offset in range(4)]
    assert [(column(page, "path"), page["more"]) for page in pages] == [
        (["/b"], True),
        (["/a"], True),
        (["/c"], False),
        ([], False),
    ]


def test_bands_sort_by_size_not_by_spelling(site, feed, ask, at):
    feed(site, *(view(at("10:00"), visitor=str(depth)) for depth in (2, 6, 12) for _ in range(depth)))
    assert column(ask("by=depth&sort=depth&metrics=visits"), "depth") == ["2", "5..10", "11..20"]


@pytest.mark.parametrize("sort", ["pageviews", "visitors", "visits", "bounce_rate", "events"])
@pytest.mark.parametrize("query", ["by=path", "by=path,device&filter=os==Windows"])
def test_a_short_list_is_the_head_of_the_whole_list(site, feed, ask, at, sort, query):
    random = Random(1)
    hits = [
        view(at("10:00"), f"/{int(200 ** random.random())}", str(random.randrange(300))) for _ in range(900)
    ]
    feed(site, *hits, *(view(at("11:00"), "/reloaded") for _ in range(300)))
    query += f"&metrics=pageviews,visitors,visits,bounce_rate,events&sort=-{sort}&totals=0"
    whole = ask(f"{query}&limit=5000")["rows"]
    assert ask(f"{query}&limit=3&offset=2")["rows"] == whole[2:5]


def test_a_page_with_few_views_leads_by_visitors_when_the_others_have_one_reader(site, feed, ask, at):
    reloads = [view(at("10:00"), f"/{page}") for page in range(40) for _ in range(3)]
    feed(site, *reloads, view(at("10:00"), "/shared", "b"), view(at("10:00"), "/shared", "c"))
    assert ask("by=path&metrics=visitors&limit=1")["rows"] == [{"path": "/shared", "visitors": 2}]


def test_a_comparison_pairs_values_by_value_and_times_by_position(site, feed, ask, at, day):
    feed(site, view(at("08:00", -1), "/old"), view(at("08:01", -1), "/both"), view(at("08:02", -1), "/both"))
    feed(site, view(at("10:00"), "/new"), view(at("10:01"), "/new"), view(at("10:02"), "/both"))
    before = str(day - timedelta(1))
    assert ask("by=path&metrics=pageviews&compare=previous")["previous"] == {
        "from": before,
        "to": before,
        "totals": {"pageviews": 3},
        "rows": [{"path": "/new", "pageviews": 0}, {"path": "/both", "pageviews": 2}],
    }
    hours = ask(f"by=hour&metrics=pageviews&compare={before}..{before}")["previous"]["rows"]
    assert hours[8] == {"hour": f"{before} 08:00", "pageviews": 3}


def test_a_comparison_of_more_values_than_a_query_can_name_is_still_whole(site, feed, ask, at):
    for days in (-1, 0):
        feed(site, *(view(at("10:00", days), f"/{page}{'长' * 200}") for page in range(300)))
    answer = ask("by=path&metrics=pageviews&compare=previous&limit=250")
    assert answer["previous"]["rows"] == answer["rows"] != []


def test_a_comparison_reaches_as_far_back_as_each_metric_does(site, feed, ask, at, day):
    feed(site, view(at("10:00", -800)), view(at("10:00", -100)), view(at("10:00")))
    recent, oldest = (
        ask(f"by=path,os&metrics=pageviews,ips&compare={day - timedelta(ago)}..{day - timedelta(ago)}")
        for ago in (100, 800)
    )
    assert recent["totals"] == oldest["totals"] == {"pageviews": 1, "ips": 1}
    assert ("missing" in recent, list(recent["previous"]["missing"])) == (False, ["ips"])
    assert recent["previous"]["rows"] == [{"path": "/", "os": "Windows", "pageviews": 1, "ips": None}]
    assert "kept for 762 days" in oldest["previous"]["error"]


def test_pages_are_told_apart_by_host_and_found_however_their_url_is_spelled(install, feed, ask, at):
    site = install.save_site(Site(name="Several", hosts=("*.example.com",)))
    feed(site, *(view(at("10:00"), url=f"https://{host}.example.com/文") for host in ("a", "a", "b")))
    assert ask("by=url&metrics=pageviews", site=site)["rows"] == [
        {"url": "a.example.com/文", "pageviews": 2},
        {"url": "b.example.com/文", "pageviews": 1},
    ]
    for filter in (
        "==b.example.com/文",
        "==https://B.example.com/%E6%96%87?x=1",
        "=*b.*/%E6%96%87",
        "=^https://b.",
    ):
        assert column(ask("by=url", ("filter", f"url{filter}"), site=site), "url") == ["b.example.com/文"]


def test_hits_outside_any_visit_count_under_a_filter_as_they_do_without(site, feed, ask, at):
    nobody = {"time": at("10:00"), "ip": None, "user_agent": None}
    feed(site, nobody, nobody, nobody | {"type": "order", "value": 5}, view(at("10:00")))
    metrics = "metrics=pageviews,revenue,visitors,visits,exits,bounce_rate"
    expected = {"pageviews": 3, "revenue": 5, "visitors": 1, "visits": 1, "exits": 1, "bounce_rate": 1}
    assert ask(metrics)["totals"] == ask(f"{metrics}&filter=title==")["totals"] == expected


def test_a_screen_that_never_pauses_begins_a_visit_each_day(site, feed, ask, at, day):
    feed(site, *(view(at("23:00", -3) + 1200 * reload) for reload in range(3 * 72)))
    asked = f"from={day - timedelta(1)}&by=day&metrics=pageviews,visitors,visits"
    rows = ask(asked)["rows"]
    assert rows == ask(f"{asked}&filter=title==")["rows"]
    assert [(row["pageviews"], row["visits"]) for row in rows] == [(72, 1), (69, 0)]


def test_a_visit_of_20_000_different_pages_is_followed_in_little_memory(
    install, site, feed, ask, at, monkeypatch
):
    feed(site, *(view(at("10:00") + step, f"/{step}", title="t") for step in range(20_000)))
    monkeypatch.setattr(install, "settings", replace(install.settings, query_memory_mb=64))
    rows = ask("by=title,exit_page&metrics=pageviews,exits,time_on_page,visits&filter=next_page!=/5")["rows"]
    figures = {"pageviews": 19_999, "exits": 1, "time_on_page": 0.99995, "visits": 1}
    assert rows == [{"title": "t", "exit_page": "/19999"} | figures]


def test_hits_that_expired_under_a_shorter_retention_are_not_passed_off_as_none(
    install, site, feed, ask, at, day
):
    feed(site, view(at("10:00", -100)), view(at("10:00")))
    install.clickhouse.command("ALTER TABLE footfall.hits MATERIALIZE TTL", settings={"mutations_sync": 1})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(install, "retention_days", 365)
        assert ask("by=ip")["totals"]["pageviews"] == 1
        with pytest.raises(BadQuestion) as refusal:
            ask(f"by=ip&from={day - timedelta(200)}")
    assert refusal.value.earliest == str(day - timedelta(99))


def test_labels_are_in_the_readers_language_and_a_search_finds_them(site, feed, ask, at):
    feed(site, view(at("10:00"), ip=HENAN), view(at("10:00"), visitor="b", ip=GUANGDONG))
    assert ask("by=province&lang=zh")["labels"] == {"province": {"CN-HA": "河南", "CN-GD": "广东"}}
    assert ask("by=keyword&lang=en")["labels"] == {"keyword": {"": "Not provided"}}
    for text in ("河南", "henan", "cn-ha"):
        assert column(ask(f"by=province&search={text}"), "province") == ["CN-HA"]
    assert column(ask("by=channel&search=直接"), "channel") == ["direct"]


@pytest.mark.parametrize(
    "filter",
    [
        "path==/中文/a",
        "path==/%E4%B8%AD%E6%96%87/a",
        "path==https://example.com/中文/a?x=1",
        "path=^/%E4%B8%AD",
        "path=@文/",
        "directory==/中文/",
    ],
)
def test_a_path_is_found_however_it_is_spelled(site, feed, ask, at, filter):
    feed(site, view(at("10:00"), "/%E4%B8%AD%E6%96%87/a"), view(at("10:01"), "/other"))
    assert column(ask("by=path", ("filter", filter)), "path") == ["/中文/a"]


@pytest.mark.parametrize(
    "text", ["' OR 1=1 --", "a\\", "\\N", "{p0:String}", "%(x)s $page", "a==b", "<b>😀", "a|b"]
)
def test_users_text_stays_text_in_every_part_of_a_query(site, feed, ask, at, text):
    name = text.replace("==", "")
    feed(
        site,
        view(at("10:00"), title=text, type="event", name=text, props={name: text}),
        view(at("10:01"), title="x"),
    )
    with_goal = replace(site, goals=(Goal(text, Step("event", text)),))
    assert column(
        ask("by=title&compare=previous", ("filter", f"title=={text}"), ("search", text)), "title"
    ) == [text]
    assert column(ask("", ("by", f"prop:{name}"), ("filter", f"prop:{name}=^{text}")), f"prop:{name}") == [
        text
    ]
    converted = ask(
        "by=goal&metrics=conversion_rate&compare=previous", ("filter", f"goal=={text}"), site=with_goal
    )
    assert converted["rows"] == [{"goal": text, "conversion_rate": 1}]


def test_the_longest_question_allowed_is_answered(site, feed, ask, at):
    feed(site, view(at("10:00"), "/thanks"))
    goals = tuple(Goal(f"{n}{'名' * 490}", Step("pageview", f"/{n}{'页' * 490}*")) for n in range(100))
    filters = [("filter", f"title!={n}\0{'长' * 9_900}") for n in range(19)] + [("filter", "goal=@名")]
    assert ask("by=path", *filters[:-1])["totals"]["pageviews"] == 1
    rows = ask(
        "by=goal&metrics=conversion_rate&compare=previous", filters[-1], site=replace(site, goals=goals)
    )["rows"]
    assert len(rows) == 100


def test_money_adds_up_exactly_and_an_absurd_value_breaks_nothing(site, feed, ask, at):
    feed(site, *(view(at("10:00"), type="order", name=str(n), value=0.1) for n in range(1000)))
    feed(site, *(view(at("10:00"), type="event", name="e", value=value) for value in (1e308, 5)))
    totals = ask("metrics=revenue,events,event_value")["totals"]
    assert totals == {"revenue": 100, "events": 2, "event_value": 5}


def test_a_goal_that_nobody_reached_has_a_rate_of_zero(site, feed, ask, at):
    feed(site, view(at("10:00"), "/thanks"), view(at("10:00"), visitor="b"))
    goals = (Goal("Thanks", Step("pageview", "thanks")), Goal("Buy", Step("order")))
    assert ask("by=goal&metrics=conversions,conversion_rate", site=replace(site, goals=goals))["rows"] == [
        {"goal": "Thanks", "conversions": 1, "conversion_rate": 0.5},
        {"goal": "Buy", "conversions": 0, "conversion_rate": 0},
    ]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("metrics=pageview", "Did you mean pageviews"),
        ("metrics=,", "no metric"),
        ("by=zzz", "Choose from: minute"),
        ("by=os,path,day", "at most two"),
        ("from=yesterday", "not a date"),
        ("from=2100-01-01", "after its end"),
        ("from=0001-01-01", "Dates run from"),
        ("from=1980-01-01&by=minute", "time buckets"),
        ("filter=path", "not a filter"),
        ("filter=goal==Nope", "no goal 'Nope'"),
        ("filter=os==a&" * 21, "at most 20 filters"),
        ("search=" + "a" * 10_001, "longer than"),
        ("limit=0", "whole number from 1"),
        ("offset=-1", "whole number from 0"),
        ("by=path&sort=os", "no column to sort by"),
        ("compare=last", "`compare` is"),
        ("lang=fr", "no language"),
        ("format=xml", "no format"),
        ("accuracy=rough", "no accuracy"),
        ("metrics=conversions", "needs a goal"),
        ("by=interface&metrics=visits", "calls belong to no visit"),
        ("filter=exit_page==/&metrics=p95", "calls belong to no visit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_question_is_told_why(ask, query, reason):
    with pytest.raises(BadQuestion, match=reason):
        ask(query)


@pytest.mark.parametrize(
    "query", ["by=ip", "by=path,user_id", "filter=prop:a==b", "by=prop", "filter=event_label=@a"]
)
def test_a_share_link_cannot_single_people_out(ask, query):
    assert ask(query)["rows"] == ask("by=path", public=True)["rows"]
    with pytest.raises(NotPublic):
        ask(query, public=True)


NAMES = st.sampled_from(["from", "to", "metrics", "by", "filter", "sort", "limit", "offset", "format"])
PIECES = st.sampled_from([*DIMENSIONS, *OPERATORS, "visits", "prop:", "2027-01-01", ",", "-", "%E4", "|"])


@given(st.lists(st.tuples(NAMES, st.lists(PIECES | st.text(), max_size=4).map("".join)), max_size=3))
def test_any_parameters_make_a_question_or_a_refusal(params):
    try:
        question = Parameters(params).question(Site(name="Example", hosts=("example.com",)))
    except BadQuestion:
        return
    assert question.period.first <= question.period.last
    assert question.sort in (*question.by, *question.metrics)
