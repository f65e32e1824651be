"""What the logins in docker/clickhouse/users.xml may do, as ClickHouse's own HTTP handler enforces it."""

import signal
import subprocess
from contextlib import ExitStack, closing

import clickhouse_connect
import httpx
import pytest

from tests.serving import FOOTFALL, Server, eventually

SECRET = "open-sesame"
DENIED, READONLY, OUT_OF_RANGE, NO_MATCH = "497", "164", "452", "636"
BUSY, TOO_SLOW, NO_SESSION = "202", "159", "372"
ENDLESS = "SELECT sum(sleep(0.1)) FROM numbers(100000000)"
# They describe ClickHouse itself, the schema that the login may see, or the login.
HARMLESS_SYSTEM_TABLES = """
    aggregate_function_combinators collations columns completions contributors current_roles
    data_type_families database_engines databases dictionary_layouts disk_types enabled_roles formats
    functions licenses one privileges quota_usage settings table_engines table_functions tables time_zones"""


def post(url, query, **params):
    return httpx.post(url, content=query, params=params, timeout=60)


def code_of(answer):
    assert SECRET not in answer.text
    return answer.headers.get("X-ClickHouse-Exception-Code")


@pytest.fixture(scope="module")
def commands(listener, tmp_path_factory):
    """Runs Footfall's commands against the listener, which then has one site and one hit."""
    folder = tmp_path_factory.mktemp("footfall")
    commands = Server(folder, clickhouse_url=listener.url, analyst_url=listener.analyst_url)
    commands.add_site(f"{SECRET}.example")
    hit = "INSERT INTO footfall.hits (site, time, path) SELECT 'a', now(), '/中文'"
    post(listener.url, hit).raise_for_status()
    return commands


@pytest.fixture
def ask(listener, commands):
    return lambda query, **params: post(listener.analyst_url, query, **params)


def running(listener, user):
    sql = f"SELECT count() FROM system.processes WHERE user = '{user}' AND startsWith(query, 'SELECT sum(')"
    return int(post(listener.url, sql).text)


@pytest.mark.parametrize("login", ["footfall:wrong", "analyst:wrong", "analyst:owner-secret", "footfall:"])
def test_each_login_needs_its_own_password(listener, login):
    answer = post(f"http://{login}@127.0.0.1:{listener.port}", "SELECT 1")
    assert answer.status_code in (401, 403)
    assert "Authentication failed" in answer.text


def test_the_analysts_url_works_in_the_documented_clients(listener, commands):
    url = commands.run("sql", "--url").strip()
    curl = ["curl", "-sS", "--noproxy", "*", url, "--data-binary", "SELECT path FROM hits"]
    assert subprocess.check_output(curl, text=True) == "/中文\n"
    with closing(clickhouse_connect.get_client(dsn=url)) as client:
        assert client.query_df("SELECT path FROM hits").path.tolist() == ["/中文"]
        assert client.command("SELECT count() FROM visits") == 0
    assert commands.run("sql", "SELECT path FROM hits", "--format", "CSV") == '"/中文"\n'


def test_the_analysts_url_may_name_the_database(listener, commands, tmp_path):
    named = Server(tmp_path, clickhouse_url=listener.url, analyst_url=f"{listener.analyst_url}/footfall")
    assert named.run("sql", "SELECT count() FROM hits", "--format", "CSV") == "1\n"


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO hits (site, time) VALUES ('b', now())",
        "ALTER TABLE hits DELETE WHERE 1",
        "DELETE FROM hits WHERE 1",
        "TRUNCATE hits",
        "DROP TABLE hits",
        "CREATE TEMPORARY TABLE mine (a Int8)",
        "OPTIMIZE TABLE hits",
        "SYSTEM STOP MERGES hits",
        "GRANT ALL ON *.* TO analyst",
    ],
)
def test_the_analyst_changes_nothing(ask, statement):
    assert code_of(ask(statement)) == DENIED
    assert ask("SELECT count() FROM hits").text == "1\n"


