"""Installed from a wheel, away from the checkout, Footfall does the whole job."""

import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.serving import CHROME, Server, eventually

ROOT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


def test_the_wheel_serves_locates_stores_and_reports(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "node_modules", "build", "footfall*"))
    subprocess.run([UV, "build", "--quiet", "--out-dir", tmp_path, source], check=True)  # by way of the sdist
    [wheel] = tmp_path.glob("*.whl")
    shutil.rmtree(source)
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    install = [UV, "pip", "install", "--quiet", "--python", venv, "-c", ROOT / "requirements.lock", wheel]
    subprocess.run(install, check=True)

    with (
        Server(tmp_path, program=[venv / "bin" / "footfall"]) as server,
        httpx.Client(base_url=server.url) as http,
    ):
        for path in ("/tracker.js", "/articles.js", "/counter.js", "/login", "/static/dashboard/main.js"):
            assert http.get(path).status_code == 200, path
        site_id, token = server.add_site(), server.run("token", "create").strip()
        headers = {"user-agent": CHROME, "x-forwarded-for": "123.52.10.9"}
        assert http.post(
            "/hit", json={"site": site_id, "url": "https://example.com/"}, headers=headers
        ).is_success

        def report():
            query = {"by": "province", "metrics": "pageviews", "lang": "zh"}
            url = f"/api/v1/sites/{site_id}/report"
            answer = http.get(url, params=query, headers={"authorization": f"Bearer {token}"}).json()
            return answer["rows"] and answer

        answer = eventually(report)
        assert answer["rows"] == [{"province": "CN-HA", "pageviews": 1}]
        assert answer["labels"]["province"] == {"CN-HA": "河南"}
