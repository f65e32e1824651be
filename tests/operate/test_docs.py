import re
from pathlib import Path

import httpx

from footfall.operate import doctor, servers

DOCS = Path(__file__).parents[2] / "docs"


def test_every_metric_and_every_topic_of_the_doctor_is_documented(settings, server):
    metrics = set(re.findall(r"^footfall_\w+", httpx.get(f"{server.url}/metrics").text, re.MULTILINE))
    assert metrics
    assert metrics | set(doctor.CHECKS) <= set(re.findall(r"`([\w-]+)", (DOCS / "operations.md").read_text()))


def test_the_oldest_versions_are_the_documented_ones():
    page = (DOCS / "deployment.md").read_text()
    for server, (major, minor) in (
        ("Redis", servers.OLDEST_REDIS),
        ("ClickHouse", servers.OLDEST_CLICKHOUSE),
    ):
        assert f"| {server} | {major}.{minor} |" in page
