import io
import json

import pyarrow.parquet
import pytest
from click.testing import CliRunner

from footfall.cli.sql import sql


@pytest.fixture
def run(embedded):
    def run(*arguments, input=None, external=False):
        environment = {"FOOTFALL_DATA_DIR": embedded.data_dir}
        for name in ("REDIS", "CLICKHOUSE", "ANALYST"):
            environment[f"FOOTFALL_{name}_URL"] = None
        if external:
            environment["FOOTFALL_CLICKHOUSE_URL"] = embedded.clickhouse_url
        return CliRunner().invoke(sql, arguments, input=input, env=environment, catch_exceptions=False)

    return run


def test_the_default_is_a_table(run):
    assert "│ 中文 100% {x} │" in run("SELECT '中文 100% {x}' AS text, count() FROM hits;").stdout


def test_any_format_can_be_asked_for(run):
    assert run("SELECT 1 AS a", "--format", "CSVWithNames").stdout == '"a"\n1\n'
    assert json.loads(run("-", "--format", "JSON", input="SELECT 1 AS a").stdout)["data"] == [{"a": 1}]
    assert run("SELECT 1, 2 FORMAT CSV").stdout == "1,2\n"
    parquet = run("SELECT * FROM numbers(500000)", "--format", "Parquet").stdout_bytes
    assert pyarrow.parquet.read_metadata(io.BytesIO(parquet)).num_rows == 500_000


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELEC 1", "Syntax error"),
        ("DROP TABLE hits", "read-only"),
        ("SELECT * FROM footfall_private.records", "Not enough privileges"),
        ("SELECT number, throwIf(number = 900000, 'late') FROM numbers(1000000)", "incomplete. late"),
    ],
)
def test_an_error_is_one_short_line(run, query, reason):
    result = run(query, "--format", "CSV")
    assert result.exit_code == 1
    assert reason in result.stderr
    assert result.stderr.count("\n") == 1
    assert len(result.stderr) < 400
    assert "exception" not in result.stdout


def test_the_url_stands_alone_on_standard_output(run, embedded):
    result = run("--url")
    assert result.stdout == embedded.analyst_url + "\n"
    assert "footfall serve" in result.stderr


@pytest.mark.parametrize("argument", ["SELECT * FROM footfall_private.migrations", "--url"])
def test_an_external_server_without_an_analyst_is_refused(run, argument):
    result = run(argument, external=True)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "CREATE USER analyst" in result.stderr
    assert "FOOTFALL_ANALYST_URL" in result.stderr


@pytest.mark.parametrize("arguments", [[], [" "], ["SELECT 1", "--url"], ["SELECT 1", "--format", "a b"]])
def test_wrong_usage_is_explained(run, arguments):
    assert run(*arguments).exit_code == 2
