"""Fixtures that every test folder shares: real Redis, the real ClickHouse engine and a real browser."""

import shutil

import pytest
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from footfall.settings import Settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    """Settings with the URLs of running servers: the FOOTFALL_* ones where set, else embedded ones."""
    from msgspec.structs import replace

    from footfall.embedded import services

    wanted = replace(Settings.from_environment(), data_dir=str(tmp_path_factory.mktemp("data")))
    with services(wanted) as running:
        yield running


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        yield browser
        browser.close()
