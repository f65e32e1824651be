"""`footfall import`, as an operator runs it."""

import gzip
import os
import re
import shutil
import socket
import subprocess
import time

import httpx
import pytest

from footfall.load.past import BATCH_HITS
from tests.serving import CHROME, FOOTFALL, eventually, free_port

EARLIER = int(time.time()) // 86400 * 86400 - 3 * 86400  # 08:00 in the site's zone
IMPORTED, AGAIN = "imported as page views", "skipped: imported before"


def line(path, seconds=0, ip="114.114.114.114", user_agent=CHROME):
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(EARLIER + seconds))
    return f'{ip} - - [{stamp}] "GET {path} HTTP/1.1" 200 512 "-" "{user_agent}"\n'.encode()


@pytest.fixture
def start(install, site, tmp_path):
    def start(*arguments):
        return subprocess.Popen(
            [*FOOTFALL, "import", "--site", site.id, *arguments],
            env=os.environ | install.settings.environment(),
            cwd=tmp_path,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )

    return start


@pytest.fixture
def run(start):
    """The table that the command prints, or its error where one is expected."""

    def run(*arguments, stdin=b"", fails=False):
        process = start(*arguments)
        out, errors = (text.decode() for text in process.communicate(stdin))
        assert bool(process.returncode) == fails, errors
        assert "Traceback" not in errors
        table = {text: int(n.replace(",", "")) for n, text in re.findall(r"([\d,]+)  (.+)", out)}
        return errors if fails else table

    return run


def test_rotations_in_any_order_form_visits_by_the_logs_own_times(run, select, tmp_path):
    (tmp_path / "access.log").write_bytes(line("/d", 400) + line("/c", 300) + line("/e", 9000))
    (tmp_path / "access.log.1.gz").write_bytes(gzip.compress(line("/a") + line("/b", 100)))
    assert run("access.log", "access.log.1.gz") == {IMPORTED: 5, "lines in all": 5}
    assert select("path, step, visit_seconds, province", rest="ORDER BY time") == [
        ("/a", 1, 0, "CN-JS"),
        ("/b", 2, 100, "CN-JS"),
        ("/c", 3, 300, "CN-JS"),
        ("/d", 4, 400, "CN-JS"),
        ("/e", 1, 0, "CN-JS"),
    ]


def test_a_log_that_has_grown_and_been_rotated_doubles_nothing_and_adds_no_refusals(run, select, tmp_path):
    first = line("/a") * 2 + line("/a", user_agent="Baiduspider")
    assert run("-", stdin=first) == {IMPORTED: 2, "skipped: robot": 1, "lines in all": 3}
    (tmp_path / "grown.gz").write_bytes(gzip.compress(first + line("/a") + line("/b", 60)))
    (tmp_path / "copy.log").write_bytes(first.replace(b"\n", b"\r\n"))
    assert run("grown.gz") == {IMPORTED: 2, AGAIN: 2, "skipped: robot": 1, "lines in all": 5}
    assert run("copy.log", "grown.gz")[IMPORTED] == 0
    assert select("count(), uniqExact(visit)") == [(4, 1)]
    assert select("count()", "refusals") == [(0,)]


def test_an_import_that_is_killed_and_repeated_gives_the_same_visits(start, run, select):
    count = BATCH_HITS + 2000
    log = b"".join(line(f"/{n % 10}", n, ip=f"114.114.{n // 90 % 250}.{n % 30}") for n in range(count))
    with start("-") as killed:
        killed.stdin.write(log)
        killed.stdin.flush()
        eventually(lambda: select("count()") != [(0,)], 120)
        killed.kill()
    table = run("-", stdin=log)
    assert 0 < table[IMPORTED] == count - table[AGAIN]
    assert select("count(), countIf(step = 1), max(step)") == [(count, count // 3, 3)]


def test_days_older_than_the_retention_fill_the_summaries_once(run, select):
    log = b"".join(line("/old", -86400 * days) for days in range(440, 400, -1))
    assert [run("-", stdin=log)[IMPORTED] for _ in range(2)] == [40, 0]
    assert select("sum(pageviews), uniqExact(day)", "summaries", "AND dimension = ''") == [(40, 40)]


def test_a_damaged_gzip_file_is_imported_up_to_the_damage_and_its_whole_copy_adds_the_rest(run, select):
    whole = gzip.compress(b"".join(line(f"/{n}", n) for n in range(2000)))
    assert "Standard input is damaged" in run("-", stdin=whole[: len(whole) // 2], fails=True)
    assert 0 < run("-", stdin=whole)[AGAIN] < 2000
    assert select("count()") == [(2000,)]


def test_mistakes_are_named_and_nothing_is_imported(run, select, tmp_path):
    (tmp_path / "access.log").write_bytes(line("/"))
    (tmp_path / "error.log").write_text("2024/01/02 15:04:05 [error] 7#7: *1 open() failed\n")
    assert "error.log is not an access log" in run("access.log", "error.log", fails=True)
    assert "not one of the site's hosts" in run("access.log", "--host", "example.org", fails=True)
    assert "no site 'none'" in run("access.log", "--site", "none", fails=True)
    assert select("count()") == [(0,)]


NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    log_format main '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
                    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for"';
    access_log access.log main;
    server { listen 127.0.0.1:PORT; location / { return 200 ok; } location /gone { return 404; } }
}
"""


def test_a_real_nginxs_log(run, select, tmp_path):
    port = free_port()
    (tmp_path / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    command = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    headers = {"User-Agent": CHROME, "X-Forwarded-For": "114.114.114.114"}
    with subprocess.Popen(command) as nginx:
        try:
            eventually((tmp_path / "nginx.pid").exists)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers) as browser:
                browser.get("/", headers={"Referer": 'https://www.baidu.com/s?wd="统计"'.encode()})
                browser.get("/about", auth=("ann [lee]", "secret"))
                browser.get("/site.css")
                browser.get("/gone")
                browser.post("/comment")
                browser.get("/", headers={"User-Agent": "curl/8.5.0"})
            unescaped = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            for request in (f"GET /中文 HTTP/1.0\r\n{unescaped}\r\n".encode(), b"\x16\x03\x01\r\n"):
                with socket.create_connection(("127.0.0.1", port)) as connection:
                    connection.sendall(request)
                    connection.recv(1000)
            eventually(lambda: (tmp_path / "access.log").read_bytes().count(b"\n") == 8)
        finally:
            nginx.terminate()
    assert run("access.log") == {
        IMPORTED: 3,
        "skipped: asset or download": 1,
        "skipped: robot": 1,
        "skipped: not a GET request": 2,
        "skipped: redirect or error": 1,
        "lines in all": 8,
    }
    assert select("path, keyword, province, browser", rest="ORDER BY step") == [
        (path, '"统计"', "CN-JS", "Chrome") for path in ("/", "/about", "/中文")
    ]
