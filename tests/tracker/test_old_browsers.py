"""A new browser, without what IE mode, Chrome before 60 and iOS before 11.3 lack."""

import pytest

from tests.tracker.recorder import SITE, transports, until

# The tests' own driver needs the language's classes, so they are hidden from our scripts only.
LACKING = "fetch, Promise, URL, URLSearchParams, crypto, Request, Symbol, Set, Map, WeakMap, Uint32Array"
REMOVE = """<script>
    for (const name of ["IntersectionObserver", "MutationObserver", "navigation"]) window[name] = undefined;
    delete Document.prototype.currentScript; delete HTMLElement.prototype.dataset;
    delete Element.prototype.closest; delete Element.prototype.matches; delete Navigator.prototype.sendBeacon;
    delete Performance.prototype.getEntries; delete Performance.prototype.getEntriesByName;
    delete Object.assign; delete Object.entries; delete Object.values; delete Array.from;
    delete String.prototype.startsWith; delete String.prototype.endsWith; delete String.prototype.includes;
    delete Array.prototype.includes; delete Array.prototype.find; delete NodeList.prototype.forEach;
</script>"""
ARTICLE = "<title>旧 😀</title><article data-footfall-read=1><a data-footfall-article=2 href=/b>Next</a>"


@pytest.mark.parametrize("tag", [f"src=/old/tracker.js data-site={SITE}", f"src=/old/tracker.js?{SITE}"])
def test_views_and_events_are_counted_through_the_pixel(chromium, web, tag):
    with chromium.new_context() as context:
        page = context.new_page()
        build = page.request.get(f"{web.collector}/tracker.js").text()
        old = f"(function ({LACKING}) {{ {build} }})()"
        page.route(
            "**/old/tracker.js*", lambda route: route.fulfill(body=old, content_type="text/javascript")
        )
        script = f"<script {tag.replace('/old', '/stats/old')} data-endpoint=../hit></script>"
        queue = "<script>var _hmt = [['_trackEvent', 'a', 'b'], ['_trackPageview', '/virtual']]</script>"
        others = web.tag(name="articles") + web.tag(name="counter")
        web.serve("/a", REMOVE + ARTICLE + queue + script + others + "<script>location = '#ran'</script>")
        with page.expect_request(lambda request: "virtual" in request.url):
            page.goto(f"{web.site}/a", wait_until="commit")
        until(lambda: len(web.paths()) == 2)
        assert page.url.endswith("#ran")
    assert web.paths() == ["/a", "/virtual"]
    assert (web.hits[0].title, web.of("event")[0].name) == ("旧 😀", "b")
    assert web.hits[0].visitor
    assert transports(web) == {("GET", "/stats/hit.gif")}
