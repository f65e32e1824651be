"""Footfall's main job and its backups, with ClickHouse's own HTTP handler as the external server."""

import signal

import httpx
import pytest

from tests.listener import Listener
from tests.serving import CHROME, Server, eventually

GUANGZHOU, ZHENGZHOU = "113.108.20.7", "202.102.224.68"
DAYS = "SELECT min(day), max(day) FROM hits"


def served_by(listener, folder):
    return Server(folder, clickhouse_url=listener.url, analyst_url=listener.analyst_url)


class Blog:
    """A site with public counters, as its visitors and its owner reach it. It can move to another server."""

    def __init__(self, server):
        self.server, self.id = server, server.add_site()
        self.owner = {"Authorization": f"Bearer {server.run('token', 'create', '--scope', 'manage').strip()}"}
        self.call("PATCH", "", json={"public_counters": True})
        self.call("PUT", "/counters", content="page,pageviews,visitors\nsite,1000,100\n/a,50\n")

    def call(self, method, path, **request):
        url = f"{self.server.url}/api/v1/sites/{self.id}{path}"
        return httpx.request(method, url, headers=self.owner, timeout=60, **request).raise_for_status()

    def view(self, path, address, **fields):
        hit = {"site": self.id, "url": f"https://example.com{path}", "visitor": address, **fields}
        headers = {"User-Agent": CHROME, "X-Forwarded-For": address}
        assert httpx.post(f"{self.server.url}/hit", json=hit, headers=headers).status_code == 204

    def counts(self):
        return httpx.get(f"{self.server.url}/counts", params={"site": self.id, "page": "/a"}).json()

    def await_counts(self, pageviews, visitors, page):
        site = {"pageviews": 1000 + pageviews, "visitors": 100 + visitors}
        eventually(lambda: self.counts() == {"site": site, "pages": [50 + page], "articles": []}, 60)

    def report(self, by, **question):
        first, last = self.server.run("sql", DAYS, "--format", "TSV").split()
        question |= {"from": first, "to": last, "by": by, "metrics": "pageviews,visitors"}
        rows = self.call("GET", "/report", params=question).json()["rows"]
        return {row[by]: (row["pageviews"], row["visitors"]) for row in rows}

    def paths(self):
        return self.server.run("sql", "SELECT path FROM hits ORDER BY path", "--format", "TSV").split()


def test_hits_become_reports_and_counters_and_outlive_the_server(tmp_path):
    with Listener(tmp_path / "clickhouse") as listener, served_by(listener, tmp_path) as server:
        blog = Blog(server)
        blog.view("/a", GUANGZHOU, id="1", referrer="https://www.baidu.com/")
        blog.view("/a", GUANGZHOU, id="1")
        blog.view("/b", GUANGZHOU)
        blog.view("/a", ZHENGZHOU)
        blog.await_counts(pageviews=3, visitors=2, page=2)
        assert blog.report("province") == {"CN-GD": (2, 1), "CN-HA": (1, 1)}
        assert blog.report("path", filter="source==Baidu") == {"/a": (1, 1), "/b": (1, 1)}
        assert f"ClickHouse {httpx.post(listener.url, content='SELECT version()').text}" in server.run(
            "doctor"
        )

        listener.stop(signal.SIGKILL)
        blog.view("/c", ZHENGZHOU)
        listener.start()
        blog.await_counts(pageviews=4, visitors=2, page=2)
        assert blog.paths() == ["/a", "/a", "/b", "/c"]

        server.run("site", "delete", blog.id, "--yes")
        assert blog.paths() == []


@pytest.mark.timeout(600)
def test_a_backup_moves_an_install_to_a_server_on_to_another_and_back(tmp_path):
    backup = str(tmp_path / "backup.zip")
    with Server(tmp_path / "embedded") as server:
        blog = Blog(server)
        blog.view("/a", GUANGZHOU, id="0")
        blog.await_counts(pageviews=1, visitors=1, page=1)
        server.run("backup", backup)

    def move_to(server, views):
        """Which then has that many views, and takes one more and a repeat."""
        server.run("restore", backup)
        with server:
            blog.server = server
            blog.await_counts(pageviews=views, visitors=1, page=views)
            blog.view("/a", GUANGZHOU, id=str(views - 1))
            blog.view("/a", GUANGZHOU, id=str(views))
            blog.await_counts(pageviews=views + 1, visitors=1, page=views + 1)
            assert blog.report("province") == {"CN-GD": (views + 1, 1)}
            assert blog.paths() == ["/a"] * (views + 1)
            server.run("backup", backup)

    for views in (1, 2):
        with Listener(tmp_path / f"clickhouse-{views}") as listener:
            move_to(served_by(listener, tmp_path / f"external-{views}"), views)
    move_to(Server(tmp_path / "embedded-again"), 3)
