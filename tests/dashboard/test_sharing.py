import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import expect_rows, figure, follow, hosted, panel, press


@pytest.fixture
def wary_tab(chromium, tmp_path):
    """A tab of a profile that is set to block third-party cookies."""
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default/Preferences").write_text(json.dumps({"profile": {"cookie_controls_mode": 1}}))
    context = chromium.browser_type.launch_persistent_context(
        tmp_path, executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    yield context.pages[0]
    context.close()


def test_a_share_link_is_framed_on_another_site_without_cookies_until_revoked(shop, signed_in, wary_tab):
    page = signed_in(shop["url"] + "/settings")
    press(page, "New share link")
    page.get_by_role("dialog").get_by_label("Name").fill("About page")
    press(page, "Create link")
    press(page, "Embed")
    snippet = page.locator("dialog code")
    whole = snippet.inner_text()
    for name, choice in {"Show": "Places", "Theme": "Dark", "Language": "中文"}.items():
        page.get_by_role("dialog").get_by_label(name).select_option(choice)
    expect(snippet).to_contain_text("lang=zh")

    with hosted(snippet.inner_text() + whole) as blog:
        errors = []
        wary_tab.on("pageerror", errors.append)
        wary_tab.goto(blog)
        places, overview = (wary_tab.frame_locator("iframe").nth(place) for place in (0, 1))
        expect_rows(places, "河南 2 2", "广东 1 1")
        expect(places.locator("html")).to_have_attribute("data-theme", "dark")
        expect(places.get_by_role("link", name="IP Geolocation by DB-IP")).to_be_visible()
        keeps_cookies = "() => { document.cookie = 'a=1; SameSite=None; Secure'; return !!document.cookie }"
        assert wary_tab.evaluate(keeps_cookies)
        assert not places.locator("html").evaluate(keeps_cookies)

        expect(figure(overview, "Page views")).to_have_text("6")
        expect(panel(overview, "Events").locator(".tabs a")).to_have_text(["Events", "Categories"])
        follow(overview, "Baidu")
        follow(overview, "Details (Page)")
        with wary_tab.expect_download() as saving:
            press(overview, "Export CSV")
        assert "/茶,2,2" in saving.value.path().read_text("utf-8-sig")
        press(overview, "中文")
        expect(overview.locator(".chip")).to_have_text("来源 是 百度")

        page.keyboard.press("Escape")
        press(page, "Revoke “About page”")
        press(page, "Revoke")
        expect(page.get_by_text("About page")).to_have_count(0)
        wary_tab.goto(blog + "/again")
        expect(places.get_by_text("链接已失效")).to_be_visible()
        assert errors == []
