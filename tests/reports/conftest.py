from datetime import datetime, time, timedelta
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

import pytest

from footfall.reports import report
from footfall.reports.periods import clock


@pytest.fixture
def day(site):
    """A recent day that is over."""
    return clock(site).date() - timedelta(3)


@pytest.fixture
def at(site, day):
    """The Unix time of a clock time on that day, or some days after it."""

    def at(text, days=0):
        when = datetime.combine(day + timedelta(days), time.fromisoformat(text), ZoneInfo(site.timezone))
        return int(when.timestamp())

    return at


@pytest.fixture
def ask(install, site, day):
    """Asks about that day, with a query string and any more pairs."""

    def ask(query="", *pairs, answer=report, site=site, **options):
        return answer(
            install, site, [("from", str(day)), ("to", str(day)), *parse_qsl(query), *pairs], **options
        )

    return ask
