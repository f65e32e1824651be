"""The analyst's limits, tried against files and a server that these tests set up."""

import select
import socket
from contextlib import closing

import clickhouse_connect
import pytest

from footfall.budget import budget
from footfall.embedded.adapter.analyst import SECONDS

SECRET = "open-sesame"
DENIED, READONLY, FIXED, SYNTAX, NO_TABLE, NO_MATCH = "497", "164", "452", "62", "60", "636"


@pytest.fixture(scope="module")
def ask(embedded, owner, http):
    owner.insert("footfall_private.records", [["token", SECRET, SECRET, 1]])
    owner.command("INSERT INTO footfall.hits (site, time, path) VALUES ('a', now(), '/中文')")
    owner.command("CREATE VIEW footfall.paths AS SELECT path FROM footfall.hits")
    return lambda query, **params: http.post(embedded.analyst_url, content=query, params=params)


def code_of(answer):
    assert SECRET not in answer.text
    return answer.headers.get("X-ClickHouse-Exception-Code")


def test_clickhouse_connect_reads_tables_views_and_the_schema(embedded, ask):
    with closing(clickhouse_connect.get_client(dsn=embedded.analyst_url)) as client:
        assert client.query_df("SELECT path FROM paths").path.tolist() == ["/中文"]
        assert client.query("SELECT path FROM hits LIMIT 0").column_names == ("path",)
        assert client.query("SELECT site FROM hits", settings={"join_use_nulls": 1}).first_row == ("a",)
        assert ("hits",) in client.query("SHOW TABLES").result_rows
        assert client.command("SELECT comment FROM system.columns WHERE table = 'hits' AND name = 'path'")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO hits (site, time) VALUES ('b', now())",
        "INSERT INTO hits (site) FORMAT CSV\nb",
        "ALTER TABLE hits DELETE WHERE 1",
        "DELETE FROM hits WHERE 1",
        "TRUNCATE hits",
        "DROP TABLE hits",
        "CREATE TEMPORARY TABLE mine (a Int8)",
        "OPTIMIZE TABLE hits",
        "SYSTEM STOP MERGES",
        "KILL QUERY WHERE 1",
        "GRANT ALL ON *.* TO analyst",
        "EXECUTE AS default SELECT 1",
        "SET readonly = 0",
    ],
)
def test_nothing_can_be_changed(ask, statement):
    assert code_of(ask(statement)) == READONLY
    assert ask("SELECT count() FROM hits").text == "1\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_execution_time", 0),
        ("max_execution_time", SECONDS + 1),
        ("max_memory_usage", 0),
        ("max_memory_usage_for_user", 0),
        ("max_untracked_memory", 1 << 40),
        ("max_threads", 10_000),
        ("allow_introspection_functions", 1),
    ],
)
def test_limits_cannot_be_lifted(ask, name, value):
    assert code_of(ask("SELECT 1", **{name: value})) == FIXED
    assert code_of(ask("SELECT 1", profile="default", **{name: value})) == FIXED
    assert code_of(ask(f"SELECT 1 FORMAT CSV SETTINGS {name} = {value}")) == FIXED
    assert ask(f"SELECT * FROM (SELECT getSetting('{name}') SETTINGS {name} = {value})").text != f"{value}\n"


def test_the_login_stays_read_only_whatever_is_asked(ask):
    assert {ask("SELECT getSetting('readonly')", readonly=level).text for level in (0, 1)} == {"2\n"}
    assert code_of(ask("SELECT 1 SETTINGS readonly = 0")) in (READONLY, FIXED)


