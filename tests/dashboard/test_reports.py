import csv
import re

import pytest
from playwright.sync_api import expect

from footfall.geo.china import DIVISIONS
from tests.dashboard.browsing import expect_rows, figure, follow, panel, press, settled
from tests.dashboard.owner import GUANGDONG, days_ago
from tests.serving import eventually


def test_a_row_filters_the_whole_page_and_back_undoes_it(shop, signed_in):
    page = signed_in(shop["url"])
    expect_rows(panel(page, "Sources"), "Baidu 2 2", "Direct 1 1")
    follow(panel(page, "Sources"), "Baidu")
    expect(figure(page, "Page views")).to_have_text("5")
    expect_rows(panel(page, "Places"), "Henan 2 2")
    follow(panel(page, "Sources"), "Search")
    expect_rows(panel(page, "Sources"), "tea 2 2")

    bookmark = signed_in(page.url)
    expect(bookmark.locator(".chip")).to_have_text("Source is Baidu")
    expect_rows(panel(bookmark, "Sources"), "tea 2 2")

    page.go_back()
    expect(figure(page, "Page views")).to_have_text("6")
    expect(page.locator(".chip")).to_have_count(0)


def test_the_province_grid_has_34_tiles_and_leads_to_cities(shop, signed_in):
    page = signed_in(shop["url"])
    follow(page, "Guangdong 1")
    expect_rows(panel(page, "Places"), "Guangzhou 1 1")
    expect(page.locator(".chip")).to_have_text("Province is Guangdong")
    expect(page.get_by_role("link", name="Henan 2")).to_be_visible()
    tiles = page.locator(".tiles [data-short]").all_text_contents()
    assert sorted(tiles) == sorted(english for _, _, english in DIVISIONS.values())


def test_a_filter_can_be_typed_by_its_shown_name_with_the_keyboard_alone(shop, signed_in):
    page = signed_in(shop["url"])
    page.get_by_role("button", name="Filter").press("Enter")
    page.get_by_label("Dimension").select_option("province")
    page.get_by_label("Condition").select_option("is not")
    expect(page.locator("datalist option[value=Henan]")).to_be_attached()
    page.get_by_label("Value", exact=True).fill("Henan")
    page.keyboard.press("Enter")
    expect(figure(page, "Page views")).to_have_text("1")
    expect(page.get_by_role("button", name="Filter")).to_be_focused()


def test_today_is_compared_with_the_same_hours_of_yesterday(shop, signed_in):
    page = signed_in(shop["url"])
    tile = page.locator(".figure").first
    expect(tile).to_have_text(re.compile(r"Page views\s*6\s*up\s*100\.0%\s*as of 1\d:00\s*Yesterday 4"))

    page.get_by_label("Period", exact=True).select_option("Last 7 days")
    expect(tile).to_have_text(re.compile(r"Page views\s*10\s*4 vs\. 0$"))

    page.get_by_label("Period", exact=True).select_option("Yesterday")
    page.get_by_label("Comparison").select_option("Custom…")
    for end in ("From", "To"):
        page.get_by_label(end, exact=True).fill(str(days_ago(0)))
    press(page, "Apply")
    expect(tile).to_have_text(re.compile(r"Page views\s*4\s*down\s*33\.3%\s*Earlier 6"))

    page.get_by_label("Comparison").select_option("No comparison")
    expect(tile).to_have_text(re.compile(r"^Page views\s*4$"))
    press(page, "Later period")
    expect(page.get_by_label("Period", exact=True)).to_have_value("today")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_dates_and_hours_are_the_sites_in_any_browser_zone(shop, signed_in, zone):
    page = settled(signed_in(shop["url"] + "?period=yesterday&compare=off", timezone_id=zone))
    plot = page.locator(".u-over")
    plot.hover(position={"x": plot.bounding_box()["width"] * 8 / 23, "y": 50})
    day = days_ago(1)
    expect(page.locator(".tooltip")).to_have_text(f"Page views{day:%b} {day.day} 08:003")


