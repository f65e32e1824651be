import time
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from footfall import app
from footfall.accounts import sessions, setup, throttle, token_may, tokens, users
from footfall.accounts.secret import digest, new_id
from footfall.cli import main
from footfall.sites import Site
from tests.web.clients import PASSWORD, make_user, new_address


@pytest.fixture
def run(install, monkeypatch):
    """The command line, on the install that is already open."""
    monkeypatch.setattr(app, "opened", contextmanager(lambda: (yield install)))
    return lambda *arguments, **options: CliRunner().invoke(main, arguments, **options)


def test_no_secret_is_stored(install):
    user = users.add(install, new_id(), "a password to hide")
    secrets = ["a password to hide", sessions.start(install, user), tokens.create(install)[1]]
    stored = str(install.clickhouse.query("SELECT * FROM footfall_private.records").result_rows)
    assert user.password_hash.startswith("$argon2id$")
    assert user.password_hash in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_there_is_no_set_up_link_once_there_is_an_administrator(install):
    make_user(install, admin=True)
    assert setup.setup_code(install) is None


def test_a_session_expires_and_is_then_cleared_away(install, monkeypatch):
    then = time.time() - sessions.LIFETIME_SECONDS - 2 * 86400
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: then)
        # The version that it had then, before other tests' sessions were written.
        past.setattr("footfall.store.records.next_version", lambda *_: int(then * 1e9))
        user = make_user(install)
        old = sessions.start(install, user)
    new = sessions.start(install, user)
    install.clickhouse.command("OPTIMIZE TABLE footfall_private.records FINAL")
    assert sessions.records(install).get(digest(old)) is None
    assert sessions.user_of(install, new) == user
    later = time.time() + sessions.LIFETIME_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert sessions.user_of(install, new) is None


def test_a_token_follows_its_users_present_role(install, site):
    user = make_user(install, sites={site.id: "owner"})
    _, secret = tokens.create(install, user=user)

    def scopes():
        return [scope for scope in ("read", "write", "manage") if token_may(install, secret, site.id, scope)]

    assert scopes() == ["read", "write"]
    users.change(install, user.id, sites={site.id: "viewer"})
    assert scopes() == ["read"]
    users.remove(install, user.id)
    assert scopes() == []


def test_guesses_from_many_addresses_spare_only_a_known_browser(install, monkeypatch):
    monkeypatch.setattr(throttle, "PER_NAME", 2)
    user = make_user(install)
    for _ in range(2):
        assert throttle.authenticate(install, user.name, "guess", new_address()) is None
    for proof in ("", "假.冒", throttle.new_proof(make_user(install))):
        with pytest.raises(throttle.Throttled):
            throttle.authenticate(install, user.name.upper(), PASSWORD, new_address(), proof)
    assert (
        throttle.authenticate(install, user.name, PASSWORD, new_address(), throttle.new_proof(user)) == user
    )


def test_one_network_cannot_try_name_after_name_and_right_passwords_cost_nothing(install, monkeypatch):
    monkeypatch.setattr(throttle, "PER_ADDRESS", 1)
    user, address = make_user(install), new_address()
    assert throttle.authenticate(install, user.name, PASSWORD, address) == user
    assert throttle.authenticate(install, new_id(), "guess", address) is None
    with pytest.raises(throttle.Throttled):
        throttle.authenticate(install, new_id(), "guess", address + "2")


def test_the_default_token_is_printed_alone_and_reaches_future_sites(run, install):
    [secret] = run("token", "create").stdout.splitlines()
    later = install.save_site(Site(name="Later", hosts=("later.example",)))
    assert token_may(install, secret, later.id, "read")
    assert token_may(install, secret, later.id, "write")
    assert run("token", "revoke", secret).exit_code == 0
    assert not token_may(install, secret, later.id, "read")


def test_a_scoped_token_is_listed_and_revoked_by_its_id(run, install, site):
    secret = run(
        "token", "create", "--site", site.id, "--scope", "write", "--name", "back end"
    ).stdout.strip()
    assert token_may(install, secret, site.id, "write")
    assert not token_may(install, secret, site.id, "read")
    assert not token_may(install, secret, "another", "write")
    [line] = [line for line in run("token", "list").stdout.splitlines() if site.id in line]
    id, _, *rest = line.split("\t")
    assert rest == ["write", site.id, "-", "back end"]
    assert [run("token", "revoke", id).exit_code for _ in range(2)] == [0, 1]
    assert "no site with the id typo" in run("token", "create", "--site", "typo").stderr


def test_the_command_line_adds_a_user_and_resets_the_password(run, install, site):
    name = f"Ada {new_id()}"
    assert "8 to" in run("user", "add", name, input="short\n").stderr
    run("user", "add", name, "--viewer", site.id, input=f"{PASSWORD}\n")
    assert f"{name}\tviewer of {site.id}\n" in run("user", "list").stdout
    session = sessions.start(install, users.named(install, name))
    run("user", "password", name.replace("Ada", "ａｄａ"), input=" spaces count \r\n")
    assert users.has_password(users.named(install, name), " spaces count ")
    assert sessions.user_of(install, session) is None
    assert "no user named" in run("user", "password", "nobody", input=PASSWORD).stderr
