"""Fixtures that every test folder shares: real Redis, the real ClickHouse engine and a real browser."""

import os
import shutil
import signal
import time
from contextlib import closing

import msgspec
import pytest
from hypothesis import settings as hypothesis_settings
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from footfall.app import prepare
from footfall.collect import backends
from footfall.collect.gate import Gate
from footfall.collect.location import Locator
from footfall.embedded import services
from footfall.install import Install
from footfall.load.loader import Loader
from footfall.settings import Settings
from footfall.sites import Site
from tests.serving import CHROME, Server

# A shell starts a background job with SIGINT ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    """Settings with the URLs of running servers: the FOOTFALL_* ones where set, else embedded ones."""
    wanted = replace(Settings.from_environment(), data_dir=str(tmp_path_factory.mktemp("data")))
    with services(wanted) as running, pytest.MonkeyPatch.context() as patch:
        # Where Redis had to be installed, later installs find this one instead of fetching their own.
        patch.setenv("PATH", f"{wanted.data_dir}/redis-program/bin", prepend=os.pathsep)
        yield running


@pytest.fixture(scope="session")
def install(settings):
    with closing(Install(settings)) as install:
        prepare(install)
        yield install


@pytest.fixture
def site(install):
    return install.save_site(Site(name="Example", hosts=("example.com",)))


@pytest.fixture(scope="session")
def admit():
    """Turns dicts of the fields that a back end may send into hits."""
    locator = Locator()
    defaults = {"url": "https://example.com/", "ip": "203.0.113.7", "user_agent": CHROME}

    def admit(site, *fields):
        gate = Gate(site, locator, lambda _: b"key")
        beacons = [msgspec.convert(defaults | each, backends.ServerBeacon, strict=False) for each in fields]
        return [backends.admit(gate, beacon, int(time.time())) for beacon in beacons]

    return admit


@pytest.fixture(scope="session")
def feed(install, admit):
    """Passes hits through the gate, the buffer and the loader, as one batch."""
    loader = Loader(install)

    def feed(site, *fields):
        assert loader.batches.append(admit(site, *fields), {}, int(time.time()), 1 << 30)
        loader.drain()

    return feed


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        yield browser
        browser.close()