def test_the_full_table_sorts_searches_and_exports(shop, signed_in):
    page = signed_in(shop["url"])
    follow(panel(page, "Pages"), "Details (Page)")
    names = page.locator("tbody .name")
    expect(names).to_have_text(["/", "/茶", "/cart"])
    follow(page, "Page views")
    expect(names).to_have_text(["/cart", "/茶", "/"])
    page.get_by_label("Search").fill("茶")
    expect(names).to_have_text(["/茶"])

    page.get_by_label("Second dimension").select_option("province")
    expect(names).to_have_count(8)
    with page.expect_download() as saving:
        press(page, "Export CSV")
    assert saving.value.suggested_filename == f"Shop_path_province_{days_ago(0)}_{days_ago(0)}.csv"
    _, *rows = csv.reader(saving.value.path().read_text("utf-8-sig").splitlines())
    assert len(rows) == 4
    assert ["/茶", "Henan", "2", "2"] in [row[:4] for row in rows]


def test_every_dimension_of_the_catalog_can_be_explored(owner, shop, signed_in):
    page = signed_in(shop["url"] + "/table?by=prop")
    follow(page, "plan")
    expect(page.locator("tbody .name")).to_have_text(["gold"])
    for dimension in owner.ask("GET", "catalog")["dimensions"]:
        with page.expect_response(re.compile(f"by={dimension['name']}&")) as asked:
            page.get_by_label("Dimension", exact=True).select_option(label=dimension["label"]["en"])
        assert asked.value.ok, asked.value.text()


def test_the_language_follows_the_browser_until_it_is_switched(shop, signed_in):
    page = signed_in(shop["url"], locale="zh-TW", color_scheme="dark")
    expect(figure(page, "浏览量(PV)")).to_have_text("6")
    expect_rows(panel(page, "地域分布"), "河南 2 2", "广东 1 1")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    press(page, "English")
    expect_rows(panel(page, "Places"), "Henan 2 2", "Guangdong 1 1")
    press(page, "Light theme")
    page.reload()
    expect(figure(page, "Page views")).to_have_text("6")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_a_failing_panel_leaves_the_others_and_can_try_again(shop, signed_in):
    page = signed_in("about:blank")
    page.expected.append(503)
    page.route(
        "**/report?*by=source*", lambda route: route.fulfill(status=503, json={"error": "Away"}), times=1
    )
    page.goto(shop["url"])
    expect(panel(page, "Sources").get_by_role("alert")).to_contain_text("Away")
    expect(figure(page, "Page views")).to_have_text("6")
    press(page, "Try again")
    expect_rows(panel(page, "Sources"), "Baidu 2 2", "Direct 1 1")


def test_past_the_hits_a_filter_answers_and_says_which_figure_it_lacks(owner, signed_in):
    page = signed_in(owner.new_site([{"at": (60, 9)}, {}])["url"] + "?period=90d&filter=path==/")
    expect(figure(page, "Page views")).to_have_text("2")
    expect(figure(page, "Addresses")).to_have_text("–")
    expect_rows(panel(page, "Systems"), "Chrome 2 2")
    day = days_ago(29)
    since = f"from {day:%b} {day.day}, {day.year}"
    expect(panel(page, "Trend")).to_contain_text(f"Addresses: counted this way only {since}")
    page.expected.append(400)
    follow(page, "Labels")
    expect(panel(page, "Events")).to_contain_text(f"details that are kept {since}")


def test_an_estimate_is_marked_until_the_exact_answer_replaces_it(shop, signed_in):
    def estimate(route):
        answer = route.fetch().json()
        route.fulfill(
            json=answer | {"sampled": 16, "rows": [{"source": "Baidu", "visits": 32, "visitors": 16}]}
        )

    page, exact = signed_in("about:blank"), []
    page.expected.append(422)
    page.route("**/report?*by=source*", lambda route: exact.append(route))
    page.route("**/report?*by=source*accuracy=fast*", estimate)
    page.goto(shop["url"])
    sources = panel(page, "Sources")
    expect_rows(sources, "Baidu 32 16")
    expect(page.get_by_text("Estimate. Counting exactly")).to_have_count(1)
    eventually(lambda: page.title() and exact).pop().fulfill(status=422, json={"error": "Too slow"})
    expect(sources).to_contain_text("Estimate. The exact count failed.")
    expect_rows(sources, "Baidu 32 16")
    press(sources, "Try again")
    eventually(lambda: page.title() and exact).pop().continue_()
    expect_rows(sources, "Baidu 2 2", "Direct 1 1")
    expect(page.get_by_text("Estimate.")).to_have_count(0)


