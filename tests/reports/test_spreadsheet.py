import csv
from datetime import timedelta

import pytest

from footfall.reports import to_csv


def cells(data):
    return list(csv.reader(data.decode("utf-8-sig").splitlines()))


def test_chinese_opens_in_excel_as_chinese(site, feed, ask, at):
    feed(site, {"time": at("10:00"), "title": '首页, "新"'})
    data = to_csv(ask("by=title&metrics=pageviews"))
    assert data == b"\xef\xbb\xbf" + 'title,pageviews\r\n"首页, ""新""",1\r\n'.encode()


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1+2", "@SUM(A1)", "＝1+1"])
def test_a_title_never_runs_as_a_formula_and_a_negative_number_stays_a_number(site, feed, ask, at, title):
    feed(site, {"time": at("10:00"), "title": title, "type": "event", "name": "refund", "value": -2.5})
    assert cells(to_csv(ask("by=title&metrics=event_value")))[1] == [f"'{title}", "-2.5"]


def test_with_a_language_headings_and_values_are_labels(site, feed, ask, at):
    feed(site, {"time": at("10:00")})
    answer = ask("by=device&metrics=visitors&lang=zh")
    assert cells(to_csv(answer, "zh")) == [["设备类型", "访客数(UV)"], ["电脑", "1"]]


def test_with_no_breakdown_the_totals_are_the_row_and_a_comparison_adds_columns(site, feed, ask, at, day):
    feed(site, {"time": at("10:00", -1)})
    before = day - timedelta(1)
    table = cells(to_csv(ask("metrics=visits&compare=previous")))
    assert table == [["visits", f"visits {before}..{before}"], ["0", "1"]]


def test_an_export_holds_every_row_unless_it_is_limited(site, feed, ask, at):
    feed(site, *({"time": at("10:00"), "url": f"https://example.com/{n}"} for n in range(150)))
    assert [len(cells(to_csv(ask(f"by=path&format=csv{more}")))) for more in ("", "&limit=5")] == [151, 6]
