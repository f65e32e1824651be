"""From hits, through the summaries and the publisher, to what a reader's page is told."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from xml.etree import ElementTree

import httpx
import pytest
from msgspec.structs import replace

from footfall.counters import layout, publisher, starting
from footfall.counters.publisher import Publisher, touched_by
from footfall.install import Install
from tests.serving import CHROME, eventually

SVG = "{http://www.w3.org/2000/svg}"


def view(path, visitor="a", **more):
    return {"url": f"https://example.com{path}", "visitor": visitor, **more}


@pytest.fixture
def loader(install, monkeypatch):
    monkeypatch.setattr(publisher, "SLOW_SECONDS", 3600)
    monkeypatch.setattr(publisher, "_rest", lambda took: 0)
    return Publisher(install)


@pytest.fixture
def load(loader, feed, admit, site):
    def load(*hits):
        feed(site, *hits)
        loader.publish(touched_by(admit(site, *hits)))

    return load


@pytest.fixture
def get(web, site):
    with httpx.Client(base_url=web.url, timeout=60) as client:
        yield lambda path="/counts", **query: client.get(path, params={"site": site.id, **query})


def counts(pageviews, visitors, pages=(), articles=()):
    return {
        "site": {"pageviews": pageviews, "visitors": visitors},
        "pages": [*pages],
        "articles": [*articles],
    }


def test_counts_come_in_the_order_asked_however_a_page_is_spelled(load, get):
    load(view("/中文"), view("/?doc=7", article="7"))
    load(view("/%E4%B8%AD%E6%96%87", "b"), view("/it's"), view("/中文", type="impression", article="7"))
    pages = ["/none", "https://www.example.com/%E4%B8%AD%E6%96%87?utm_source=x#top", "/?doc=7", "/", "it's"]
    answer = get(page=pages, article=["8", "7", "/中文"])
    assert answer.json() == counts(4, 2, [0, 2, 1, 0, 1], [0, 1, 0])
    assert answer.headers["Access-Control-Allow-Origin"] == "*"


def test_a_pages_spellings_share_one_count(install, site, feed, load, loader, get):
    spellings = ["/it's/a", "/it's/a/", "/it's/a/index.html", "/it's/a/index.php"]
    starting.save(install, site.id, starting.StartingValues(0, 0, {spellings[0]: 100, spellings[1]: 20}))
    feed(site, view(spellings[2], time=int(time.time()) - 400 * 86400), view(spellings[3]))
    loader.publish({})
    for total, path in enumerate(spellings, 123):
        load(view(path), view("/it's/a.html"))
        assert get(page=spellings).json()["pages"] == [total] * 4
    load(view("/it's/a//"))
    Publisher(install).publish({})
    assert ">126<" in get("/badge.svg", page="/it's/a/index.htm").text


def test_spellings_keep_their_query_and_route_and_articles_have_none(load, get):
    load()
    for path in "/?doc=7#/a/", "/index.php?doc=7#/a", "/?doc=8#/a", "/?doc=7", "/b", "/b/", "/b//":
        load(view(path, article=path))
    answer = get(page=["/index.html?doc=7#/a", "/?doc=7", "/b"], article=["/b", "/b/", "/b//"]).json()
    assert (answer["pages"], answer["articles"]) == ([2, 1, 2], [1, 1, 1])


def test_requests_that_share_a_read_each_get_their_own_counts(load, get):
    load(*(view(f"/{n}") for n in range(20) for _ in range(n)))
    with ThreadPoolExecutor(20) as pool:
        found = pool.map(lambda n: get(page=f"/{n}").json()["pages"], range(20))
    assert list(found) == [[n] for n in range(20)]


def test_the_readers_own_view_is_added_to_the_answer_and_never_stored(load, get):
    load(view("/a"))
    assert get(page=["/a", "/b"], viewing=1, new=1).json() == counts(2, 2, [2, 0])
    assert get(page=["/a", "/b"]).json() == counts(1, 1, [1, 0])


def test_counts_outlive_the_hits_and_take_in_late_ones(load, get):
    long_ago = view("/a", article="7", time=int(time.time()) - 400 * 86400)
    for total, hit in enumerate([long_ago, view("/a", article="7"), long_ago, view("/a", article="7")], 1):
        load(hit)
        assert get(page="/a", article="7").json() == counts(total, 1, [total], [total])


def test_publishing_again_or_from_a_second_loader_doubles_nothing(install, site, load, loader, get):
    load(view("/a"))
    for each in loader, Publisher(install), loader:
        each.publish({site.id: ({"/a"}, set())})
    assert get(page="/a").json() == counts(1, 1, [1])


def test_lost_counts_are_rebuilt_whole_and_never_shown_as_zeros(install, site, load, get):
    load(view("/a"), view("/b"))
    install.redis.delete(layout.key(site.id))
    waiting = get(page="/a")
    assert (waiting.status_code, waiting.headers["Retry-After"]) == (503, "2")
    load(view("/a"))
    assert get(page=["/a", "/b"]).json() == counts(3, 1, [2, 1])


def test_a_new_loader_publishes_what_the_last_one_had_only_stored(install, site, load, feed, get):
    load(view("/a"))
    feed(site, view("/b"))
    Publisher(install).publish({})
    assert get(page="/b").json() == counts(2, 1, [1])


def test_an_idle_publisher_needs_no_clickhouse_and_a_failed_round_is_made_up(
    install, site, feed, get, loader
):
    with closing(Install(install.settings)) as own:
        loader = Publisher(own)
        loader.publish({})
        working, own.clickhouse = own.clickhouse, None
        loader.publish({})
        feed(site, view("/a"))
        with pytest.raises(AttributeError):
            loader.publish({site.id: ({"/a"}, set())})
        own.clickhouse = working
        loader.publish({})
    assert get(page="/a").json() == counts(1, 1, [1])


def test_asking_for_unknown_pages_takes_no_memory(install, site, load, get):
    load(view("/a"))
    before = install.redis.hgetall(layout.key(site.id))
    assert get(page=[f"/{n}" for n in range(100)], viewing=1).status_code == 200
    assert install.redis.hgetall(layout.key(site.id)) == before


def test_a_flood_of_new_pages_leaves_only_the_most_viewed_in_redis(install, site, load, loader, get):
    loader._most = 5
    load(view("/a"), view("/a"))
    for batch in range(4):
        load(*(view(f"/{batch}/{n}") for n in range(5)))
    assert install.redis.hlen(layout.key(site.id)) <= 2 * 5 + 3
    assert get(page="/a").json() == counts(22, 1, [2])


def test_starting_values_are_added_and_a_second_import_replaces_them(clients, site, load, loader, get):
    owner = clients.user(sites={site.id: "owner"})
    load(view("/a"))

    def put(text):
        answer = owner.put(f"/sites/{site.id}/counters", content=text.encode())
        loader.publish({})
        return answer.json()

    sheet = "page,pageviews,visitors\nsite,5000,700\n/a,100,\n/old,40,\n"
    assert put(sheet) == put(sheet) == {"pages": 2, "site_pageviews": 5000, "site_visitors": 700}
    load(view("/a", "b"))
    assert get(page=["/a", "/old"]).json() == counts(5002, 702, [102, 40])
    assert "Line 2" in put("page,pageviews\n/a,many\n")["error"]
    assert get(page=["/a", "/old"]).json() == counts(5002, 702, [102, 40])
    put("/a,10\n")
    assert get(page=["/a", "/old"]).json() == counts(12, 2, [12, 0])


def test_counters_that_are_turned_off_leave_redis_and_look_like_no_site(install, site, load, loader, get):
    load(view("/a"))
    assert get().status_code == 200
    install.save_site(replace(site, public_counters=False))
    eventually(lambda: get().status_code == 404)
    assert get().text == get("/badge.svg").text == get(site="0").text
    loader.publish({})
    assert not install.redis.exists(layout.key(site.id))


def test_too_many_pages_are_refused_with_the_limit(get):
    answer = get(page=["/"] * 101)
    assert answer.status_code == 400
    assert "100" in answer.json()["error"]


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ({}, ["views", "3"]),
        ({"metric": "visitors"}, ["visitors", "1"]),
        ({"page": "/a", "label": "阅读"}, ["阅读", "2"]),
        ({"article": "7", "label": '"><script>\0&'}, ['"><script>&', "1"]),
    ],
)
def test_a_badge_shows_its_label_as_text_and_its_count(load, get, query, shown):
    load(view("/a"), view("/a"), view("/b", article="7"))
    answer = get("/badge.svg", **query)
    assert answer.headers["Content-Type"] == "image/svg+xml"
    assert [text.text for text in ElementTree.fromstring(answer.text).iter(f"{SVG}text")] == shown


def test_a_running_server_counts_a_view_on_top_of_imported_values(server):
    site_id = server.add_site()
    token = server.run("token", "create", "--scope", "manage").strip()
    with httpx.Client(base_url=server.url, headers={"User-Agent": CHROME}, timeout=60) as client:
        client.patch(
            f"/api/v1/sites/{site_id}",
            json={"public_counters": True},
            headers={"Authorization": f"Bearer {token}"},
        )
        said = server.run("counters", "import", "-", "--site", site_id, input='page,views\n/a,"1,234"\n')
        assert "1,234 page views" in said

        def shown():
            return client.get("/counts", params={"site": site_id, "page": "/a"}).json()

        eventually(lambda: shown() == counts(1234, 0, [1234]))
        client.post("/hit", json={"site": site_id, **view("/a")})
        eventually(lambda: shown() == counts(1235, 1, [1235]))
