"""`accuracy=fast`: estimates from a sample of visitors, where there are enough of them."""

from datetime import timedelta

import pytest

from footfall.reports import plan
from footfall.reports.periods import clock
from footfall.store.history import HISTORY, visits_of

VISITORS = 1_000_000
FILTERED = "filter=device==phone&filter=path=^/"


@pytest.fixture
def day(site):
    """Older than the hits, of which these tests store none."""
    return clock(site).date() - timedelta(100)


@pytest.fixture
def store(install, site, at):
    """Visits of 1 to 7 pages, through the query of the loader's view. One in 1,000 is on a tablet."""

    def store(visitors):
        client, columns = (
            install.clickhouse,
            "site, time, utc_offset, type, path, visitor, visit, action, step, device",
        )
        client.command("CREATE OR REPLACE TABLE footfall_private.made_up AS footfall.hits ENGINE = Memory")
        try:
            client.command(f"""
                INSERT INTO footfall_private.made_up ({columns})
                SELECT '{site.id}', {at("10:00")}, 28800, 'pageview', concat('/', step), cityHash64(number),
                    {at("10:00") + 28800 << 32} + number, step, step, if(number % 1000 = 0, 'tablet', 'phone')
                FROM numbers({visitors}) ARRAY JOIN range(1, if(number % 10 = 0, 8, 2)) AS step""")
            visits = visits_of("footfall_private.made_up", "1")
            names = ", ".join(name for name, *_ in client.query(f"DESCRIBE ({visits})").result_rows)
            client.command(f"INSERT INTO {HISTORY} ({names}) {visits}")
        finally:
            client.command("DROP TABLE footfall_private.made_up")

    return store


def test_a_large_site_gets_totals_within_2_percent_and_only_where_it_asks_and_many_visits_match(store, ask):
    store(VISITORS)
    exact, estimate = ask(FILTERED), ask(f"{FILTERED}&accuracy=fast")
    assert ("sampled" in exact, exact["totals"]["visits"], estimate["sampled"]) == (False, 999_000, 4)
    assert (estimate["totals"].pop("ips"), exact["totals"].pop("ips")) == (None, 0)
    assert estimate["totals"] == pytest.approx(exact["totals"], rel=0.02)
    assert estimate["totals"]["visits"] != exact["totals"]["visits"]
    for query in ("filter=device==tablet&by=path", f"{FILTERED}&format=csv", f"{FILTERED}&metrics=ips", ""):
        assert "sampled" not in ask(f"{query}&accuracy=fast")


def test_a_sample_takes_whole_visits_and_each_period_has_its_own(store, ask, monkeypatch):
    store(40_000)
    for limit in ("LARGE_VISITS", "FOR_TOTALS"):
        monkeypatch.setattr(plan, limit, 1000)
    answer = ask(f"{FILTERED}&accuracy=fast&by=path&metrics=pageviews&compare=previous")
    assert (answer["sampled"], "sampled" in answer["previous"]) == (16, False)
    (later_pages,) = {row["pageviews"] for row in answer["rows"][1:]}
    assert (later_pages % 16, later_pages) == (0, pytest.approx(3960, rel=0.2))