def test_a_site_with_several_hosts_tells_their_pages_apart_as_far_back_as_it_can(owner, signed_in):
    hits = [{"url": f"https://{host}example.com/"} for host in ("", "", "blog.")]
    site = owner.new_site(hits, hosts=["*.example.com"])
    page = signed_in(site["url"])
    expect_rows(panel(page, "Pages"), "example.com/ 2 1", "blog.example.com/ 1 1")
    follow(page, "blog.example.com/")
    expect(figure(page, "Page views")).to_have_text("1")

    page.expected.append(400)
    page.route("**/report?*by=url*", lambda route: route.fulfill(status=400, json={"earliest": "2027-01-01"}))
    page.goto(site["url"])
    expect_rows(panel(page, "Pages"), "/ 3 1")


def test_the_visit_log_shows_each_visits_trail(shop, signed_in):
    page = signed_in(shop["url"] + "/realtime?filter=path==/cart")
    expect(page.locator(".columns > *")).to_have_count(30)
    visit = page.locator(".visit")
    expect(visit.locator("summary")).to_contain_text("Henan · Zhengzhou")
    visit.locator("summary").click()
    expect(visit.locator(".trail li")).to_contain_text(["09:00:04/", "/茶 =1+1", "/cart", "Order o1"])


def test_an_editor_finds_yesterdays_best_articles_by_province_and_hour(owner, signed_in):
    rain = {"article": "1", "category": "city", "path": "/1", "title": "Rain", "at": (1, 8)}
    tea = {"article": "2", "category": "food", "path": "/2", "title": "Tea", "at": (1, 8)}
    listed = {"path": "/", "title": "Front page"}
    hits = [rain | listed | {"type": kind} for kind in ("impression", "impression", "click")]
    hits += [rain, rain, tea, *[tea | {"ip": GUANGDONG}] * 3, *[tea | {"at": (1, 20)}] * 2]
    page = signed_in(owner.new_site(hits)["url"] + "/articles?period=yesterday")
    best = panel(page, "Top articles")
    expect_rows(best, "Tea (2) 6 0 0 0.0%", "Rain (1) 2 2 1 50.0%")
    follow(page, "Henan 5")
    follow(page, "08:00–08:59 · Reads 3")
    expect_rows(best, "Rain (1) 2 2 1 50.0%", "Tea (2) 1 0 0 0.0%")
    follow(best, "Categories")
    expect_rows(best, "city 2 2 1 50.0%", "food 1 0 0 0.0%")


def test_api_calls_show_errors_and_times_by_interface_and_day(owner, signed_in):
    call = {"type": "call", "name": "/search", "duration": 40, "status": 200}
    hits = [call | {"at": (1, 9)}, call, call | {"status": 500}, call | {"name": "/pay", "duration": 128}]
    page = signed_in(owner.new_site(hits)["url"] + f"/calls?period={days_ago(1)}..{days_ago(0)}")
    calls = panel(page, "Calls")
    expect_rows(calls, "/search 3 1 40 40", "/pay 1 0 128 128")
    follow(calls, "/search")
    follow(calls, "By day")
    expect_rows(calls, f"{days_ago(0)} 2 1 40 40", f"{days_ago(1)} 1 0 40 40")


@pytest.mark.parametrize(
    ("period", "direction", "expected"),
    [
        ("2028-03-01..2028-03-31", -1, "2028-02-01..2028-02-29"),
        ("2026-10-01..2026-12-31", 1, "2027-01-01..2027-03-31"),
        ("2027-01-03..2026-12-28", -1, "2026-12-21..2026-12-27"),
        ("2027-02-30..2027-03-01", -1, None),
    ],
)
def test_whole_months_step_by_months_and_other_ranges_by_days(owner, tab, period, direction, expected):
    step = """async ([text, direction]) => {
        const { neighbour, parseRange, writeRange } = await import('./static/dashboard/periods.js');
        return parseRange(text) && writeRange(neighbour(parseRange(text), direction));
    }"""
    assert tab(owner.url).evaluate(step, [period, direction]) == expected
