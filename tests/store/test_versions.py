"""A later write wins, whatever the clock said at an earlier one."""

import time
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from footfall.accounts import sessions, tokens, users
from footfall.accounts.secret import digest, new_id
from footfall.counters import starting
from footfall.counters.starting import StartingValues
from footfall.sites import Site


@contextmanager
def clock_moved(hours):
    real = time.time_ns
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + hours * 3600 * 10**9)
        yield


def test_a_token_made_with_the_clock_ahead_is_listed_in_turn_and_can_be_revoked(install):
    with clock_moved(1):
        first, secret = tokens.create(install)
    second, _ = tokens.create(install)
    assert list(tokens.records(install).all().values())[-2:] == [first, second]
    tokens.revoke(install, {first.id, second.id})
    assert tokens.find(install, secret) is None


def test_a_site_made_with_the_clock_ahead_can_be_edited_and_deleted(install):
    with clock_moved(1):
        site = install.save_site(Site(name="Early", hosts=("example.com",)))
    for name in ("Edited", "Early"):
        install.save_site(replace(site, name=name))
        assert install.site(site.id).name == name
    with clock_moved(-1):
        install.delete_site(site.id)
    assert install.sites.get(site.id) is None


def test_starting_values_saved_with_the_clock_ahead_can_be_replaced(install, site):
    with clock_moved(1):
        starting.save(install, site.id, StartingValues(1, 1, {"/": 1}))
    starting.save(install, site.id, StartingValues(2, 2, {}))
    assert starting.load(install, site.id) == StartingValues(2, 2, {})


def test_the_ttl_clears_an_old_session_and_keeps_a_new_one(install):
    old, version = new_id(), time.time_ns() - 32 * 86400 * 10**9
    install.clickhouse.insert("footfall_private.records", [["session", old, "", version]])
    secret = sessions.start(install, users.User(name="ada", password_hash=""))
    install.clickhouse.command("OPTIMIZE TABLE footfall_private.records FINAL")
    assert old not in sessions.records(install).deleted()
    assert digest(secret) in sessions.records(install).all()