def test_the_analyst_cannot_stop_every_tables_merges_either(ask, listener):
    ask("SYSTEM STOP MERGES")  # succeeds, for the tables that the login has that right on
    assert code_of(post(listener.url, "OPTIMIZE TABLE footfall.hits FINAL")) is None


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("footfall_private.records", DENIED),
        ("merge('footfall_private', 'records')", NO_MATCH),
        ("mergeTreeIndex('footfall_private', 'records')", DENIED),
        ("file('users.d/footfall.xml', RawBLOB)", DENIED),
        ("url('http://127.0.0.1:{port}/ping', RawBLOB)", DENIED),
        ("remote('127.0.0.1:{port}', system.one)", DENIED),
    ],
)
def test_the_analyst_reads_no_secret_file_or_server(ask, listener, source, code):
    """The scalar function `file` is left out: a server confines it, and clickhouse-local does not."""
    assert code_of(ask(f"SELECT * FROM {source.format(port=listener.port)}")) == code


def test_the_analyst_sees_only_harmless_system_tables_and_one_database(ask, listener):
    tables = post(listener.url, "SHOW TABLES FROM system").text.split()
    assert {"processes", "parts", "mutations", "users"} < set(tables)
    readable = [table for table in tables if ask(f"SELECT * FROM system.{table} LIMIT 1").is_success]
    assert readable == HARMLESS_SYSTEM_TABLES.split()
    for column, table in (("name", "databases"), ("database", "tables"), ("database", "columns")):
        assert ask(f"SELECT DISTINCT {column} FROM system.{table}").text == "footfall\n"
    assert "footfall_private" not in ask("SELECT * FROM system.completions").text


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("max_execution_time", 10, None),
        ("max_memory_usage", 1 << 30, None),
        ("max_threads", 2, None),
        ("max_result_rows", 10, None),
        ("join_use_nulls", "true", None),
        ("session_timezone", "Asia/Shanghai", None),
        ("max_execution_time", 0, OUT_OF_RANGE),
        ("max_execution_time", 301, OUT_OF_RANGE),
        ("max_memory_usage", 0, OUT_OF_RANGE),
        ("max_memory_usage", 3 << 30, OUT_OF_RANGE),
        ("max_threads", 9, OUT_OF_RANGE),
        ("readonly", 0, READONLY),
        ("max_memory_usage_for_user", 0, READONLY),
        ("max_concurrent_queries_for_user", 0, READONLY),
        ("cancel_http_readonly_queries_on_client_close", 0, READONLY),
        ("format_schema", "users.xml", READONLY),
    ],
)
def test_the_analyst_changes_only_the_listed_settings_and_within_their_range(ask, setting, value, code):
    session = {"session_id": f"{setting}-{value}"}
    ask("SET profile = 'default'", **session).raise_for_status()  # which must lift no limit
    for answer in (
        ask(f"SELECT getSetting('{setting}')", **{setting: value}),
        ask(f"SELECT getSetting('{setting}') SETTINGS {setting} = {value!r}"),
        ask(f"SELECT getSetting('{setting}') SETTINGS {setting} = {value!r}", **session),
    ):
        assert code_of(answer) == code
        assert code or answer.text == f"{value}\n"


def test_the_analysts_time_runs_out(ask):
    assert ask("SELECT getSetting('max_execution_time')").text == "300\n"
    assert code_of(ask(ENDLESS, max_execution_time=0.3)) == TOO_SLOW


def test_four_commands_take_the_analysts_places_until_they_are_killed(listener, commands, ask):
    with ExitStack() as stack:
        for count in range(1, 5):
            command = stack.enter_context(subprocess.Popen([*FOOTFALL, "sql", ENDLESS], env=commands.env))
            stack.callback(command.send_signal, signal.SIGKILL)
            eventually(lambda count=count: running(listener, "analyst") == count)
        assert code_of(ask("SELECT 1")) == BUSY
    eventually(lambda: running(listener, "analyst") == 0)
    assert ask("SELECT 1").text == "1\n"


def test_a_read_only_query_that_footfall_abandons_is_cancelled(listener):
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(listener.url, content=ENDLESS, params={"readonly": 2}, timeout=1)
    eventually(lambda: running(listener, "footfall") == 0)


def test_footfall_has_sessions_and_its_own_databases_only(listener):
    post(listener.url, "SET max_threads = 3", session_id="a").raise_for_status()
    going_on = {"session_id": "a", "session_check": 1}
    assert post(listener.url, "SELECT getSetting('max_threads')", **going_on, close_session=1).text == "3\n"
    assert code_of(post(listener.url, "SELECT 1", **going_on)) == NO_SESSION
    assert post(listener.url, "SELECT getSetting('low_cardinality_max_dictionary_size')").text == "262144\n"
    assert code_of(post(listener.url, "CREATE DATABASE other")) == DENIED
