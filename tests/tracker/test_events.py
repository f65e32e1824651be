import pytest

from tests.tracker.recorder import settle, until

STAY = "<script>onclick = event => event.preventDefault()</script>"


def test_our_function_sends_events_orders_and_views(page, web, visit):
    visit(html="<h1 id=footfall>A global</h1><script>_footfall = [['event', {name: 'early'}]]</script>")
    page.evaluate("""() => {
        footfall('event', {name: 'play', category: 'video', label: 'intro', value: 1.5, props: {hd: true}});
        footfall('order', {name: 'A-1', value: '99.90'});
        footfall('pageview', {url: '/step/2', title: 'Step 2'});
    }""")
    settle(page, web)
    early, play = web.of("event")
    assert early.name == "early"
    assert (play.category, play.label, play.value, play.props) == ("video", "intro", 1.5, {"hd": "true"})
    assert [(hit.name, hit.value) for hit in web.of("order")] == [("A-1", 99.9)]
    assert (web.paths(), web.of("pageview")[1].title) == (["/a", "/step/2"], "Step 2")


def test_odd_input_never_costs_a_hit_or_throws(page, web, visit):
    visit()
    count = page.evaluate("""() => {
        const loop = {}; loop.loop = loop;
        const odd = [null, undefined, NaN, Infinity, '', 'abc', 1.5, 1e30, true, [], [1, [2]], {a: {b: 1}},
            loop, window, document.body, () => 1, Symbol(), 10n, new Date(), '\\ud83d', '\\0',
            '长'.repeat(1e5)];
        for (const it of odd) {
            footfall('event', {name: it, category: it, label: it, value: it, title: it, article: it,
                props: {it}, unknown: it, site: it, type: it, referrer: it});
            footfall('event', {name: 'props', props: it?.length > 1e4 ? {[it]: 1} : it});
            footfall(it);
            _hmt.push(it, [it], ['_setUserId', it], ['_setCustomVar', 1, 'it', it, it]);
            _hmt.push(['_setUserProperty', null]);
        }
        return odd.length * 2;
    }""")
    until(lambda: len(web.of("event")) == count)
    assert {hit.value for hit in web.of("event")} == {None, 1.5, 1e30}


def test_properties_are_read_when_the_event_is_sent(page, web, visit):
    visit()
    page.evaluate("const props = {}; for (props.n of [1, 2]) footfall('event', {name: 'x', props})")
    settle(page, web)
    assert [hit.props for hit in web.of("event")] == [{"n": "1"}, {"n": "2"}]


def test_attributes_make_events_of_clicks_and_of_submitted_forms(page, web, visit):
    visit(
        html="""<button data-footfall-event=buy data-footfall-category=shop data-footfall-value=9.9
            data-footfall-plan-name=专业版 onclick="event.stopPropagation()"><b>Buy</b></button>
            <form data-footfall-event=signup onsubmit="return false"><input><input type=submit></form>"""
    )
    page.click("b")
    page.click("input")
    page.click("[type=submit]")
    settle(page, web)
    events = [(hit.name, hit.category, hit.value, hit.props) for hit in web.of("event")]
    assert events == [("buy", "shop", 9.9, {"plan-name": "专业版"}), ("signup", None, None, {})]


def test_the_event_of_a_link_survives_leaving_by_it(page, web, visit):
    visit(html=f"<a href={web.collector}/away data-footfall-event=left>go</a>")
    web.serve("/away", "")
    page.click("a")
    assert until(lambda: web.of("event"))[0].name == "left"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", []),
        ("data-outbound", [("outbound", "/away")]),
        ("data-downloads", [("download", "/a.PDF"), ("download", "/export")]),
    ],
)
def test_outbound_links_and_downloads_are_options(page, web, visit, options, expected):
    links = f"""<a href="{web.collector}/away?token=secret">1</a> <a href=/a.PDF?v=2>2</a>
        <a href=/export download>3</a> <a href=/inside>4</a> <a href="javascript:void 0">5</a> <a>6</a>"""
    visit(html=STAY + links, options=options)
    for link in page.locator("a").all():
        link.click()
    page.locator("a").first.click(button="right")
    settle(page, web)
    origins = {"outbound": web.collector, "download": web.site}
    assert [(hit.name, hit.label) for hit in web.of("event")] == [
        (name, origins[name] + path) for name, path in expected
    ]
