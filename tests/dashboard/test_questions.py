"""Page groups, folders, patterns and saved filters, as an owner uses them."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import expect_rows, figure, follow, panel, press

PATHS = ("/", "/shop/1", "/shop/tea/2", "/shop/tea/3", "/shop/tea/green/4")


@pytest.fixture
def site(owner):
    return owner.new_site([{"visitor": "a", "path": path} for path in PATHS])


def test_a_page_group_is_one_row_that_opens_its_pages(site, signed_in):
    page = signed_in(site["url"] + "/settings")
    for text in ("茶叶 /shop/tea/*", "/shop/tea/*　茶叶 详情\n\n/shop/*"):
        page.get_by_label("Groups, one a line").fill(text)
        press(panel(page, "Page groups"), "Save")
        if text.startswith("茶"):
            expect(page.get_by_role("alert")).to_contain_text("must begin with a path")
    expect(panel(page, "Page groups").get_by_text("Saved")).to_be_visible()
    follow(page, "Overview")
    follow(panel(page, "Pages"), "Groups")
    expect_rows(panel(page, "Pages"), "茶叶 详情 3 1", "/ 1 1", "/shop/* 1 1")
    follow(page, "茶叶 详情")
    expect_rows(panel(page, "Pages"), *(f"{path} 1 1" for path in PATHS[2:]))


def test_a_folder_opens_the_folders_in_it(site, signed_in):
    page = signed_in(site["url"] + "?pages=directory")
    follow(panel(page, "Pages"), "/shop/")
    expect_rows(panel(page, "Pages"), "/shop/tea/ 3 1", "/shop/ 1 1")
    follow(panel(page, "Pages"), "/shop/tea/")
    expect_rows(panel(page, "Pages"), "/shop/tea/ 2 1", "/shop/tea/green/ 1 1")
    expect(figure(page, "Page views")).to_have_text("3")


def test_filters_are_saved_recalled_and_deleted(site, signed_in):
    page = signed_in(site["url"])
    for condition, value in (("=*", "/shop/*"), ("!@", "GREEN"), ("=~", r"[23]$")):
        press(page, "Filter")
        page.get_by_label("Condition").select_option(condition)
        page.get_by_label("Value").fill(value)
        press(page, "Apply")
    expect(figure(page, "Page views")).to_have_text("2")
    press(page, "Filter")
    page.get_by_label("Save the filters in force as").fill("<i>茶</i>")
    page.get_by_label("For everyone on this site").check()
    press(page, "Save")
    expect(panel(page, "Saved filters")).to_contain_text("<i>茶</i> Everyone's")

    other = signed_in(site["url"])
    press(other, "Filter")
    follow(other, "<i>茶</i>")
    expect(figure(other, "Page views")).to_have_text("2")
    press(other, "Filter")
    press(other, "Delete “<i>茶</i>”")
    press(other, "Delete")
    expect(panel(other, "Saved filters").locator("li")).to_have_count(0)
    expect(other.get_by_label("Save the filters in force as")).to_be_visible()
