"""Walks the route table. What is open to whom is spelled out here, apart from the table itself."""

import re

import pytest

from footfall import web as web_package
from footfall.web.endpoint import PREFIX
from footfall.web.table import ENDPOINTS
from tests.web.clients import make_user

OPEN = {
    "GET /catalog",
    "GET /openapi.json",
    "POST /setup",
    "GET /session",
    "POST /session",
    "DELETE /session",
}
SHARED = {"GET /sites/{site}/report", "GET /sites/{site}/realtime"}
READ = SHARED | {f"GET /sites/{{site}}{part}" for part in ("", "/visits", "/funnel", "/health")}
READ |= {"GET /sites/{site}/filters", "POST /sites/{site}/filters", "DELETE /sites/{site}/filters/{filter}"}
MANAGE = {
    "PATCH /sites/{site}",
    "PUT /sites/{site}/counters",
    "POST /sites/{site}/struck-orders",
    "GET /sites/{site}/shares",
    "POST /sites/{site}/shares",
    "DELETE /sites/{site}/shares/{share}",
}
LIST = {"GET /sites"}
PERSONAL = LIST | {"GET /tokens", "POST /tokens", "DELETE /tokens/{token}", "PUT /account/password"}
OWN = PERSONAL | READ | MANAGE | {"DELETE /sites/{site}"}
ADMINISTER = {
    *("POST /sites", "GET /cdn", "PATCH /cdn"),
    *("GET /users", "POST /users", "PATCH /users/{user}", "DELETE /users/{user}"),
}
EVERY_SCOPE = ("read", "write", "manage")

# Each caller, made from the clients, the install, this site and another, and what it reaches on this site.
CALLERS = {
    "a stranger": (lambda c, i, s, o: c.stranger(), set()),
    "a made-up token": (lambda c, i, s, o: c.bearer("footfall_" + "0" * 40), set()),
    "a made-up share key": (lambda c, i, s, o: c.stranger(Authorization="Share " + "0" * 40), set()),
    "a made-up cookie": (lambda c, i, s, o: c.stranger(Cookie="footfall_session=" + "0" * 40), set()),
    "the site's share link": (lambda c, i, s, o: c.share(s), SHARED | {"GET /share"}),
    "another site's share link": (lambda c, i, s, o: c.share(o), {"GET /share"}),
    "another site's owner": (lambda c, i, s, o: c.user(sites={o.id: "owner"}), PERSONAL),
    "a viewer": (lambda c, i, s, o: c.user(sites={s.id: "viewer"}), PERSONAL | READ),
    "an owner": (lambda c, i, s, o: c.user(sites={s.id: "owner"}), OWN),
    "an administrator": (lambda c, i, s, o: c.user(admin=True), OWN | ADMINISTER),
    "the default token": (lambda c, i, s, o: c.token(), LIST | READ),
    "a write token": (lambda c, i, s, o: c.token(scopes=["write"]), set()),
    "another site's token": (lambda c, i, s, o: c.token(sites=[o.id], scopes=EVERY_SCOPE), LIST),
    "the site's manage token": (
        lambda c, i, s, o: c.token(sites=[s.id], scopes=["manage"]),
        LIST | READ | MANAGE,
    ),
    "an administrator's widest token": (
        lambda c, i, s, o: c.token(user=make_user(i, admin=True), scopes=EVERY_SCOPE),
        LIST | READ | MANAGE | {"POST /sites"},
    ),
    "a viewer's widest token": (
        lambda c, i, s, o: c.token(user=make_user(i, sites={s.id: "viewer"}), scopes=EVERY_SCOPE),
        LIST | READ,
    ),
    "the widest token of another site's owner": (
        lambda c, i, s, o: c.token(user=make_user(i, sites={o.id: "owner"}), scopes=EVERY_SCOPE),
        LIST,
    ),
}


