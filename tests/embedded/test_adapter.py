import gzip
import io
import json
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import clickhouse_connect
import psutil
import pyarrow.parquet
import pytest
from clickhouse_connect.driver.exceptions import DatabaseError, StreamFailureError
from hypothesis import given
from hypothesis import strategies as st

from footfall.embedded.adapter.statement import split_insert
from footfall.store.client import INSERT_SETTINGS
from tests.embedded.processes import pid_in, wait_for

RUNNING = "SELECT count() FROM system.processes WHERE query LIKE '%AS endless%' AND query_id != queryID()"


@pytest.fixture
def table(owner):
    owner.command("CREATE TABLE t (n UInt64, s String) ENGINE = MergeTree ORDER BY n")
    yield "t"
    owner.command("DROP TABLE t SYNC")


def send(url, query, headers="", body=b""):
    """A request on a bare socket, which the test may leave unread or drop."""
    url = urlsplit(url)
    link = socket.create_connection((url.hostname, url.port))
    target = f"/?user={url.username}&password={url.password}&query={quote(query)}"
    link.sendall(f"POST {target} HTTP/1.1\r\n{headers}\r\n".encode() + body)
    return link


@pytest.mark.parametrize("compress", [True, False, "gzip", "lz4", "zstd"])
def test_rows_make_the_round_trip_under_each_compression(embedded, table, compress):
    rows = [(n, f"中 FORMAT 'x'\n{n}") for n in range(100_000)]
    with closing(clickhouse_connect.get_client(dsn=embedded.clickhouse_url, compress=compress)) as client:
        assert client.insert(table, rows).written_rows == len(rows)
        assert client.query("SELECT * FROM t ORDER BY n").result_rows == rows


def test_a_large_raw_insert_is_one_part(owner, table):
    body = b"".join(b'[%d,"%b"]\n' % (n, b"x" * 100) for n in range(200_000))
    owner.raw_insert(table, insert_block=body, fmt="JSONCompactEachRow", settings=INSERT_SETTINGS)
    assert owner.query("SELECT count(), uniqExact(_part) FROM t").first_row == (200_000, 1)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (1, 'FORMAT CSV')",
        "/* FORMAT x */ insert into t (n, s) format CSV\r\n1,FORMAT CSV",
        "INSERT INTO t SETTINGS log_comment = 'FORMAT x' FORMAT Values (1, 'FORMAT CSV')",
        "INSERT INTO t SELECT 1, format FROM (SELECT 'FORMAT CSV' AS format);",
    ],
)
def test_each_way_to_insert_works(embedded, owner, http, table, statement):
    assert http.post(embedded.clickhouse_url, content=statement).text == ""
    assert owner.query("SELECT * FROM t").result_rows == [(1, "FORMAT CSV")]


def test_rows_for_the_input_function_are_refused_and_not_dropped(owner, table):
    with pytest.raises(DatabaseError, match="does not support"):
        owner.command("INSERT INTO t SELECT 1, x FROM input('x String') FORMAT TSV", data="a\n")


@given(rows=st.binary(), comment=st.text(st.characters(codec="utf-8", exclude_characters="\n")))
def test_an_insert_is_cut_exactly_before_its_rows(rows, comment):
    statement = f"INSERT INTO t -- {comment}\n".encode()
    assert split_insert(statement + b"FORMAT RowBinary\n" + rows) == (statement, "RowBinary", rows)


def test_an_insert_that_is_cut_short_or_malformed_stores_nothing(embedded, owner, table):
    rows = b"1\tx\n" * 700_000
    length = f"Content-Length: {len(rows) + 4}\r\n"
    with send(embedded.clickhouse_url, "INSERT INTO t FORMAT TSV", length, rows) as link:
        link.shutdown(socket.SHUT_WR)
        assert link.recv(12) == b"HTTP/1.1 400"
    with pytest.raises(DatabaseError, match="Cannot parse"):
        owner.raw_insert(table, insert_block=b"1\tx\nrubbish\n" + rows, fmt="TSV")
    assert owner.command("SELECT count() FROM t") == 0


