"""The ClickHouse configuration in docker/, as far as the embedded engine can try it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from footfall.operate import servers

DOCKER = Path(__file__).parents[2] / "docker"

# An engine needs a process of its own. It has no logins, so an administrator acts as each user.
_RUN = """
import json, sys
from chdb import _chdb
database = _chdb.open("data?config-file=config.xml")
for user, sql in json.load(sys.stdin):
    session = database.connect()
    try:
        session.query(f"EXECUTE AS {user}")
        print(json.dumps(session.query(sql, "TSV").data().strip()))
    except RuntimeError as error:
        print(json.dumps(str(error)))
    session.close()
"""
_CONFIG = """<clickhouse><users_config>users.xml</users_config><access_control_improvements>
<allow_impersonate_user>1</allow_impersonate_user></access_control_improvements></clickhouse>"""
_ADMINISTRATOR = """<clickhouse><users><default>
<password/><profile>default</profile><access_management>1</access_management></default></users></clickhouse>"""

EXPECTED = [
    ("footfall", "CREATE DATABASE footfall", "^$"),
    ("footfall", "CREATE DATABASE footfall_private", "^$"),
    ("footfall", "CREATE TABLE footfall.hits ENGINE = MergeTree ORDER BY n AS SELECT 7 AS n", "^$"),
    ("footfall", "CREATE TABLE footfall_private.records (n Int8) ENGINE = MergeTree ORDER BY n", "^$"),
    ("footfall", "SELECT getSetting('low_cardinality_max_dictionary_size')", "^262144$"),
    ("footfall", "CREATE DATABASE other", "ACCESS_DENIED"),
    ("analyst", "SELECT * FROM footfall.hits", "^7$"),
    ("analyst", "SHOW DATABASES", "^footfall$"),
    ("analyst", "SELECT * FROM footfall_private.records", "ACCESS_DENIED"),
    ("analyst", "INSERT INTO footfall.hits SELECT 1", "ACCESS_DENIED"),
    ("analyst", "DROP TABLE footfall.hits", "ACCESS_DENIED"),
    ("analyst", "SELECT * FROM file('users.xml', RawBLOB)", "ACCESS_DENIED"),
    ("analyst", "SELECT 1 SETTINGS max_memory_usage_for_user = 0", "READONLY"),
    ("analyst", "SET readonly = 0", "READONLY"),
    ("analyst", "SHOW GRANTS", r"^GRANT SHOW.*, SELECT, dictGet ON footfall\.\* TO analyst$"),
]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engine")
    for kind in ("config", "users"):
        (folder / f"{kind}.d").mkdir()
    shutil.copy(DOCKER / "clickhouse" / "config.xml", folder / "config.d")
    # Only a server reads the option that allows this one element.
    users = (DOCKER / "clickhouse" / "users.xml").read_text().replace("<changeable_in_readonly/>", "")
    (folder / "users.d" / "1.xml").write_text(users)
    (folder / "users.d" / "2.xml").write_text(_ADMINISTRATOR)
    (folder / "users.xml").write_text("<clickhouse><users/></clickhouse>")
    (folder / "config.xml").write_text(_CONFIG)
    done = subprocess.run(
        [sys.executable, "-c", _RUN],
        input=json.dumps([asked for *asked, _ in EXPECTED]),
        env={"OWNER_PASSWORD": "one", "ANALYST_PASSWORD": "other"},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return dict(zip(EXPECTED, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize(("user", "sql", "answer"), EXPECTED)
def test_each_login_may_do_its_work_and_no_more(answers, user, sql, answer):
    assert re.search(answer, answers[user, sql, answer])


def test_the_compose_file_has_no_default_password_and_publishes_only_footfall_on_loopback():
    compose = (DOCKER / "compose.yaml").read_text()
    assert set(re.findall(r"\$\{?\w*PASSWORD(..)", compose)) == {":?"}
    assert re.findall(r"ports:\n((?: +- .*\n)+)", compose) == ["      - 127.0.0.1:8000:8000\n"]
    servers.require("ClickHouse", re.search("clickhouse-server:(.*)", compose)[1], servers.OLDEST_CLICKHOUSE)
