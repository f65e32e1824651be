import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from footfall.accounts import throttle, users
from tests.web.clients import PASSWORD, make_user


def sign_in(client, user, password=PASSWORD):
    return client.post("/session", json={"name": user.name, "password": password})


def who(client):
    return (client.get("/session").json()["user"] or {}).get("name")


def test_a_fresh_install_is_claimed_once_and_only_through_its_link(server):
    api = f"{server.url}/api/v1"
    token = server.run("token", "create")
    assert httpx.get(f"{api}/sites", headers={"Authorization": f"Bearer {token.strip()}"}).json() == []
    assert httpx.get(f"{api}/session").json() == {"user": None, "setup_needed": True}
    code = re.search(r"/setup#(\w+)", server.output())[1]

    def claim(name, code=code, password=PASSWORD):
        return httpx.post(
            f"{api}/setup", json={"code": code, "name": name, "password": password}, timeout=120
        )

    assert [claim("eve", guess).status_code for guess in ("", "0" * 40)] == [403, 403]
    assert "8 to" in claim("ada", password="short").json()["error"]
    with ThreadPoolExecutor() as pool:
        [won] = [answer for answer in pool.map(claim, "abcd") if answer.is_success]
    assert claim("eve").status_code == 403

    with httpx.Client(base_url=api, cookies=won.cookies, headers={"X-Footfall-CSRF": "1"}) as admin:
        [me] = admin.get("/users").json()
        assert me["admin"]
        for refused in (
            admin.delete(f"/users/{me['id']}"),
            admin.patch(f"/users/{me['id']}", json={"admin": False}),
        ):
            assert "last administrator" in refused.json()["error"]
    assert httpx.get(f"{api}/session").json() == {"user": None, "setup_needed": False}


def test_signing_out_ends_the_session_on_the_server(clients, install):
    user, browser = make_user(install), clients.stranger()
    assert sign_in(browser, user).json()["user"] == {"id": user.id, "name": user.name, "admin": False}
    copy = clients.stranger(Cookie=f"footfall_session={browser.cookies['footfall_session']}")
    assert who(copy) == user.name
    assert browser.delete("/session").status_code == 204
    assert "footfall_session" not in browser.cookies
    assert who(copy) is None


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(clients, install):
    wrong = sign_in(clients.stranger(), make_user(install), "wrong")
    nobody = clients.stranger().post("/session", json={"name": "nobody", "password": PASSWORD})
    assert (wrong.status_code, wrong.text) == (nobody.status_code, nobody.text) == (401, wrong.text)
    assert not wrong.cookies


@pytest.mark.parametrize(("scheme", "secure"), [("http", False), ("https", True)])
def test_the_cookie_is_hidden_from_scripts_and_other_sites(clients, install, scheme, secure):
    answer = sign_in(clients.stranger(**{"X-Forwarded-Proto": scheme}), make_user(install))
    attributes = answer.headers.get_list("set-cookie")[0].lower().split("; ")
    assert {"httponly", "samesite=strict"} <= set(attributes)
    assert ("secure" in attributes) == secure


def test_a_new_password_ends_the_other_sessions(clients, install):
    user = make_user(install)
    here, elsewhere = clients.signed_in(user), clients.signed_in(user)
    assert (
        here.put("/account/password", json={"current": "no", "password": "新的密码 new one"}).status_code
        == 403
    )
    assert who(elsewhere) == user.name
    assert here.put(
        "/account/password", json={"current": PASSWORD, "password": "新的密码 new one"}
    ).is_success
    assert (who(here), who(elsewhere)) == (user.name, None)
    assert sign_in(elsewhere, user).status_code == 401
    assert sign_in(elsewhere, user, "新的密码 new one").status_code == 200


def test_guessing_is_throttled_but_does_not_lock_the_owner_out(clients, install):
    user, guesser = make_user(install), clients.stranger()
    # Behind a proxy that is not trusted, everyone has one address.
    owner = clients.stranger(**{"X-Forwarded-For": guesser.headers["X-Forwarded-For"]})
    assert sign_in(owner, user).is_success
    with ThreadPoolExecutor(15) as pool:
        statuses = sorted(pool.map(lambda n: sign_in(guesser, user, f"guess {n}").status_code, range(15)))
    assert statuses == [401] * throttle.PER_NAME_AND_ADDRESS + [429] * 5
    refused = sign_in(guesser, user)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= throttle.WINDOW_SECONDS
    assert sign_in(owner, user).is_success
    assert sign_in(clients.stranger(), user).is_success
    users.change(install, user.id, password="reset by the operator")
    assert sign_in(guesser, user, "reset by the operator").is_success


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 201),
        ({"Origin": "http://127.0.0.1"}, 201),
        ({"Origin": "http://stats.example", "X-Forwarded-Host": "stats.example"}, 201),
        ({"Origin": "https://stats.example", "Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://[:]"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_our_own_pages_can_make_a_change(clients, headers, status):
    assert clients.user().post("/tokens", json={}, headers=headers).status_code == status


def test_a_change_with_the_cookie_needs_the_csrf_header(clients):
    browser = clients.user()
    del browser.headers["X-Footfall-CSRF"]
    assert browser.post("/tokens", json={}).status_code == browser.delete("/session").status_code == 403
    assert browser.get("/tokens").json() == []


def test_another_site_cannot_sign_a_browser_in(clients, install):
    assert sign_in(clients.stranger(Origin="http://evil.example"), make_user(install)).status_code == 403
