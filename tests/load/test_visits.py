"""How hits are placed in visits, checked on the stored rows."""

import time

import pytest
from msgspec.structs import replace

T = (int(time.time()) // 86400 - 2) * 86400 + 4 * 3600  # noon in Shanghai, two days ago
MIDNIGHT = T + 12 * 3600
BAIDU = "https://www.baidu.com/s?wd=x"
WECHAT = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 MicroMessenger/8.0.50(0x1800323d) NetType/WIFI Language/zh_CN"  # noqa: E501


def at(seconds, path="/", /, **fields):
    return {"time": T + seconds, "url": f"https://example.com{path}", "visitor": "v", **fields}


def stored(install, site, columns):
    sql = f"SELECT {columns} FROM footfall.hits WHERE site = %s ORDER BY time, visit, action = 0, action"
    return install.clickhouse.query(sql, [site.id]).result_rows


def dropped(install, site):
    sql = "SELECT reason, sum(hits) FROM footfall.refusals WHERE site = %s GROUP BY reason"
    return dict(install.clickhouse.query(sql, [site.id]).result_rows)


@pytest.mark.parametrize(
    ("second", "visits"),
    [
        (at(1800), 1),
        (at(1801), 2),
        (at(5, referrer=BAIDU), 1),
        (at(0, referrer="https://www.sogou.com/web?query=x"), 2),
        (at(5, referrer="https://www.sogou.com/web?query=x", reload=True), 1),
        (at(5, referrer="https://www.example.com/a"), 1),
        (at(5, referrer="https://notexample.com/a"), 2),
        (at(5, "/?utm_source=baidu&utm_campaign=spring"), 2),
        (at(5, referrer="https://pay.example.net/done"), 1),
    ],
)
def test_a_visit_ends_when_idle_or_on_a_new_arrival(install, site, feed, second, visits):
    site = replace(site, ignore_referrers=("pay.example.net",))
    feed(site, at(0, referrer=BAIDU))
    feed(site, second)
    assert len(set(stored(install, site, "visit"))) == visits


def test_each_row_says_what_it_adds_to_its_visit(install, site, feed):
    feed(site, at(0, "/a", referrer=BAIDU), at(10, "/a", type="event", name="play"))
    feed(
        site, at(30, "/a", type="leave", seconds=25), at(40, "/b"), at(100, "/b", type="leave", seconds=9999)
    )
    assert stored(install, site, "action, step, seconds, previous_page, entry_page, source") == [
        (1, 1, 0, "", "/a", "Baidu"),
        (2, 0, 10, "/a", "/a", "Baidu"),
        (0, 0, 20, "/a", "/a", "Baidu"),
        (3, 2, 10, "/a", "/a", "Baidu"),
        (0, 0, 60, "/b", "/a", "Baidu"),
    ]


@pytest.mark.parametrize("visitor", ["v", None])
def test_midnight_does_not_split_a_visit(install, site, feed, visitor):
    for seconds in (-120, 0, 120):
        feed(site, {"time": MIDNIGHT + seconds, "visitor": visitor})
    rows = stored(install, site, "visit, visitor, visit_day, day")
    assert len({row[:3] for row in rows}) == 1
    assert [(day - visit_day).days for _, _, visit_day, day in rows] == [0, 1, 1]


def test_without_an_id_a_visitor_cannot_be_followed_to_the_next_day(install, site, feed):
    feed(site, {"time": T}, {"time": T + 7200}, {"time": T + 86400})
    first, later, next_day = stored(install, site, "visitor")
    assert first == later != next_day


def test_a_visitor_is_new_on_the_day_first_seen(install, site, feed):
    feed(site, at(0, since=11 * 3600), at(1, visitor="w", since=13 * 3600, visits=4))
    assert stored(install, site, "is_new, visit_number") == [(True, 1), (False, 4)]


def test_a_link_opened_in_wechat_comes_from_wechat(install, site, feed):
    feed(site, at(0, user_agent=WECHAT))
    assert stored(install, site, "channel, source, browser, device") == [
        ("social", "WeChat", "WeChat", "phone")
    ]


def test_impressions_and_calls_begin_no_visit(install, site, feed):
    feed(site, at(0, type="impression", article=7), at(1, type="call", name="GET /x", user_agent="curl/8.5"))
    assert stored(install, site, "type, visit, action") == [("impression", 0, 0), ("call", 0, 0)]


def test_dropped_hits_are_counted_by_reason(install, site, feed):
    feed(site, at(0, user_agent="curl/8.5"), at(1, type="leave", seconds=3), at(2, id="a"), at(3, id="a"))
    feed(site, at(4, id="a"))
    assert len(stored(install, site, "time")) == 1
    assert dropped(install, site) == {"robot": 1, "visit_ended": 1, "duplicate": 2}


@pytest.mark.parametrize("late", [{"time": int(time.time()) - 7200}, {"age": 7200}])
def test_late_hits_make_a_visit_of_their_own_and_leave_the_live_one_whole(install, site, feed, late):
    for path, fields in (("/a", {}), ("/late", late), ("/b", {}), ("/later", late), ("/c", {})):
        feed(site, {"url": f"https://example.com{path}", "visitor": "v", **fields})
    assert stored(install, site, "entry_page, step") == [
        *(("/late", step) for step in (1, 2)),
        *(("/a", step) for step in (1, 2, 3)),
    ]


def test_a_visit_that_is_sent_whole_stays_in_order_however_long_ago_it_began(install, site, feed):
    now = time.time()
    feed(site, *({"time": now - minutes * 60, "visitor": "v"} for minutes in (0, 20, 40, 60)))
    assert stored(install, site, "step") == [(1,), (2,), (3,), (4,)]


def test_a_late_arrival_from_elsewhere_leaves_the_open_visit_whole(install, site, feed):
    feed(site, *(at(seconds, "/long") for seconds in (0, 1200, 2400, 3600)))
    feed(site, at(1201, "/late", referrer=BAIDU))
    feed(site, at(3660, "/long"))
    assert [step for page, step in stored(install, site, "entry_page, step") if page == "/long"] == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_a_late_order_goes_to_the_visit_of_its_own_time(install, site, feed):
    feed(site, at(0, referrer=BAIDU), at(1200))
    feed(site, at(1500, referrer="https://www.google.com/"))
    feed(site, at(600, type="order", value=1))
    assert ("order", "Baidu") in stored(install, site, "type, source")


def left(seconds, path, visible):
    return at(seconds, path, type="leave", seconds=visible)


@pytest.mark.parametrize(
    ("hits", "times"),
    [
        # A second tab, opened behind the first and in front of it.
        ([at(0, "/read"), at(10, "/other"), left(12, "/other", 2), left(24, "/read", 22)], [2, 22]),
        (
            [
                at(0, "/read"),
                left(9, "/read", 9),
                at(9, "/other"),
                left(11, "/other", 2),
                left(24, "/read", 13),
            ],
            [2, 22],
        ),
        # Ten hidden minutes, with the leave before the next view, and after it.
        ([at(0, "/a"), left(5, "/a", 5), at(605, "/b"), left(606, "/b", 1)], [5, 1]),
        ([at(0, "/a"), at(605, "/b"), left(605, "/a", 5)], [5, 0]),
        # A log has no leaves.
        ([at(0, "/a"), at(30, "/b"), at(40, "/a"), at(50, "/c")], [20, 10, 0]),
        ([at(0, "/a"), left(7, "/a", 9999)], [7]),
    ],
)
def test_time_on_a_page_is_the_time_for_which_it_was_visible(site, feed, table, hits, times):
    for hit in hits:
        feed(site, hit | {"title": hit["url"]})
    for by in ("path", "title"):
        assert [seconds for _, seconds in table("time_on_page", by)] == times
