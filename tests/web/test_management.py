"""Sites, users, tokens and share links, managed as the dashboard does it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from footfall.accounts import shares
from footfall.accounts.secret import new_id
from tests.web.clients import PASSWORD, make_user


def test_a_site_is_added_changed_and_deleted_with_its_data(clients, install, feed, web):
    admin = clients.user(admin=True)
    made = admin.post("/sites", json={"hosts": ["Example.COM"], "timezone": "europe/berlin"}).json()
    assert (made["name"], made["hosts"], made["timezone"]) == (
        "Example.COM",
        ["example.com"],
        "Europe/Berlin",
    )
    assert made["today"] == str(datetime.now(ZoneInfo("Europe/Berlin")).date())
    assert f'src="{web.url}/tracker.js" data-site="{made["id"]}"' in made["snippet"]
    path, goals = f"/sites/{made['id']}", [{"name": "注册", "step": {"type": "event", "pattern": "join"}}]
    changed = admin.patch(path, json={"goals": goals, "whole_addresses": True}).json()
    assert changed == admin.get(path).json() == made | {"goals": goals, "whole_addresses": True}

    site = install.sites.get(made["id"])
    feed(site, {})
    guest, viewer = clients.share(site), make_user(install, sites={site.id: "viewer"})
    assert admin.delete(path).status_code == 204
    assert admin.get(path).status_code == 404
    assert install.clickhouse.command(f"SELECT count() FROM footfall.hits WHERE site = '{site.id}'") == 0
    assert guest.get("/share").status_code == 401
    assert next(each for each in admin.get("/users").json() if each["id"] == viewer.id)["sites"] == {}


def test_only_owners_see_settings_and_nobody_sees_the_key(clients, site):
    owned = clients.user(sites={site.id: "owner"}).get(f"/sites/{site.id}")
    assert "exclude_addresses" in owned.json()
    assert site.key not in owned.text
    viewed = clients.user(sites={site.id: "viewer"}).get(f"/sites/{site.id}").json()
    shared = {"id", "name", "timezone", "demo", "today", "several_hosts", "page_groups"}
    assert viewed.keys() == shared | {"role", "goals", "funnels"}
    assert clients.share(site).get("/share").json().keys() == shared


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"hosts": []}, "hosts"),
        ({"exclude_addresses": ["office"]}, "office"),
        ({"public_counter": True}, "public_counter"),
        ({"key": "0" * 32}, "key"),
        ({"id": "another"}, "id"),
        ({"name": None}, "name"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(clients, install, site, change, named):
    answer = clients.user(admin=True).patch(f"/sites/{site.id}", json={"cookieless": True} | change)
    assert answer.status_code == 400
    assert named in answer.json()["error"]
    assert install.sites.get(site.id) == site


def test_roles_and_removal_take_effect_at_once(clients, site):
    admin, browser, name = clients.user(admin=True), clients.stranger(), f"张三 {new_id()}"
    new = {"name": name, "password": PASSWORD, "sites": {site.id: "viewer"}}
    made = admin.post("/users", json=new).json()
    assert made == {"id": made["id"], "name": name, "admin": False, "sites": {site.id: "viewer"}}
    assert "taken" in admin.post("/users", json=new | {"name": f" {name.upper()}"}).json()["error"]
    browser.post("/session", json={"name": name, "password": PASSWORD})
    script = clients.bearer(browser.post("/tokens", json={}).json()["token"])

    def statuses():
        return [client.get(f"/sites/{site.id}").status_code for client in (browser, script)]

    assert statuses() == [200, 200]
    admin.patch(f"/users/{made['id']}", json={"sites": {}})
    assert statuses() == [403, 403]
    admin.delete(f"/users/{made['id']}")
    assert statuses() == [401, 401]


def test_an_administrator_who_sets_their_own_password_stays_signed_in(clients, install):
    me = make_user(install, admin=True)
    admin = clients.signed_in(me)
    assert admin.patch(f"/users/{me.id}", json={"password": "another one"}).is_success
    assert admin.get("/users").is_success


def test_a_token_is_shown_once_and_revoked_only_by_its_user_or_an_administrator(clients, site):
    owner, colleague = clients.user(sites={site.id: "owner"}), clients.user(sites={site.id: "owner"})
    made = owner.post("/tokens", json={"name": "cron", "sites": [site.id], "scopes": ["read"]}).json()
    script = clients.bearer(made.pop("token"))
    assert owner.get("/tokens").json() == [made]
    assert made in clients.user(admin=True).get("/tokens").json()
    assert colleague.get("/tokens").json() == []
    assert colleague.delete(f"/tokens/{made['id']}").status_code == 404
    assert script.get("/sites").is_success
    assert owner.delete(f"/tokens/{made['id']}").status_code == 204
    assert script.get("/sites").status_code == 401


def test_a_token_that_could_not_work_is_refused(clients, site, other_site):
    viewer = clients.user(sites={site.id: "viewer"})
    for wish in ({"sites": [other_site.id]}, {"sites": [site.id], "scopes": ["write"]}, {"scopes": []}):
        assert viewer.post("/tokens", json=wish).status_code == 400


def test_a_share_link_can_be_copied_again_and_revoked(clients, install, site, other_site, web):
    owner, path = clients.user(sites={site.id: "owner"}), f"/sites/{site.id}/shares"
    foreign = shares.create(install, other_site.id)
    made = owner.post(path, json={"name": "For the board"}).json()
    assert made["url"] == f"{web.url}/share/{made['key']}"
    assert owner.get(path).json() == [made]
    guest = clients.stranger(Authorization=f"Share {made['key']}")
    assert guest.get("/share").json()["id"] == site.id
    assert owner.delete(f"{path}/{foreign.id}").status_code == 404
    assert owner.delete(f"{path}/{made['id']}").status_code == 204
    assert guest.get("/share").status_code == 401


def test_cdn_settings_are_changed_one_by_one_and_bad_ones_refused(clients):
    admin = clients.user(admin=True)
    assert admin.patch("/cdn", json={"hops": 1}).json() == {"client_headers": True, "hops": 1}
    assert admin.patch("/cdn", json={"client_headers": False}).json() == {"client_headers": False, "hops": 1}
    for bad in ({"hops": -1}, {"hops": 6}, {"changed": 0}):
        assert admin.patch("/cdn", json=bad).status_code == 400
    admin.patch("/cdn", json={"client_headers": True, "hops": 0})
    assert admin.get("/cdn").json() == {"client_headers": True, "hops": 0}
