"""Days are the site's own, whatever the zone does and wherever the servers stand."""

import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from footfall.reports import reader


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Berlin", "2025-03-30", 23),
        ("Europe/Berlin", "2025-10-26", 25),
        ("America/Santiago", "2025-09-07", 23),
        ("America/Santiago", "2025-04-05", 25),
        ("Asia/Kathmandu", "2025-06-01", 24),
        ("Australia/Lord_Howe", "2025-04-06", 24.5),
    ],
)
def test_hits_fall_on_the_local_day_and_its_hours_add_up(install, site, feed, ask, zone, day, hours):
    site = install.save_site(replace(site, timezone=zone))
    midnight = int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())
    times = range(midnight - 86400, midnight + 2 * 86400, 900)
    feed(site, *({"time": time, "visitor": str(time)} for time in times))
    clocks = [datetime.fromtimestamp(time, ZoneInfo(zone)) for time in times]
    on_day = [clock.hour for clock in clocks if clock.date() == date.fromisoformat(day)]

    answer = ask(f"from={day}&to={day}&by=hour&metrics=pageviews,visits", site=site)
    assert answer["totals"] == {"pageviews": hours * 4, "visits": hours * 4}
    assert [row["pageviews"] for row in answer["rows"]] == [on_day.count(hour) for hour in range(24)]


def test_the_zones_of_the_database_and_the_server_change_nothing(site, feed, ask, at, monkeypatch):
    feed(site, {"time": at("00:10")}, {"time": at("23:50")})
    questions = ("by=hour", "by=minute,path", "by=week,hour_of_day", "by=day,os&filter=path==/")
    expected = [ask(query) for query in questions]
    assert [answer["totals"]["pageviews"] for answer in expected] == [2] * 4
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "America/Los_Angeles")
            time.tzset()
            patch.setitem(reader.QUERY_SETTINGS, "session_timezone", "Asia/Kathmandu")
            assert [ask(query) for query in questions] == expected
    finally:
        time.tzset()


@pytest.mark.parametrize("identity", [{"visitor": "a"}, {}], ids=["with an id", "without one"])
def test_midnight_does_not_split_a_visit(site, feed, ask, at, day, identity):
    feed(site, *({"time": time} | identity for time in (at("23:58", -1), at("00:00"), at("00:02"))))
    query = f"from={day - timedelta(1)}&by=day&metrics=pageviews,visitors,visits,visit_duration"
    for answer in (ask(query), ask(f"{query}&filter=os==Windows&filter=channel==direct")):
        assert list(answer["totals"].values()) == [3, 1, 1, 240]
        assert [list(row.values())[1:] for row in answer["rows"]] == [[1, 1, 1, 240], [2, 1, 0, 0]]
