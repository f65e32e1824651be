import json

import pytest

from tests.tracker.recorder import SITE, settle, until

STORED = "localStorage.length + sessionStorage.length + document.cookie.length"
GPC = "<script>navigator.globalPrivacyControl = true</script>"


def assert_silent(page, web):
    page.evaluate("footfall('event', {name: 'unwanted'})")
    page.wait_for_timeout(300)
    assert web.requests == []


def test_a_sandboxed_frame_is_counted_without_an_id(page, web):
    web.serve("/", "<iframe sandbox=allow-scripts src=/framed></iframe>")
    web.serve("/framed", web.tag())
    page.goto(web.site)
    until(lambda: web.hits)
    assert (web.paths(), web.hits[0].visitor) == (["/framed"], None)


def test_an_id_that_cannot_be_saved_is_not_sent(page, web, visit):
    fill = "for (let n = 1 << 23, k = 0; n; k++) try { localStorage[k] = 'x'.repeat(n) } catch { n >>= 1 }"
    visit(html=f"<script>{fill}</script>")
    settle(page, web)
    assert (web.paths(), web.hits[0].visitor) == (["/a"], None)


def test_a_damaged_record_is_replaced(page, web, visit):
    visit(html="<script>localStorage['footfall:0123456789ab'] = '{broken'</script>")
    settle(page, web)
    assert web.hits[0].visitor


def test_cookieless_mode_stores_nothing_and_still_resends(page, web, visit):
    web.status = 503
    visit(options="data-cookieless", html="<script>_hmt = [['_setCustomVar', 1, 'a', 'b', 1]]</script>")
    until(lambda: web.attempts)
    assert page.evaluate(STORED) == 0
    web.status = 204
    [hit] = until(lambda: web.hits)
    assert (hit.visitor, hit.props) == (None, {"a": "b"})


def test_nothing_is_sent_or_stored_before_consent(page, web, visit):
    visit(options="data-consent", referer=f"{web.collector}/search")
    page.evaluate("_hmt.push(['_setUserProperty', {a: 1}]); history.pushState(0, '', '/b')")
    assert_silent(page, web)
    assert page.evaluate(STORED) == 0

    page.evaluate("footfall('consent', true); footfall('consent', true)")
    settle(page, web)
    assert [(hit.url, hit.referrer) for hit in web.hits] == [(f"{web.site}/b", f"{web.collector}/search")]


def test_withdrawing_consent_stops_everything(page, web, visit):
    visit(options="data-consent", html="<script>_footfall = [['consent', true]]</script>")
    settle(page, web)
    assert web.paths() == ["/a"]
    web.requests.clear()
    page.evaluate("footfall('consent', false); history.pushState(0, '', '/b')")
    assert_silent(page, web)


def test_an_owner_can_leave_out_their_own_browser_and_come_back(page, web, visit):
    visit("/a#footfall-off")
    visit("/b")
    assert_silent(page, web)
    visit("/c#footfall-on")
    settle(page, web)
    assert web.paths() == ["/c#footfall-on"]


def test_global_privacy_control_silences_a_site_that_honors_it(page, web, visit):
    visit(html=GPC, options="data-honor-gpc")
    assert_silent(page, web)
    assert page.evaluate(STORED) == 0


@pytest.mark.parametrize(("html", "options"), [(GPC, ""), ("", "data-honor-gpc")])
def test_it_takes_both_the_signal_and_the_setting(page, web, visit, html, options):
    visit(html=html, options=options)
    settle(page, web)
    assert web.paths() == ["/a"]


def test_one_entry_holds_what_the_manual_says_and_there_is_no_cookie(page, web, visit):
    visit(html="<script>_hmt = [['_setUserProperty', {a: 1}], ['identify', 7]]</script>")
    settle(page, web)
    stored = page.evaluate("({...localStorage})")
    assert (list(stored), page.evaluate(STORED)) == ([f"footfall:{SITE}"], 1)
    fields = {"visitor", "first", "last", "visits", "user", "always", "visit", "queue"}
    assert set(json.loads(stored[f"footfall:{SITE}"])) == fields


def test_the_tracker_asks_nothing_of_anyone_but_its_collector(chromium, web):
    web.serve("*", web.tag() + web.tag(name="articles"))
    with chromium.new_context() as context:
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        page = context.new_page()
        page.goto(f"{web.site}/a")
        settle(page, web)
        page.evaluate("footfall('consent', false)")
    assert {url.removeprefix(web.collector) for url in asked[1:]} == {"/tracker.js", "/articles.js", "/hit"}


def test_withdrawn_consent_leaves_the_entry_as_it_was(page, web, visit):
    visit()
    settle(page, web)
    before = page.evaluate("footfall('consent', false); ({...localStorage})")
    page.evaluate("footfall('identify', 7); footfall('event', {})")
    assert page.evaluate("({...localStorage})") == before != {}


def test_the_owners_choice_is_kept_in_cookieless_mode_too(page, web, visit):
    visit("/a#footfall-off", options="data-cookieless")
    visit("/b", options="data-cookieless")
    assert_silent(page, web)
    assert page.evaluate("({...localStorage})") == {"footfall": "off"}