def test_time_and_memory_limits_stop_a_query(embedded, ask):
    limits = ask("SELECT getSetting('max_execution_time'), getSetting('max_memory_usage')").text
    assert limits.split() == [str(SECONDS), str(budget(embedded).query)]
    assert code_of(ask("SELECT sum(number) FROM system.numbers", max_execution_time=0.1)) == "159"
    assert code_of(ask("SELECT groupArray(number) FROM system.numbers", max_memory_usage=10**7)) == "241"


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("SELECT file('{old}')", DENIED),
        ("SELECT * FROM file('{old}', LineAsString)", DENIED),
        ("SELECT * FROM url('file://{old}', LineAsString)", DENIED),
        ("DESCRIBE file('{old}', CSVWithNames)", DENIED),
        ("SELECT * FROM filesystem('{folder}')", DENIED),
        ("SELECT * FROM default.`{old}`", NO_TABLE),
        ("SELECT * FROM executable('cat {old}', LineAsString, 'line String')", DENIED),
        ("SELECT 1 PARALLEL WITH SELECT throwIf(1, file('{old}'))", SYNTAX),
        ("SELECT 1; SELECT file('{old}')", SYNTAX),
        ("SELECT 1 FORMAT Template SETTINGS format_template_resultset = '{old}'", FIXED),
        ("SELECT 1 AS a FORMAT Protobuf SETTINGS format_schema = '{old}:a'", FIXED),
        ("SELECT 1 AS a FORMAT Protobuf SETTINGS output_format_schema = '{new}'", FIXED),
        ("SELECT 1 SETTINGS input_format_record_errors_file_path = '{new}'", FIXED),
        ("SELECT 1 INTO OUTFILE '{new}'", READONLY),
        ("SELECT 1 INTO OUTFILE '{new}' -- FORMAT CSV", READONLY),
        ("INSERT INTO FUNCTION file('{new}', CSV) SELECT 1", READONLY),
        ("BACKUP TABLE hits TO File('{new}')", READONLY),
    ],
)
def test_files_cannot_be_read_or_written(ask, tmp_path, query, code):
    old = tmp_path / "old.csv"
    old.write_text(SECRET)
    assert code_of(ask(query.format(old=old, new=tmp_path / "new", folder=tmp_path))) == code
    assert list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("SELECT * FROM url('http://{mock}/', CSV)", DENIED),
        ("DESCRIBE url('http://{mock}/', CSV)", DENIED),
        ("SELECT * FROM s3('http://{mock}/bucket/key', NOSIGN)", DENIED),
        ("SELECT * FROM remote('{mock}', footfall_private, records)", DENIED),
        ("SELECT * FROM mysql('{mock}', 'a', 'b', 'c', 'd')", DENIED),
        ("SELECT * FROM postgresql('{mock}', 'a', 'b', 'c', 'd')", DENIED),
        ("SELECT * FROM redis('{mock}', 'k', 'k String')", DENIED),
        (
            "SELECT 1 AS a FORMAT AvroConfluent SETTINGS format_avro_schema_registry_url = 'http://{mock}'",
            FIXED,
        ),
        ("CREATE TABLE far (a Int8) ENGINE = URL('http://{mock}/', CSV)", READONLY),
        (
            "CREATE DICTIONARY far (a UInt64) PRIMARY KEY a LAYOUT(DIRECT()) "
            "SOURCE(HTTP(url 'http://{mock}/' format 'CSV'))",
            READONLY,
        ),
    ],
)
def test_the_network_cannot_be_reached(ask, query, code):
    with socket.create_server(("127.0.0.1", 0)) as mock:
        assert code_of(ask(query.format(mock="{}:{}".format(*mock.getsockname())))) == code
        assert not select.select([mock], [], [], 0)[0]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("SELECT * FROM footfall_private.records", DENIED),
        ("SELECT count() FROM view(SELECT * FROM footfall_private.records)", DENIED),
        ("SELECT 'a' IN footfall_private.migrations", DENIED),
        ("SHOW CREATE footfall_private.records", DENIED),
        ("EXPLAIN ESTIMATE SELECT * FROM footfall_private.records", DENIED),
        ("SELECT * FROM mergeTreeIndex(footfall_private, records)", DENIED),
        ("SELECT * FROM loop(footfall_private.records) LIMIT 1", DENIED),
        ("SELECT * FROM merge('footfall_private', '.*')", NO_MATCH),
        ("SELECT * FROM merge('system', '^processes$')", NO_MATCH),
    ],
)
def test_the_private_database_cannot_be_read(ask, query, code):
    assert code_of(ask(query)) == code


def test_the_private_database_cannot_be_the_default(ask):
    assert code_of(ask("SELECT * FROM records", database="footfall_private")) == DENIED


def test_no_system_table_tells_of_the_private_database_or_of_others_queries(embedded, owner, http, ask):
    endless = f"SELECT number FROM system.numbers WHERE '{SECRET}' != ''"
    assert SECRET in http.post(embedded.clickhouse_url, content=f"SELECT throwIf(1, '{SECRET}')").text
    with http.stream("POST", embedded.clickhouse_url, content=endless):
        assert SECRET in owner.raw_query("SELECT query FROM system.processes").decode()
        tables = owner.query("SELECT name FROM system.tables WHERE database = 'system'").result_rows
        for (table,) in tables:
            answer = ask(f"SELECT * FROM system.{table} LIMIT 3000")
            assert SECRET not in answer.text, table
            assert "footfall_private" not in answer.text, table
        assert ask("SHOW PROCESSLIST").text == ""
