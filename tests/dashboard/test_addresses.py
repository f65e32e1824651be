"""What the Tag page says about visitors' addresses."""

import httpx
import pytest
from playwright.sync_api import expect

from footfall.accounts.secret import new_id
from tests.dashboard.browsing import PASSWORD, follow, panel, press, sign_in
from tests.dashboard.owner import HENAN
from tests.serving import CHROME, eventually

WARNING, FIX = "A CDN is hiding", "Use the visitors' own addresses"
NO_PROVINCE = "240c::1"


@pytest.fixture
def hidden(owner):
    """A site whose visitors come through a CDN that has no header of its own."""
    site = owner.new_site()

    def warned_after_another_visitor():
        hit = {"site": site["id"], "url": "https://example.com/", "visitor": new_id()}
        headers = {"User-Agent": CHROME, "X-Forwarded-For": f"{HENAN}, 162.158.0.1"}
        httpx.post(f"{owner.url}/hit", json=hit, headers=headers)
        return owner.ask("GET", f"sites/{site['id']}/health")["proxy_is_cdn"]

    eventually(warned_after_another_visitor)
    yield site
    owner.ask("PATCH", "cdn", client_headers=True, hops=0)


def test_an_administrator_mends_a_hidden_hop_with_one_click_and_undoes_it(owner, hidden, signed_in):
    page = signed_in(hidden["url"])
    follow(page, "See how to fix it")
    expect(page.get_by_text(WARNING)).to_be_visible()
    press(page, FIX)
    expect(page.get_by_text(WARNING)).to_have_count(0)
    assert owner.ask("GET", "cdn") == {"client_headers": True, "hops": 1}

    settings = panel(page, "CDN")
    expect(settings.get_by_label("Other CDNs")).to_have_value("1")
    settings.get_by_label("Other CDNs").select_option("None")
    settings.get_by_label("in its own header").uncheck()
    press(settings, "Save")
    expect(settings.get_by_text("Saved")).to_be_visible()
    assert owner.ask("GET", "cdn") == {"client_headers": False, "hops": 0}


def test_an_owner_is_sent_to_an_administrator(owner, hidden, tab):
    owner.ask("POST", "users", name=(name := new_id()), password=PASSWORD, sites={hidden["id"]: "owner"})
    page = tab(f"{hidden['url']}/install")
    sign_in(page, name)
    expect(page.get_by_text("An administrator can fix it")).to_be_visible()
    expect(page.get_by_role("button", name=FIX)).to_have_count(0)
    expect(panel(page, "CDN")).to_have_count(0)


def test_many_visitors_without_a_province_get_advice_on_ipv6(owner, signed_in):
    site = owner.new_site([{"visitor": f"v{n}", "ip": NO_PROVINCE if n < 5 else HENAN} for n in range(20)])
    page = signed_in(f"{site['url']}/install")
    expect(page.get_by_text("25% of recent visitors have no province")).to_be_visible()
    expect(page.get_by_text("footfall geo add FILE")).to_be_visible()