@given(text=st.text(st.characters(codec="utf-8")))
def test_any_text_survives_as_a_parameter_and_as_a_setting(owner, text):
    query = "SELECT {a:String}, {b:Array(String)}, getSetting('log_comment')"
    row = owner.query(query, {"a": text, "b": [text]}, settings={"log_comment": text}).first_row
    assert row == (text, [text], text)


def test_large_parameters_work_as_form_data_and_in_the_url(embedded, owner):
    ids = [f"中\r\n--{n}" for n in range(50_000)]
    assert owner.query("SELECT {ids:Array(String)}", {"ids": ids}).first_row == (ids,)
    assert owner.command("SELECT length({ids:Array(String)})", {"ids": ids[:10_000]}) == 10_000


def test_a_requests_settings_do_not_outlast_it(owner):
    ask = "SELECT getSetting('max_block_size')"
    usual = owner.command(ask)
    assert owner.command(ask, settings={"max_block_size": 7}) == 7
    owner.command("SET max_block_size = 8")
    assert owner.command(ask) == usual


@pytest.mark.parametrize("login", ["clickhouse_url", "analyst_url"])
@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("SELECT 1, 'a';; -- FORMAT CSV", "1\ta\n"),
        ("SELECT 1 AS a WHERE 0 format JSONCompactEachRowWithNames;", '["a"]\n'),
        ("SELECT format FROM (SELECT '; FORMAT CSV' AS format)", "; FORMAT CSV\n"),
        ("SELECT $$;'$$, 2 /* /* */ ; */ FORMAT CSV", '";\'",2\n'),
        ("SELECT 1, 2 SETTINGS format_csv_delimiter = ';' FORMAT CSV", "1;2\n"),
        ("SELECT 1, 2 FORMAT CSV SETTINGS format_csv_delimiter = ';'", "1;2\n"),
        ("SELECT count() FROM numbers(2) GROUP BY 1 = 1 WITH TOTALS", "2\n\n2\n"),
        ("EXISTS footfall.hits", "1\n"),
    ],
)
def test_queries_answer_as_on_a_server(embedded, owner, http, login, query, answer):
    assert http.post(getattr(embedded, login), content=query).text == answer


def test_results_of_many_blocks_are_one_document(embedded, owner, http):
    def ask(format):
        return http.post(embedded.analyst_url, content=f"SELECT * FROM numbers(300000) FORMAT {format}")

    assert len(ask("JSON").json()["data"]) == 300_000
    assert ask("CSVWithNames").text.count("number") == 1
    assert pyarrow.parquet.read_metadata(io.BytesIO(ask("Parquet").content)).num_rows == 300_000


def test_the_headers_describe_the_answer(embedded, http):
    query = gzip.compress(b"SELECT sum(number) FROM numbers(10) FORMAT JSON")
    headers = {"Content-Encoding": "gzip", "Accept-Encoding": "gzip"}
    got = http.post(embedded.clickhouse_url + "/?query_id=mine", content=query, headers=headers).headers
    assert (got["X-ClickHouse-Format"], got["X-ClickHouse-Query-Id"]) == ("JSON", "mine")
    assert (got["Content-Type"], got["Content-Encoding"]) == ("application/json; charset=UTF-8", "gzip")
    assert json.loads(got["X-ClickHouse-Summary"])["read_rows"] == "10"


@pytest.mark.parametrize(
    ("query", "status", "code"),
    [
        (b"SELEC 1", 400, 62),
        (b"SELECT 1; SELECT 2", 400, 62),
        (b"SELECT * FROM missing", 404, 60),
        (b"SELECT 1 FORMAT Missing", 404, 73),
        (b"SELECT throwIf(1, '\xff')", 500, 395),
    ],
)
def test_errors_carry_their_code(embedded, http, query, status, code):
    answer = http.post(embedded.clickhouse_url, content=query)
    assert (answer.status_code, answer.headers["X-ClickHouse-Exception-Code"]) == (status, str(code))


