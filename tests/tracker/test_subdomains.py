"""Browsers take every `*.localhost` for loopback, and `shop.localhost` for a registered domain."""

import json
from urllib.parse import unquote

import pytest

from footfall.collect.cookie import shared_labels
from footfall.sites import Site
from tests.serving import CHROME, eventually
from tests.tracker.recorder import OTHER, SITE, until

HOSTS = ("www.shop.localhost", "m.shop.localhost")
NO_CONNECT = {"Content-Security-Policy": "connect-src 'none'"}


@pytest.fixture
def shop(web):
    """Opens a page of a site with several hosts, and waits until its hits are answered."""
    web.settings = {"hosts": HOSTS}
    web.serve("*", web.tag())

    def shop(page, host, path="/", counted=True):
        page.goto(f"http://{host}.shop.localhost:{web.port}{path}")
        if counted:
            until(lambda: page.evaluate("_footfall.stored"))
        else:
            page.wait_for_timeout(400)

    return shop


@pytest.fixture
def window(chromium):
    with chromium.new_context() as context:
        page = context.new_page()
        yield page
        page.evaluate("window.footfall?.('consent', false)")


def cookie(page, site=SITE):
    pairs = dict(pair.split("=") for pair in page.evaluate("document.cookie").split("; ") if pair)
    return json.loads(unquote(pairs.get(f"footfall_{site}", "null")))


def views(web, field):
    return [getattr(hit, field) for hit in web.of("pageview")]


@pytest.mark.parametrize(
    ("hosts", "host", "labels"),
    [
        ("example.com", "www.example.com", 0),
        ("example.com example.org", "example.com", 0),
        ("www.example.com shop.example.com", "shop.example.com", 2),
        ("www.example.com shop.example.com", "example.com", 2),
        ("*.example.com", "a.b.example.com", 2),
        ("*.blog.example.com", "a.blog.example.com", 3),
        ("a.cs.example.edu.cn b.cs.example.edu.cn", "a.cs.example.edu.cn", 4),
        ("a.com.cn b.com.cn", "a.com.cn", 0),
        ("www.a.com.cn m.a.com.cn b.com.cn", "m.a.com.cn", 3),
        ("www.a.com.cn m.a.com.cn b.com.cn", "b.com.cn", 0),
        ("*.example.com anexample.com", "anexample.com", 0),
        ("a.github.io b.github.io", "a.github.io", 0),
        ("*.github.io", "a.github.io", 0),
        ("www.例子.中国 m.xn--fsqu00a.xn--fiqs8s", "m.例子.中国", 2),
        ("10.0.3.4 10.1.3.4 [::1]", "10.0.3.4", 0),
    ],
)
def test_the_cookies_domain_is_the_narrowest_that_covers_several_hosts(hosts, host, labels):
    assert shared_labels(Site(name="Site", hosts=tuple(hosts.split())), host) == labels


@pytest.mark.parametrize("headers", [None, NO_CONNECT], ids=["fetch", "pixel"])
def test_a_browser_is_one_visitor_and_one_user_on_all_hosts(reader, web, shop, headers):
    web.serve("*", web.tag(), headers)
    shop(reader, "www")
    reader.evaluate("footfall('identify', '张三; 1')")
    shop(reader, "m")
    reader.evaluate("footfall('identify', null)")
    shop(reader, "www")
    assert len(set(views(web, "visitor"))) == 1
    assert views(web, "user") == [None, "张三; 1", None]
    assert views(web, "visits") == [1, 1, 1]


def test_the_cookie_holds_what_the_manual_says_for_a_year(window, web, shop):
    shop(window, "www")
    window.evaluate("footfall('identify', 7); _hmt.push(['_setUserProperty', {plan: 'pro'}])")
    assert set(cookie(window)) == {"labels", "visitor", "first", "last", "visits", "user"}
    [found] = window.context.cookies()
    assert (found["name"], found["domain"]) == (f"footfall_{SITE}", ".shop.localhost")
    assert round((found["expires"] - cookie(window)["last"] / 1000) / 86400) == 365


def test_a_chinese_domain_has_its_cookie(window, web):
    web.settings = {"hosts": ("*.例子.localhost",)}
    web.serve("*", web.tag())
    for host in ("www", "商店"):
        window.goto(f"http://{host}.例子.localhost:{web.port}/")
        until(lambda: window.evaluate("_footfall.stored"))
    first, second = views(web, "visitor")
    assert first == second


