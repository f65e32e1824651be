"""Made-up visits, hit by hit, as the tracker and a back end would send them."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from ..hit import IDLE_SECONDS
from . import arrivals, devices
from .chance import Weighted
from .pages import CHECKOUT, HOME, MOST_PAGES, PLANS, THANKS, Page, Pages
from .places import Addresses

HOST = "news.example"
SIGN_UP = "注册"

_REMEMBERED_READERS = 50_000
_RETURNING = 0.38
_EVENTS = Weighted(
    {
        ("点赞", "互动", ""): 8,
        ("分享", "互动", "微信"): 4,
        ("分享", "互动", "微博"): 1,
        ("收藏", "互动", ""): 3,
        ("评论", "互动", ""): 2,
        ("播放视频", "视频", "文内视频"): 4,
        (SIGN_UP, "账号", "手机号"): 3,
    }
)
_PLANS = Weighted({("月度会员", 18): 6, ("季度会员", 48): 2, ("年度会员", 168): 3})
# An interface, and the milliseconds that it usually takes.
_CALLS = Weighted.ranked([("/api/comments", 35), ("/api/recommend", 120), ("/api/search", 210)])
_STATUSES = Weighted({200: 970, 404: 14, 429: 6, 500: 10})
_ONWARD = {PLANS: (CHECKOUT, 0.45), CHECKOUT: (THANKS, 0.6)}


class Sent(NamedTuple):
    time: int
    fields: dict[str, Any]  # a beacon's; a `call` is taken only from a back end
    ip: str
    user_agent: str


@dataclass(slots=True)
class _Reader:
    id: str
    ip: str
    device: devices.Device
    first: int
    last: int = 0
    visits: int = 0
    user: str = ""


class Traffic:
    """The same arguments and calls always give the same visits."""

    def __init__(self, site_id: str, host: str = HOST, pages: int = MOST_PAGES, seed: int = 0) -> None:
        self._site_id = site_id
        self._origin = f"https://{host}"
        self._random = Random(seed)
        self._pages = Pages(pages, self._random)
        self._addresses = Addresses()
        self._readers: list[_Reader] = []

    def visit(self, start: int) -> list[Sent]:
        """The hits of one visit, in order. The first is a page view at `start`."""
        reader = self._reader(start)
        reader.visits += 1
        user_agent, screen, language = reader.device
        hits = []
        for time, fields in self._browse(reader, start):
            fields["site"] = self._site_id
            if fields["type"] != "call":
                fields.update(visitor=reader.id, since=time - reader.first, visits=reader.visits)
                fields.update(screen=screen, language=language)
                if reader.user:
                    fields["user"] = reader.user
            hits.append(Sent(time, fields, reader.ip, user_agent))
        reader.last = hits[-1].time
        return hits

    def _reader(self, start: int) -> _Reader:
        random, readers = self._random, self._readers
        if readers and random.random() < _RETURNING:
            known = readers[int(len(readers) * random.random() ** 2)]  # the earliest are the most loyal
            if start > known.last + IDLE_SECONDS:
                return known
        ip, abroad = self._addresses.pick(random)
        reader = _Reader(f"{random.getrandbits(64):016x}", ip, devices.pick(random, abroad), start)
        if random.random() < 0.12:  # a regular from before the first made-up day
            reader.first -= random.randrange(86400, 300 * 86400)
            reader.visits = random.randrange(1, 20)
        if len(readers) < _REMEMBERED_READERS:
            readers.append(reader)
        else:
            readers[random.randrange(len(readers))] = reader
        return reader

    def _browse(self, reader: _Reader, time: int) -> Iterator[tuple[int, dict[str, Any]]]:
        random = self._random
        arrival = arrivals.pick(random, reader.device.user_agent)
        page: Page | None = self._entry(arrival)
        referrer, query = arrival
        staying = 0.36 if reader.visits == 1 else 0.5
        while page:
            url = self._origin + page.path
            view = {"type": "pageview", "url": url + query, "title": page.title, "referrer": referrer}
            yield time, (view | _marks(page) if page.article else view)
            seconds = min(2 + int(random.lognormvariate(3.8 if page.article else 2.5, 0.9)), 900)
            following = self._next(page, staying)
            for fields in self._doings(reader, page, following):
                yield time + (seconds if fields["type"] == "click" else seconds // 2), {"url": url, **fields}
            time += seconds
            if not following and random.random() < 0.85:
                yield time, {"type": "leave", "url": url, "seconds": seconds}
            page, referrer, query, staying = following, url, "", 0.62

    def _entry(self, arrival: arrivals.Arrival) -> Page:
        chance = self._random.random()
        if "cpc" in arrival.query and chance < 0.7:
            return PLANS
        if chance < (0.4 if arrival == arrivals.DIRECT else 0.06):
            return HOME
        return (self._pages.lists if chance > 0.92 else self._pages.articles).pick(self._random)

    def _next(self, page: Page, staying: float) -> Page | None:
        random = self._random
        if page in _ONWARD:
            onward, share = _ONWARD[page]
            return onward if random.random() < share else None
        if random.random() > (staying if page.article else 0.7):
            return None
        chance = random.random()
        if chance < 0.13:
            return PLANS if chance < 0.06 else HOME
        return (self._pages.lists if chance < 0.27 else self._pages.articles).pick(random)

    def _doings(self, reader: _Reader, page: Page, following: Page | None) -> Iterator[dict[str, Any]]:
        """What happens on a page, between its view and the next."""
        random = self._random
        if page is THANKS:
            plan, price = _PLANS.pick(random)
            order = f"D{random.randrange(10**10):010}"
            yield {"type": "order", "name": order, "value": price, "props": {"套餐": plan}}
        elif page.article:
            if random.random() < 0.16:
                yield self._event(reader, page)
            if random.random() < 0.2:
                name, usual = _CALLS.pick(random)
                duration = round(usual * random.lognormvariate(0, 0.6), 1)
                yield {"type": "call", "name": name, "status": _STATUSES.pick(random), "duration": duration}
        elif page not in _ONWARD:
            opened = [following] if following and following.article else []
            shown = [self._pages.articles.pick(random) for _ in range(random.randrange(2, 6))]
            yield from ({"type": "impression", **_marks(each)} for each in dict.fromkeys(shown + opened))
            yield from ({"type": "click", **_marks(each)} for each in opened)

    def _event(self, reader: _Reader, page: Page) -> dict[str, Any]:
        name, category, label = _EVENTS.pick(self._random)
        props = {"频道": page.category, "已登录": bool(reader.user)}
        event = {"type": "event", "name": name, "category": category, "label": label, "props": props}
        if name == SIGN_UP:
            reader.user = f"u{reader.id[:8]}"
        return event | {"value": self._random.randrange(5, 180)} if category == "视频" else event


def _marks(page: Page) -> dict[str, str]:
    return {"article": page.article, "category": page.category}
