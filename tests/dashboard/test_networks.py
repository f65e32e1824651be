from playwright.sync_api import expect

from tests.dashboard.browsing import expect_rows, follow, panel


def test_network_types_are_listed_beside_carriers_and_filter_the_page(shop, signed_in):
    page = signed_in(shop["url"])
    follow(panel(page, "Places"), "Network types")
    expect_rows(panel(page, "Places"), "Broadband or mobile 3 3")
    follow(panel(page, "Places"), "Broadband or mobile")
    expect(page.locator(".chip")).to_have_text("Network type is Broadband or mobile")
