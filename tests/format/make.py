"""Makes the stored install that tests/test_format.py opens: `python -m tests.format.make`.

Its files stand for data that is already out in the world. Once a format has been released, never make them
again: raise NAME, and keep the old files beside the new.
"""

import tarfile
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from footfall.accounts import shares, tokens, users
from footfall.accounts.secret import digest
from footfall.app import opened
from footfall.buffer.lane import LIVE, Entry, encode
from footfall.collect import backends
from footfall.collect.gate import Gate
from footfall.collect.location import Locator
from footfall.counters import starting
from footfall.hit import Reason, Refusal
from footfall.load import open_visits
from footfall.load.loader import Loader
from footfall.operate.backup import back_up
from footfall.settings import Settings
from footfall.sites import Funnel, Goal, Site, Step
from footfall.store.records import Records
from tests.serving import CHROME, eventually

NAME = "2"
FOLDER = Path(__file__).parent

PASSWORD, TOKEN, SHARE_KEY = "correct horse battery", "a-token-for-tests", "a-share-key-for-tests"
LONG_AGO = int(datetime(2020, 1, 1, 4, tzinfo=UTC).timestamp())  # only the summaries remember it
NOON = int(datetime(2099, 1, 1, 4, tzinfo=UTC).timestamp())  # in Shanghai; no TTL will reach it

_SIGN_UP = Step("event", "signup")
SITE = Site(
    id="0123456789ab",
    key="0f" * 16,
    name="我的博客",
    hosts=("example.com", "*.example.com"),
    exclude_paths=("/admin/*",),
    public_counters=True,
    goals=(Goal("Sign-up", _SIGN_UP),),
    funnels=(Funnel("Joining", (Step("pageview", "/"), _SIGN_UP)),),
)


def hits(now, *fields):
    gate = Gate(SITE, Locator(), lambda _: b"key")
    defaults = {"url": "https://example.com/", "ip": "202.102.224.68", "user_agent": CHROME}
    beacons = [msgspec.convert(defaults | each, backends.ServerBeacon, strict=False) for each in fields]
    admitted = [backends.admit(gate, beacon, now) for beacon in beacons]
    for hit in admitted:
        hit.receipt_days = 25_000  # from the day of loading; a TTL cannot pass 2106
    return admitted


def fill(install):
    install.save_site(SITE)
    install.save_site(Site(id="deleted", key="", name="Gone", hosts=("example.org",)))
    install.delete_site("deleted")
    users.add(install, "ada", PASSWORD, admin=True)
    users.add(install, "小明", PASSWORD, sites={SITE.id: "viewer"})
    token = tokens.Token(name="CI", user=None, sites=(SITE.id,), scopes=("read",))
    tokens.records(install).put(digest(TOKEN), token)
    share = shares.Share(key=SHARE_KEY, site=SITE.id, name="Public")
    Records(install, "share", shares.Share).put(digest(SHARE_KEY), share)
    starting.save(install, SITE.id, starting.StartingValues(1000, 100, {"/": 50}))

    loader = Loader(install)

    def append(now, *fields, refusals=()):
        assert loader.batches.append(hits(now, *fields), dict(refusals), now, 1 << 30)

    append(LONG_AGO, {"visitor": "a"}, {"visitor": "z"})
    loader.drain()
    install.clickhouse.command("ALTER TABLE footfall.hits DROP PARTITION '2020-01-01'")
    refused = {Refusal(SITE.id, NOON // 86400, Reason.WRONG_HOST, "copy.example"): 3}
    append(NOON, {"visitor": "a", "referrer": "https://www.baidu.com/s?wd=统计", "id": "1"}, refusals=refused)
    append(
        NOON + 20,
        {"visitor": "a", "url": "https://example.com/文章", "title": "标题", "article": "7", "user": "u1"},
        {"visitor": "a", "type": "event", "name": "signup", "value": 1.5, "props": {"plan": "pro"}},
        {"visitor": "b"},
        {"type": "call", "name": "/api", "duration": 64, "status": 500},
    )
    loader.drain()
    install.redis.xadd(LIVE.aside, {"entry": encode(Entry(NOON, hits(NOON + 25, {"visitor": "c"})))})
    append(NOON + 30, {"visitor": "a", "url": "https://example.com/sealed"})
    append(NOON + 40, {"visitor": "a", "url": "https://example.com/waiting"})


def store_without_release(install):
    """As a loader that is killed for an upgrade leaves the first waiting entry."""
    loader = Loader(install)
    loader._limit = lambda kind: lambda *_: True
    loader.batches.release = lambda *_: False
    loader.load_round()
    loader.leave()


def main():
    open_visits.LIVE_DAYS = 25_000  # as for the receipts
    with TemporaryDirectory() as data:
        with opened(Settings(data_dir=data)) as install:
            fill(install)
            with (FOLDER / f"{NAME}.zip").open("wb") as file:
                back_up(install, file)
            store_without_release(install)
            # Redis's snapshots cannot be read by older versions of it, but plain commands can.
            install.redis.config_set("aof-use-rdb-preamble", "no")
            install.redis.bgrewriteaof()
            eventually(lambda: list(Path(data).glob("redis/appendonlydir/*.base.aof")))
            eventually(lambda: not list(Path(data).glob("redis/appendonlydir/*.rdb")))
        with tarfile.open(FOLDER / f"{NAME}.tar.xz", "w:xz") as folder:
            for kept in ("clickhouse/data", "redis/appendonlydir"):  # no password, log or program
                folder.add(Path(data, kept), kept)


if __name__ == "__main__":
    main()
