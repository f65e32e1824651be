"""The compose file. tests/external/ runs the ClickHouse configuration beside it."""

import re
from pathlib import Path

from footfall.operate import servers

DOCKER = Path(__file__).parents[2] / "docker"


def test_the_compose_file_has_no_default_password_and_publishes_only_footfall_on_loopback():
    compose = (DOCKER / "compose.yaml").read_text()
    assert set(re.findall(r"\$\{?\w*PASSWORD(..)", compose)) == {":?"}
    assert re.findall(r"ports:\n((?: +- .*\n)+)", compose) == ["      - 127.0.0.1:8000:8000\n"]
    servers.require("ClickHouse", re.search("clickhouse-server:(.*)", compose)[1], servers.OLDEST_CLICKHOUSE)