@pytest.mark.parametrize("who", CALLERS)
def test_each_endpoint_refuses_a_caller_unless_it_is_listed_as_open_to_them(
    who, clients, install, site, other_site
):
    make, listed = CALLERS[who]
    client = make(clients, install, site, other_site)
    last = {"DELETE /sites/{site}": 1, "DELETE /session": 2}
    reached = set()
    for name in sorted((f"{each.method} {each.path}" for each in ENDPOINTS), key=lambda n: last.get(n, 0)):
        method, path = name.split()
        answer = client.request(method, re.sub(r"{\w+}", "0", path.replace("{site}", site.id)), content="x")
        assert answer.status_code < 500, (name, answer.text)
        if answer.status_code in (401, 403):
            assert answer.json().keys() == {"error"}
        else:
            reached.add(name)
    assert reached == OPEN | listed


def test_the_only_routes_outside_the_table_hold_no_private_data(install):
    paths = {route.path for route in web_package.routes(install)}
    assert paths - {PREFIX + each.path for each in ENDPOINTS} == {
        *("/", "/login", "/setup", "/account", "/users", "/sites/{site}", "/sites/{site}/{page}"),
        *("/share/{key}", "/static/dashboard", "/static/vendor", "/counts", "/badge.svg"),
        "/api/{unknown:path}",
    }


def test_a_refusal_does_not_tell_whether_a_site_exists(clients, site):
    outsider = clients.user()
    real, unreal = outsider.get(f"/sites/{site.id}"), outsider.get("/sites/000000000000")
    assert (real.status_code, real.text) == (unreal.status_code, unreal.text)
    assert clients.user(admin=True).get("/sites/000000000000").status_code == 404


def test_a_token_lists_and_reads_only_its_own_sites(clients, feed, site, other_site):
    feed(site, {"visitor": "a"})
    feed(other_site, *[{"visitor": "b", "url": "https://other.example/"}] * 3)
    client = clients.token(sites=[site.id])
    [listed] = client.get("/sites").json()
    assert (listed["id"], listed["role"], listed["sparkline"][-1]) == (site.id, "viewer", 1)
    answer = client.get(f"/sites/{site.id}/report", params={"metrics": "pageviews", "site": other_site.id})
    assert answer.json()["totals"] == {"pageviews": 1}


@pytest.mark.parametrize(
    "question",
    [
        "by=ip",
        "by=user_id",
        "by=prop",
        "by=prop:plan",
        "by=event_label&metrics=events",
        "by=path,ip",
        "by=path&by=ip",
        "by=ip&format=csv",
        "by=ip&search=203",
        "filter=ip=^203.",
        "filter=path==/&filter=user_id==ada",
        "filter=prop:plan==gold&compare=previous",
    ],
)
def test_a_share_link_learns_nothing_about_single_people(clients, site, question):
    assert clients.share(site).get(f"/sites/{site.id}/report?{question}").status_code == 403
    assert clients.token().get(f"/sites/{site.id}/report?{question}").status_code == 200


def test_nothing_private_shows_in_any_list_that_a_share_link_can_ask_for(clients, feed, site):
    private = {"visitor": "SECRET", "user": "SECRET", "props": {"SECRET": "SECRET"}, "ip": "198.51.100.9"}
    event, order = {"type": "event", "name": "pay", "label": "SECRET"}, {"type": "order", "name": "SECRET"}
    feed(site, private, private | event, private | order)
    guest = clients.share(site)
    seen = guest.get("/share").text + guest.get(f"/sites/{site.id}/realtime").text
    for dimension in guest.get("/catalog").json()["dimensions"]:
        for metric in ("visitors", "events", "orders"):
            seen += guest.get(f"/sites/{site.id}/report?by={dimension['name']}&metrics={metric}").text
    assert '"pay"' in seen
    assert "SECRET" not in seen
    assert "198.51.100" not in seen


def test_a_share_key_outranks_the_cookie_beside_it(clients, site):
    owner = clients.user(sites={site.id: "owner"})
    owner.headers["Authorization"] = clients.share(site).headers["Authorization"]
    assert owner.get(f"/sites/{site.id}/visits").status_code == 403
    owner.headers["Authorization"] = "Basic cHJveHk6cGFzcw=="
    assert owner.get(f"/sites/{site.id}/visits").status_code == 200