def test_an_error_late_in_a_result_is_not_taken_for_its_end(owner):
    with pytest.raises(StreamFailureError, match="too late"):
        _ = owner.query(
            "SELECT number, throwIf(number = 2000000, 'too late') FROM numbers(3000000)"
        ).result_rows


def test_credentials_come_three_ways_and_must_be_right(embedded, http):
    url, analyst = urlsplit(embedded.clickhouse_url), urlsplit(embedded.analyst_url)
    bare = f"http://127.0.0.1:{url.port}/"

    def statuses(user, password):
        ways = [
            {"auth": (user, password)},
            {"headers": {"X-ClickHouse-User": user, "X-ClickHouse-Key": password}},
            {"params": {"user": user, "password": password}},
        ]
        return {http.post(bare, content="SELECT 1", **way).status_code for way in ways}

    assert statuses(url.username, url.password) == {200}
    for wrong in [(url.username, analyst.password), (url.username, ""), ("default", ""), ("", "")]:
        assert statuses(*wrong) == {403}
    assert http.get(bare + "ping").text == "Ok.\n"


def test_curl_works_with_the_analysts_url(embedded, owner):
    command = ["curl", "-sS", "--noproxy", "*", "--compressed", "--data-binary", "@-", embedded.analyst_url]
    assert subprocess.check_output(command, input=b"SELECT currentDatabase()") == b"footfall\n"


@pytest.mark.parametrize("login", ["clickhouse_url", "analyst_url"])
@pytest.mark.parametrize("selected", ["sum(number)", "number"])
def test_an_endless_query_blocks_no_insert_and_ends_with_its_client(embedded, owner, table, login, selected):
    with send(getattr(embedded, login), f"SELECT {selected} AS endless FROM system.numbers"):
        wait_for(lambda: owner.command(RUNNING))
        assert owner.insert(table, [[1, ""]]).written_rows == 1
    wait_for(lambda: not owner.command(RUNNING))


@pytest.mark.parametrize("login", ["clickhouse_url", "analyst_url"])
def test_a_large_result_streams_in_bounded_memory(embedded, owner, login):
    engine = psutil.Process(pid_in(Path(embedded.data_dir, "clickhouse.pid")))
    limit = engine.memory_info().rss + (200 << 20)
    with send(getattr(embedded, login), "SELECT repeat(hex(number), 20) FROM system.numbers") as link:
        with link.makefile("rb") as answer:
            for _ in range(500):
                assert len(answer.read(1 << 20)) == 1 << 20
        assert engine.memory_info().rss < limit


def test_parts_are_merged_and_expire_in_the_background(owner):
    for days in [40] + [0] * 12:
        row = json.dumps(["merged", int(time.time()) - days * 86400])
        plain = {"async_insert": 0, "insert_deduplication_token": str(time.time_ns())}
        owner.raw_insert("footfall.hits", ["site", "time"], row, plain, "JSONCompactEachRow")
    settled = "SELECT count() = 12 AND uniqExact(_part) < 12 FROM footfall.hits WHERE site = 'merged'"
    wait_for(lambda: owner.command(settled))


def test_merges_keep_large_dictionaries(owner):
    engine = "MergeTree ORDER BY () SETTINGS min_bytes_for_wide_part = 0"
    owner.command(f"CREATE TABLE paths (path LowCardinality(String)) ENGINE = {engine}")
    for _ in range(2):
        owner.command("INSERT INTO paths SELECT hex(MD5(toString(number % 20000))) FROM numbers(200000)")
    owner.command("OPTIMIZE TABLE paths FINAL")
    size = "SELECT sum(data_uncompressed_bytes) FROM system.parts WHERE table = 'paths' AND active"
    assert owner.command(size) < 400_000 * 8  # each path's 32 characters are stored once
