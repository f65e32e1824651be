"""Driving Chromium turns off prerendering and the back/forward cache, so these pages drive themselves."""

import shutil
import subprocess
from contextlib import contextmanager

import psutil

from tests.tracker.recorder import until


@contextmanager
def undriven(url, profile):
    command = [
        shutil.which("chromium"),
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--remote-debugging-port=0",  # keeps a headless browser open
        f"--user-data-dir={profile}",
        url,
    ]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
        try:
            yield
        finally:
            browser.terminate()


def after_the_view(script):
    return f"<script>onload = () => setTimeout(() => {{ {script} }}, 700)</script>"


def test_a_page_enters_the_back_forward_cache_and_is_counted_when_it_returns(web, tmp_path):
    restored = "<script>onpageshow = e => e.persisted && footfall('event', {name: 'restored'})</script>"
    web.serve("/a", web.tag() + restored + after_the_view("location = '/b'"))
    web.serve("/b", web.tag() + after_the_view("history.back()"))
    with undriven(f"{web.site}/a", tmp_path):
        until(lambda: web.of("event") and len(web.paths()) > 2, 60)
    assert web.paths() == ["/a", "/b", "/a"]
    assert [hit.reload for hit in web.of("pageview")] == [False, False, True]
    assert web.of("leave")[0].url == f"{web.site}/a"


def test_a_prerendered_page_is_counted_only_when_it_is_opened(web, tmp_path):
    rules = '<script type=speculationrules>{"prerender": [{"urls": ["/opened", "/unopened"]}]}</script>'
    wait = """<script>setInterval(() => {
        if (localStorage["/opened"] && localStorage["/unopened"]) setTimeout(() => location = "/opened", 400);
    }, 500)</script>"""
    web.serve("/a", web.tag() + rules + wait)
    ready = "localStorage[location.pathname] = 1; footfall('event', {name: document.prerendering})"
    web.serve("*", web.tag(f'onload="{ready}"'))
    with undriven(f"{web.site}/a", tmp_path):
        until(lambda: web.of("event"), 60)
    assert [(hit.url, hit.name) for hit in web.of("event")] == [(f"{web.site}/opened", "true")]
    assert web.paths() == ["/a", "/opened"]
    assert not web.of("pageview")[1].reload
