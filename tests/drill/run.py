"""One drill, from a fresh install to the audit."""

import time
from collections import Counter
from random import Random

import httpx

from footfall.buffer.status import status
from footfall.reports import report
from footfall.sites import Site
from tests.drill.faults import Faults
from tests.drill.senders import HITS_A_VISITOR, PAGES, Senders
from tests.drill.stage import MEMORY_MB, Stage
from tests.memory import Peak
from tests.serving import eventually


def drill(folder, external, faults, seed, away_seconds, own_disk=False, say=print):
    """Every kind of fault comes once before any comes again. Two loaders run throughout.

    With no number of faults, each kind comes once.
    """
    random = Random(seed)
    with Stage(folder, external) as stage, Peak(stage.server, seconds=1) as peak:
        server, install = stage.server, stage.install
        site = install.save_site(Site(name="Drill", hosts=("example.com",), public_counters=True))
        trouble = Faults(stage, random, own_disk)
        kinds = trouble.kinds()
        faults = faults or len(kinds)
        plan = [
            name for _ in range(faults // len(kinds) + 1) for name in random.sample(list(kinds), len(kinds))
        ]

        with Senders(server.url, site.id) as senders:
            for number, name in enumerate(plan[:faults], 1):
                _await_acknowledgements(senders)
                time.sleep(random.uniform(0, 1))
                say(f"{number:4} {name} ({len(senders.acknowledged)} hits acknowledged)")
                kinds[name]()
            _await_acknowledgements(senders)
            before = len(senders.acknowledged)
            trouble.freeze("clickhouse", away_seconds)
            while_away = len(senders.acknowledged) - before
            assert while_away, "collection stopped with ClickHouse"

        eventually(lambda: status(install.redis).backlog_bytes == 0, 180)
        stored = _audit(install, site, server, senders, trouble.emptied)
        assert peak.megabytes <= MEMORY_MB, peak.parts
        return {
            "faults": faults,
            "acknowledged": len(senders.acknowledged),
            f"acknowledged while ClickHouse was away for {away_seconds} s": while_away,
            "sent again": senders.resent,
            "stored": len(stored),
            "lost with an emptied Redis": len(senders.acknowledged - stored.keys()),
            "MB at most, of Footfall's processes": round(peak.megabytes),
        }


def _await_acknowledgements(senders):
    time.sleep(0.3)  # for answers that were on their way before the fault
    before = len(senders.acknowledged)
    eventually(lambda: len(senders.acknowledged) > before + 50, 120)


def _audit(install, site, server, senders, emptied):
    def select(sql):
        return install.clickhouse.query(sql, [site.id]).result_rows

    stored = Counter(int(title) for (title,) in select("SELECT title FROM footfall.hits WHERE site = %s"))
    assert not senders.acknowledged - emptied - stored.keys(), "acknowledged hits are missing"
    assert not [number for number, copies in stored.items() if copies > 1], "hits are doubled"
    assert stored.keys() <= senders.acknowledged | senders.in_doubt
    assert status(install.redis).set_aside == 0

    sql = "SELECT any(title), uniqExact(visit), uniqExact(step), count() FROM footfall.hits WHERE site = %s"
    disturbed = {number // HITS_A_VISITOR for number in emptied}
    for title, visits, steps, hits in select(f"{sql} GROUP BY visitor"):
        assert (visits, steps) == (1, hits) or int(title) // HITS_A_VISITOR in disturbed, "a visit is split"

    by_page = Counter(f"/{number % PAGES}" for number in stored)
    yesterday = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86400))
    asked = [("from", yesterday), ("by", "path"), ("metrics", "pageviews")]
    for table, filters in (("summaries", []), ("visits", [("filter", "depth!=0")])):
        found = {row["path"]: row["pageviews"] for row in report(install, site, asked + filters)["rows"]}
        assert found == by_page, f"the {table} have {sum(found.values())} of {len(stored)} hits"

    def counters():
        return httpx.get(f"{server.url}/counts", params={"site": site.id, "page": list(by_page)}).json()

    expected = (len(stored), list(by_page.values()))
    eventually(lambda: "site" in (got := counters()) and (got["site"]["pageviews"], got["pages"]) == expected)
    return stored
