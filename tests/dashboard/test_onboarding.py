import re
from ipaddress import ip_address, ip_network

import httpx
from playwright.sync_api import expect

from footfall.hit import Reason
from tests.dashboard.browsing import PASSWORD, expect_rows, figure, follow, hosted, panel, press, sign_in
from tests.dashboard.owner import HENAN
from tests.serving import CHROME, eventually


def test_a_fresh_install_leads_to_a_first_counted_visit(server, tab):
    expect(tab(server.url).get_by_text("open the set-up link")).to_be_visible()

    link = re.search(r"http\S+/setup#\S+", server.output())[0]
    page = tab(link, timezone_id="Europe/Berlin", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("User name").fill("mei")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")
    page.get_by_label("Domain").fill("localhost")
    press(page, "Add site")
    expect(page.get_by_text("Waiting for the first hit")).to_be_visible()
    press(page, "Copy")

    with hosted(page.evaluate("navigator.clipboard.readText()")) as blog:
        visitor = tab("about:blank")
        # As a proxy would add it: a header set by the page itself would need a preflight.
        forwarded = {"X-Forwarded-For": HENAN}
        visitor.route("**/hit", lambda hit: hit.continue_(headers=hit.request.headers | forwarded))
        visitor.goto(f"{blog}/hello")
        expect(page.get_by_text("Hits are arriving")).to_be_visible()
    follow(page, "See the reports")

    expect(figure(page, "Visits")).to_have_text("1")
    expect(page.get_by_role("link", name="1 online")).to_be_visible()
    expect_rows(panel(page, "Pages"), "/hello 1 1")
    expect_rows(panel(page, "Places"), "Henan 1 1")

    address = page.url
    page.get_by_label("Account menu").click()
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(address)
    page.expected.append(401)
    sign_in(page, "mei", "not the password")
    expect(page.get_by_role("alert")).to_have_text("Wrong user name or password.")
    sign_in(page, "mei")
    expect(figure(page, "Visits")).to_have_text("1")


def test_the_tag_page_says_why_hits_are_refused_or_misplaced(owner, signed_in):
    site = owner.new_site()
    page = signed_in(site["url"])
    follow(page, "See how to fix it")

    def send():
        hit = {"site": site["id"], "url": "https://blog.example.org/"}
        headers = {"User-Agent": CHROME, "X-Forwarded-For": "10.1.2.3"}
        return httpx.post(f"{owner.url}/hit", json=hit, headers=headers)

    send()
    expect(panel(page, "Hits not counted")).to_contain_text("Host not listed blog.example.org")
    press(page, "Add host")
    press(page.get_by_role("dialog"), "Add host")
    expect(page.get_by_role("button", name="Add host")).to_have_count(0)

    expect(page.get_by_text("Waiting for the first hit")).to_be_visible()
    eventually(lambda: "x-footfall-refused" not in send().headers)
    expect(page.get_by_text("A proxy is hiding")).to_be_visible()
    advice = page.get_by_text("FOOTFALL_TRUSTED_PROXIES=").inner_text()
    assert any(ip_address("10.1.2.3") in ip_network(each) for each in advice.partition("=")[2].split(","))


def test_every_reason_for_a_refusal_is_explained(owner, signed_in):
    explained = signed_in(owner.url).evaluate(
        "import('./static/dashboard/manage/health.js').then((health) => Object.keys(health.reasons()))"
    )
    assert set(explained) == set(Reason)
