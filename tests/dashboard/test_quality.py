"""What holds on every page: users' text stays text, axe-core finds nothing serious, and it is light."""

import json
import re
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import follow, panel, settled, visit

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x id=injected>"
PAGES = ["", "/realtime", "/table", "/goals", "/articles", "/calls", "/install", "/settings"]


@pytest.fixture(scope="module")
def demo(owner):
    return f"{owner.url}/sites/" + json.loads(owner.server.run("demo", "--hits", "3000", "--json"))["id"]


def test_markup_in_every_hit_field_shows_as_text(owner, signed_in):
    campaign = "&".join(
        f"utm_{name}={quote(MARKUP)}" for name in ("source", "medium", "campaign", "term", "content")
    )
    texts = ["title", "visitor", "screen", "language", "name", "category", "label", "user", "article"]
    hit = dict.fromkeys(texts, MARKUP) | {
        "path": f"/{MARKUP}/?{campaign}",
        "referrer": f"https://www.baidu.com/s?wd={quote(MARKUP)}",
        "props": {MARKUP: MARKUP},
    }
    hits = [hit | {"type": kind} for kind in ("pageview", "event", "order", "impression", "click", "call")]
    hits += [{"visitor": "b", "referrer": "javascript://evil.example/%0aalert(1)", "title": "constructor"}]
    step = {"type": "event", "pattern": MARKUP}
    goals, funnels = [{"name": MARKUP, "step": step}], [{"name": MARKUP, "steps": [step, step]}]
    site = owner.new_site(hits, name=MARKUP, goals=goals, funnels=funnels)
    page = signed_in(site["url"])

    def check(shown):
        expect(shown.get_by_text(MARKUP).first).to_be_attached()
        expect(settled(page).locator("#injected, [href^=javascript]")).to_have_count(0)

    check(panel(page, "Pages"))
    follow(panel(page, "Pages"), "Titles")
    expect(panel(page, "Pages").get_by_text("constructor")).to_be_visible()
    follow(panel(page, "Sources"), "Links")
    follow(panel(page, "Pages"), MARKUP)
    check(page.locator(".chip"))
    visit(page, site["url"] + "/realtime")
    check(page.locator(".trail"))
    for name in ("Goals", "Articles", "API calls"):
        follow(page, name)
        expect(page).to_have_title(f"{name} · {MARKUP} · Footfall")
        check(page.locator("main tbody"))
    pairs = "path,title directory,entry_page keyword,source utm_medium,utm_campaign utm_term,utm_content"
    pairs += f" event,event_category event_label,user_id article,article_category prop,prop:{quote(MARKUP)}"
    for pair in pairs.split():
        visit(page, f"{site['url']}/table?by={pair}")
        expect(page.get_by_label("Dimension", exact=True)).to_have_value(pair.split(",")[0])
        expect(page.locator("tbody .name").filter(has_text=MARKUP)).to_have_count(2)
        check(page.locator("tbody"))


@pytest.mark.parametrize(
    "options",
    [{}, {"locale": "zh-CN", "color_scheme": "dark", "viewport": {"width": 360, "height": 740}}],
    ids=["desktop-english-light", "phone-chinese-dark"],
)
def test_no_page_overflows_or_has_a_serious_accessibility_finding(owner, demo, signed_in, options):
    page = signed_in(demo, **options)
    expect(page.locator("header")).to_contain_text(re.compile("made-up data|虚构数据"))
    addresses = [f"{demo}{name}?period=7d&compare=week&filter=country==CN" for name in PAGES]
    page.evaluate(AXE.read_text())
    findings = []
    for address in [*addresses, *(owner.url + name for name in ("/", "/sites/new", "/account", "/users"))]:
        visit(page, address)
        expect(page.locator("main .card").first).to_be_visible()
        settled(page)
        # axe-core would fetch the style sheets to look for rules that we do not use.
        violations = page.evaluate(
            "axe.run({preload: false, resultTypes: ['violations']}).then((r) => r.violations)"
        )
        findings += [
            (address, each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"])
            for each in violations
            if each["impact"] in ("serious", "critical")
        ]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
    assert not findings, "\n".join(map(str, findings))


def test_the_first_view_is_light_and_asks_only_its_own_server(owner, demo, signed_in):
    page = signed_in("about:blank")
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(demo)
    expect(page.locator(".u-over")).to_be_visible()
    settled(page)
    urls = [request.url for request in requests if not request.url.startswith("data:")]

    assert all(url.startswith(owner.url) for url in urls)
    assert sum(request.sizes()["responseBodySize"] for request in requests) < 100_000
    assert len([url for url in urls if "/report?" in url]) <= 10
    modules = {urlsplit(url).path for url in urls if url.endswith(".js")}
    named = page.locator("[rel=modulepreload], script").evaluate_all(
        "(all) => all.map((e) => e.href || e.src)"
    )
    assert modules == {urlsplit(url).path for url in named}
