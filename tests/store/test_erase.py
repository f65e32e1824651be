"""Erasing a person who has very many visitor ids, on the embedded engine and on a server."""

from contextlib import ExitStack

import pytest

from footfall.app import opened
from footfall.settings import Settings
from footfall.store import erase
from tests.listener import Listener

FILL = """
    INSERT INTO footfall.hits (site, time, visitor, user_id, path)
    SELECT '{site}', now(), if('{path}' = '/call', 0, bitNot(number)), '{user}', '{path}'
    FROM numbers({first}, {count})"""


@pytest.fixture(scope="module", params=["embedded", "server"])
def install(request, settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("erase")
    with ExitStack() as stack:
        url = stack.enter_context(Listener(folder / "server")).url if request.param == "server" else ""
        yield stack.enter_context(opened(Settings(data_dir=str(folder / "data"), clickhouse_url=url)))


@pytest.fixture
def fill(install):
    def fill(path, count, *, first=0, site="a", user=""):
        install.clickhouse.command(FILL.format(first=first, count=count, site=site, user=user, path=path))

    install.clickhouse.command("TRUNCATE footfall.hits")
    return fill


def erase_user(install):
    visitors = erase.visitors_of(install.clickhouse, "a", "ada")
    return erase.erase_person(install.clickhouse, install.settings, "a", visitors, "ada")


def paths(install):
    return dict(install.clickhouse.query("SELECT path, count() FROM footfall.hits GROUP BY path").result_rows)


@pytest.mark.parametrize("ids", [0, 15_000, 200_000])
def test_a_user_is_erased_however_many_visitor_ids_they_have(install, fill, ids):
    fill("/signed-in", ids, user="ada")
    fill("/signed-out", ids)
    fill("/call", 1, user="ada")
    fill("/someone", 10, first=ids)
    fill("/elsewhere", 10, site="b", user="ada")
    assert erase_user(install) == 2 * ids + 1
    assert paths(install) == {"/someone": 10, "/elsewhere": 10}


def test_a_second_run_finishes_an_interrupted_erasure(install, fill, monkeypatch):
    fill("/signed-in", 5, user="ada")
    fill("/signed-out", 5)
    monkeypatch.setattr(erase, "IDS_PER_DELETE", 2)
    command = install.clickhouse.command

    def interrupted(*arguments, **options):
        command(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(install.clickhouse, "command", interrupted)
        with pytest.raises(KeyboardInterrupt):
            erase_user(install)
    assert paths(install) == {"/signed-in": 3, "/signed-out": 3}
    assert (erase_user(install), paths(install)) == (6, {})
