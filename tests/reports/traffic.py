"""Random traffic, as the visits that people made and the hits that their browsers sent."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from footfall.enrich.browser import identify
from footfall.hit import Source
from footfall.sites import Goal, PageGroup, Step
from tests.serving import CHROME

GOALS = (
    Goal("Read docs", Step("pageview", "/docs/*")),
    Goal("Sign up", Step("event", "sign_up")),
    Goal("Buy", Step("order")),
)
PAGE_GROUPS = (PageGroup("手册 $1", "/docs/a"), PageGroup("Rest", "/docs/*"), PageGroup("Rest", "/*'s"))
PATHS = ("/", "/docs/a", "/docs/b/c/d", "/中文", "/shop/cart", "/it's")
ADDRESSES = ("202.102.224.68", "202.102.224.69", "202.96.128.86", "202.96.209.5", "8.8.8.8", "203.0.113.7")
AGENTS = (
    CHROME,
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
    " Version/17.5 Mobile/15E148 Safari/604.1",
)
ARRIVALS = (
    ("", ""),
    ("https://www.baidu.com/s?wd=统计", ""),
    ("https://www.baidu.com/link?url=x", ""),
    ("https://blog.example.org/post", ""),
    ("", "?utm_source=letter&utm_medium=email&utm_campaign=spring&utm_term=a&utm_content=b"),
)


@dataclass(eq=False)
class Visit:
    visitor: str
    traits: dict = field(default_factory=dict)
    hits: list = field(default_factory=list)
    seconds: int = 0
    visible: Counter = field(default_factory=Counter)  # seconds, by path

    def dwell(self, path):
        return self.visible[path] / sum(view.path == path for view in self.views)

    @property
    def views(self):
        return [hit for hit in self.hits if hit.type == "pageview"]

    @property
    def actions(self):
        return [hit for hit in self.hits if hit.type in ("pageview", "event", "order")]


@dataclass(eq=False)
class Hit:
    sent: dict
    type: str
    when: datetime
    host: str
    path: str
    visit: Visit
    stored_ip: str = ""


def make(random, site, admit, first_day, visitors=28):
    """Hits over three days from `first_day`, many of them around midnight, in the order of their times."""
    zone, hits = ZoneInfo(site.timezone), []
    midnight = int(datetime.combine(first_day + timedelta(1), time(), zone).timestamp())

    def add(visit, sender, type, now, path, query="", **fields):
        host = random.choice(("example.com", "example.com", "m.example.com"))
        sent = sender | {"type": type, "time": now, "url": f"https://{host}{path}{query}"} | fields
        sent["ip"] = random.choice(ADDRESSES) if random.random() < 0.1 else sent["ip"]
        if random.random() < 0.3:
            sent |= {
                "user": visit.visitor,
                "props": random.choice(({"plan": "pro"}, {"plan": "free", "a": 1})),
            }
        hit = Hit(sent, type, datetime.fromtimestamp(now, zone), host, path, visit)
        (admitted,) = admit(site, sent)
        hit.stored_ip = admitted.ip
        if not visit.hits:
            parts = (admitted.place, admitted.source, identify(sent["user_agent"]))
            visit.traits = {name: getattr(part, name) for part in parts for name in part.__struct_fields__}
        visit.hits.append(hit)
        hits.append(hit)

    def details(type):
        article = {"article": random.choice("123"), "category": random.choice(("sport", "tech"))}
        value = random.choice((None, 0, 0.1, 0.2, 19.99, -3))
        return {
            "pageview": {"title": random.choice(("首页", "=1+1", ""))} | random.choice(({}, article)),
            "event": {
                "name": random.choice(("sign_up", "signXup", "play")),
                "category": random.choice(("", "video")),
                "label": random.choice("xy"),
                "value": value,
            },
            "order": {"name": str(random.random()), "value": value},
        }.get(type, article)

    def browse(visit, earlier, sender, now):
        """Returns when the visit's last hit was sent."""
        start, path, (referrer, query) = now, random.choice(PATHS), random.choice(ARRIVALS)
        type = random.choice(("pageview",) * 6 + ("event",))
        add(visit, sender, type, now, path, query, referrer=referrer, **details(type))
        if type == "event" and not (referrer or query) and earlier:  # a back end's, so it takes after that
            visit.traits |= {name: earlier.traits[name] for name in Source.__struct_fields__}
        has_tracker, shown = random.random() < 0.6, now
        for _ in range(random.choice((0, 0, 1, 2, 4, 8, 14))):
            now += random.choice((0, 1, 7, 25, 70, 400, 1700))
            type = random.choice(("pageview",) * 4 + ("event", "event", "order", "impression", "click"))
            if has_tracker and visit.views:
                path = random.choice(visit.views).path if visit.hits[-1].type == "leave" else path  # a tab
                visible = random.randint(0, now - shown)
                visit.visible[path] += visible
                visit.seconds, shown = min(now - start, visit.seconds + visible), now
                add(visit, sender, "leave", now, path, seconds=visible)
                if random.random() < 0.3:
                    continue
            if type not in ("impression", "click"):
                if visit.views and not has_tracker:
                    visit.visible[visit.views[-1].path] += now - start - visit.seconds
                visit.seconds = now - start
            path = random.choice(PATHS) if type == "pageview" else path
            add(visit, sender, type, now, path, **details(type))
        return now

    def someone(name):
        return {
            "visitor": name,
            "ip": random.choice(ADDRESSES),
            "user_agent": random.choice(AGENTS),
            "screen": random.choice(("390x844", "1920x1080")),
            "language": random.choice(("zh-CN", "en")),
        }

    for number in range(visitors):
        sender, earlier = someone(f"visitor{number}"), random.choice((0, 0, 3, 30))
        now = midnight + random.choice((-80_000, -3000, -300, -20, 0, 40_000, 86_000)) + random.randrange(10)
        first_seen, visit = now - earlier * 86400, None
        for count in range(random.choice((1, 1, 2, 3))):
            before, visit = visit, Visit(sender["visitor"])
            last = browse(
                visit, before, sender | {"since": now - first_seen, "visits": earlier + count + 1}, now
            )
            visit.traits["is_new"] = (
                datetime.fromtimestamp(first_seen, zone).date() == visit.hits[0].when.date()
            )
            now = last + random.choice((1801, 9000, 30_000))
    for number in range(visitors):
        type, alone = random.choice(("call", "call", "impression")), Visit(f"passer{number}")
        call = {
            "name": random.choice("ab"),
            "status": random.choice((200, 404, 500)),
            "value": random.randrange(256),
        }
        now = midnight + random.randrange(-80_000, 100_000)
        add(alone, someone(alone.visitor), type, now, "/", **(call if type == "call" else details(type)))
        alone.traits["is_new"] = True
    return sorted(hits, key=lambda hit: hit.sent["time"])
