"""Erasing one person."""

import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from footfall.buffer.lane import LIVE, Entry, encode
from footfall.load import past
from footfall.load.loader import Loader
from footfall.operate import aside
from footfall.operate.erase import erase
from footfall.reports import visit_log
from tests.operate.acting import append, footfall, paths, rows, views


@pytest.fixture(autouse=True)
def _brief_lifetime(empty):
    """Replaced parts would otherwise be waited for through their 30 seconds."""
    for table in ("footfall.hits", "footfall.visit_history", "footfall_private.open_visits"):
        empty.clickhouse.command(f"ALTER TABLE {table} MODIFY SETTING old_parts_lifetime = 0")


def test_a_user_is_erased_from_wherever_their_hits_are_and_nobody_else_is(empty, site, admit):
    user = "o'brien\\ {1} %s" + "long" * 40
    other_site = empty.save_site(replace(site, id="other"))
    loader = Loader(empty)
    stored = [
        *views("/before-signing-in", visitor="own"),
        *views("/signed-in", visitor="own", user=user),
        *views("/call", type="call", name="api", user=user),
        *views("/in-the-library", visitor="shared", user=user),
        *views("/kept/next-in-the-library", visitor="shared", user="someone"),
        *views("/kept/anyone-in-the-library", visitor="shared"),
        *views("/kept/call", type="call", name="api"),
    ]
    append(empty, admit(site, *stored) + admit(other_site, *views("/kept/elsewhere", user=user)))
    loader.drain()
    append(empty, admit(site, *views("/waiting", visitor="phone", user=user), *views("/kept/waiting")))
    append(empty, admit(site, *views("/importing", user=user, visitor="logged")), past.lane_of(site.id))
    failed = admit(site, *views("/set-aside", visitor="own"), *views("/kept/set-aside"))
    empty.redis.xadd(LIVE.aside, {"entry": encode(Entry(int(time.time()), failed))})

    assert "Hits erased: 7." in footfall(empty.settings, "erase", "--site", site.id, "--user", user)
    aside.replay(empty.redis)
    loader.drain()
    assert [path.startswith("/kept/") for path in paths(empty)] == [True] * 6
    in_visits = rows(empty, "SELECT arrayJoin(paths) FROM footfall.visit_history")
    assert {path.startswith("/kept/") for (path,) in in_visits} == {True}


def test_visits_are_erased_also_when_their_hits_have_expired(empty, site, admit):
    long_ago = time.time() - 400 * 86400
    sent = [
        *views("/a", "/b", visitor="abc", time=long_ago),
        *views("/order", type="order", user="u", ip=None, user_agent=None, time=long_ago),
        *views("/kept", visitor="other", time=long_ago),
    ]
    append(empty, admit(site, *sent))
    Loader(empty).drain()
    assert (erase(empty, site, visitor="abc"), erase(empty, site, user="u")) == ((0, 1, []), (0, 1, []))
    assert rows(empty, "SELECT entry_page FROM footfall.visits") == [("/kept",)]


def test_no_file_holds_the_hits_afterwards(empty, site, admit):
    def files_with_the_name():
        files = (file for file in Path(empty.settings.data_dir).glob("redis/**/*") if file.is_file())
        return [file for file in files if b"a-rare-name" in file.read_bytes()]

    append(empty, admit(site, *views("/", user="a-rare-name", visitor="v"), *views("/kept")))
    Loader(empty).drain()
    ((part,),) = rows(empty, "SELECT path FROM system.parts WHERE table = 'hits' AND active")
    assert (Path(part).exists(), len(files_with_the_name())) == (True, 1)
    assert erase(empty, site, user="a-rare-name") == (1, 1, [])
    assert (Path(part).exists(), files_with_the_name(), paths(empty)) == (False, [], ["/kept"])


@pytest.mark.parametrize("form", ["tracker", "visit log", "sql"])
def test_a_visitor_is_erased_by_any_form_of_their_id_and_their_visit_ends(empty, site, admit, form):
    loader = Loader(empty)
    append(empty, admit(site, *views("/private", visitor="abc"), *views("/kept/1", visitor="other")))
    loader.drain()
    logged = visit_log(empty, site, [("filter", "entry_page==/private")])["visits"][0]["visitor"]
    ((number,),) = rows(empty, "SELECT visitor FROM footfall.hits WHERE path = '/private'")
    typed = {"tracker": "abc", "visit log": logged, "sql": str(number)}[form]
    assert erase(empty, site, visitor=typed).hits == 1

    append(empty, admit(site, *views("/back", visitor="abc"), *views("/kept/2", visitor="other")))
    loader.drain()
    assert rows(empty, "SELECT path, entry_page FROM footfall.hits ORDER BY 1") == [
        ("/back", "/back"),
        ("/kept/1", "/kept/1"),
        ("/kept/2", "/kept/1"),
    ]


def test_visitor_0_names_nobody(empty, site, admit):
    append(empty, admit(site, *views("/call", type="call", name="api")))
    assert (erase(empty, site, visitor="0").hits, paths(empty)) == (0, ["/call"])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--user", ""], 2, "either --visitor or --user"),
        (["--user", "a", "--visitor", "b"], 2, "either --visitor or --user"),
        (["--user", "a"], 1, "no site 'typo'"),
    ],
)
def test_an_unclear_request_is_refused(empty, arguments, status, said):
    assert said in footfall(empty.settings, "erase", "--site", "typo", *arguments, status=status)
