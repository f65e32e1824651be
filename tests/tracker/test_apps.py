"""The snippet inside apps built with real routers, in each browser."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from footfall.sites import Site
from footfall.snippet import snippet
from tests.tracker.recorder import SITE, settle, until

APPS = Path(__file__).parent / "apps"
ROOT = APPS.parents[2]


def run(*command, **options):
    done = subprocess.run(
        [ROOT / "node_modules/.bin" / command[0], *command[1:]], capture_output=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture(scope="module")
def bundles():
    return {name: run("esbuild", APPS / f"{name}.js", "--bundle", "--minify") for name in ("vue", "react")}


@pytest.fixture(scope="module")
def astro():
    """Its built files by path. It builds inside the project, where Node finds the packages."""
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        shutil.copytree(APPS / "astro", folder, dirs_exist_ok=True)
        run("astro", "build", "--base", "/v1", cwd=folder, env=os.environ | {"ASTRO_TELEMETRY_DISABLED": "1"})
        built = Path(folder, "dist")
        return {f"/v1/{file.relative_to(built)}": file.read_text() for file in built.rglob("*.*")}


def tag(web):
    return snippet(Site(id=SITE, name="App", hosts=("localhost",)), web.collector)


def serve_app(web, bundle, hash_mode=False):
    web.scripts["/app.js"] = f"window.hashMode = {int(hash_mode)}; {bundle}"
    # The app runs before the tracker does, as it would on a slow connection to the collector.
    web.serve("*", f"<div id=app></div>{tag(web).replace('async', 'defer')}<script src=/app.js></script>")


def read_an_article_and_return(reader, web, base):
    reader.goto(f"{web.site}{base}/home")
    until(web.paths)
    reader.evaluate("window.samePage = true")
    reader.click("a")
    until(lambda: len(web.paths()) > 1)
    reader.go_back()
    until(lambda: len(web.paths()) > 2)
    settle(reader, web)
    assert reader.evaluate("window.samePage")
    assert [
        (hit.url.removeprefix(web.site + base), hit.title, hit.article) for hit in web.of("pageview")
    ] == [
        ("/home", "Home", None),
        ("/news/7", "Article 7", "7"),
        ("/home", "Home", None),
    ]


@pytest.mark.parametrize("base", ["/v1", "/v1/#"], ids=["history", "hash"])
def test_vue_router(reader, web, bundles, base):
    serve_app(web, bundles["vue"], hash_mode="#" in base)
    read_an_article_and_return(reader, web, base)
    assert [hit.name for hit in web.of("event")] == ["mounted"] * 2


def test_react_router(reader, web, bundles):
    serve_app(web, bundles["react"])
    read_an_article_and_return(reader, web, "/v1")


def test_astro(reader, web, astro):
    for path, text in astro.items():
        if path.endswith(".js"):
            web.scripts[path] = text
        else:
            web.serve(path.removesuffix("/index.html"), text.replace('<meta name="snippet">', tag(web)))
    read_an_article_and_return(reader, web, "/v1")


@pytest.mark.parametrize("typed", ["#footfall-off", "#/home#footfall-off"])
@pytest.mark.parametrize("is_open", [False, True])
def test_the_owners_switch_works_under_a_hash_router_and_says_so(reader, web, bundles, typed, is_open):
    serve_app(web, f"window.said = []; alert = text => said.push(text); {bundles['vue']}", hash_mode=True)
    if is_open:
        reader.goto(f"{web.site}/v1/#/home")
        until(web.paths)
    reader.goto(f"{web.site}/v1/{typed}")
    reader.click("a")
    reader.evaluate("dispatchEvent(new Event('online'))")
    reader.wait_for_timeout(300)
    assert reader.evaluate("said") == ["Footfall: off (不统计)"]
    assert web.paths() == ["/v1/#/home"] * is_open