def test_an_id_from_before_the_cookie_carries_over_with_its_history(window, web, shop):
    old = "{visitor: 'old', first: Date.now() - 864e6, last: Date.now() - 864e5, visits: 4, queue: []}"
    web.serve("/old", f"<script>localStorage['footfall:{SITE}'] = JSON.stringify({old})</script>{web.tag()}")
    shop(window, "www", "/old")
    shop(window, "m")
    assert [(hit.visitor, hit.visits, hit.since // 86400) for hit in web.of("pageview")] == [
        ("old", 5, 10)
    ] * 2


def test_an_expired_cookie_is_restored_from_storage_without_its_user(window, web, shop):
    shop(window, "www")
    window.evaluate("footfall('identify', 7)")
    window.goto("about:blank")
    window.context.clear_cookies()  # as Safari does after seven days
    shop(window, "www")
    shop(window, "m")
    assert len(set(views(web, "visitor"))) == 1
    assert views(web, "user") == [None] * 3


@pytest.mark.parametrize(
    ("settings", "options", "counted"),
    [
        ({"hosts": ("shop.localhost",)}, "", True),
        ({"hosts": HOSTS, "cookieless": True}, "", True),
        ({"hosts": HOSTS}, "data-cookieless", True),
        ({"hosts": HOSTS}, "data-consent", False),
    ],
)
def test_other_sites_and_readers_get_no_cookie(window, web, shop, settings, options, counted):
    web.settings = settings
    web.serve("*", web.tag(options))
    shop(window, "www", counted=counted)
    window.evaluate("footfall('identify', 7)")
    assert window.context.cookies() == []


@pytest.mark.parametrize(
    ("settings", "options"),
    [({"cookieless": True}, ""), ({"cookieless": True}, "data-cookieless"), ({"hosts": HOSTS[:1]}, "")],
)
def test_the_cookie_goes_when_the_site_no_longer_has_one(window, web, shop, settings, options):
    shop(window, "www")
    assert cookie(window)
    web.settings |= settings
    web.serve("*", web.tag(options))
    shop(window, "www")
    assert window.context.cookies() == []


@pytest.mark.parametrize("status", [202, 403])
def test_a_refused_hit_leaves_the_cookie(window, web, shop, status):
    shop(window, "www")
    web.status = status
    shop(window, "m")
    assert cookie(window)["visitor"] == views(web, "visitor")[0]


def test_two_sites_on_one_domain_have_an_id_each(window, web, shop):
    web.serve("*", web.tag() + web.tag(site=OTHER))
    shop(window, "www")
    until(lambda: cookie(window) and cookie(window, OTHER))
    shop(window, "m")
    until(lambda: len(web.of("pageview")) == 4)
    visitors = {(hit.site, hit.visitor) for hit in web.of("pageview")}
    assert len(visitors) == len({visitor for _, visitor in visitors}) == 2


def test_a_link_to_another_host_does_not_wait_for_the_apps_content(window, web, shop):
    """The cookie is set while the next page is on its way."""
    web.serve(
        "/app", f"<a id=app href=//m.shop.localhost:{web.port}/ onclick='return false'>m</a>{web.tag()}"
    )
    window.clock.install(time=0)
    window.clock.pause_at(1)
    shop(window, "www", "/app", counted=False)
    assert web.hits == []
    window.evaluate("app.click()")
    assert until(lambda: cookie(window))


@pytest.mark.parametrize("was_counted", [True, False])
def test_the_owners_switch_holds_on_all_hosts(reader, web, shop, was_counted):
    if was_counted:
        shop(reader, "www")
    shop(reader, "www", "/a#footfall-off", counted=False)
    assert until(lambda: cookie(reader)) == {"labels": 2, "choice": "off"}
    shop(reader, "m", counted=False)
    assert len(web.of("pageview")) == was_counted
    shop(reader, "www", "/b#footfall-on")
    shop(reader, "m")
    assert len(web.of("pageview")) == was_counted + 2


def test_an_ad_to_www_and_an_order_on_shop_are_one_visit_from_baidu(chromium, web, server):
    site = server.add_site("*.example.localhost")
    www, shop, mobile = (f"http://{host}.example.localhost:{web.port}" for host in ("www", "shop", "m"))
    tag = f"<script async src={server.url}/tracker.js data-site={site}></script>"
    web.serve("/", f"{tag}<a href={shop}/paid>Buy</a>")
    order = "<script>_hmt = [['_trackOrder', {orderId: 'A1', orderTotal: 299}]]</script>"
    web.serve("/paid", f"{tag}{order}<a href={mobile}/>Mobile</a>")
    with chromium.new_context(user_agent=CHROME) as context:
        page = context.new_page()
        page.goto(f"{www}/?hmsr=baidu&hmpl=cpc")
        for _ in range(2):
            until(lambda: page.evaluate("_footfall.stored"))
            page.click("a")
            page.wait_for_load_state()
        until(lambda: page.evaluate("_footfall.stored"))
    query = f"""SELECT uniqExact(host), uniqExact(visitor), uniqExact(visit), lower(source), sum(value)
        FROM hits WHERE site = '{site}' AND type != 'leave' GROUP BY 4 HAVING count() = 4"""
    assert eventually(lambda: server.run("sql", query, "--format", "TSV")).split() == [
        "3",
        "1",
        "1",
        "baidu",
        "299",
    ]
