"""Spreads made-up visits over the last 30 days, with a daily and a weekly rhythm."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta
from heapq import heappop, heappush
from itertools import accumulate
from random import Random
from zoneinfo import ZoneInfo

from .traffic import Sent, Traffic

DAYS = 30
ZONE = "Asia/Shanghai"

_HOURS = (34, 20, 12, 8, 7, 10, 22, 46, 72, 92, 100, 94, 82, 80, 90, 94, 90, 80, 72, 80, 94, 100, 86, 58)
_WEEKDAYS = (1.0, 1.04, 1.03, 1.0, 0.94, 0.72, 0.76)
_LIVELY_HITS = 150  # the last half hour gets about this many at least, so that the realtime page has readers


def month(traffic: Traffic, hits: int, now: int) -> Iterator[Sent]:
    """Exactly this many hits, in the order of their times, and none later than `now`."""
    first, weights = _minutes(now)
    floor = sum(weights) * min(_LIVELY_HITS / hits, 0.2) / 30
    weights[-30:] = [max(weight, floor) for weight in weights[-30:]]
    edges = [0, *accumulate(weights)]
    waiting: list[tuple[int, int, Sent]] = []
    made = 0
    while made < hits:
        # A visit starts when its share of the month's hits has passed.
        passed = min(edges[-1] * (made + 1) / hits, edges[-1])
        minute = bisect_left(edges, passed) - 1
        start = min(first + int(60 * (minute + (passed - edges[minute]) / weights[minute])), now)
        while waiting and waiting[0][0] <= start:
            yield heappop(waiting)[2]
        for sent in traffic.visit(start)[: max(hits - made - 1, 1)]:  # the last hit is kept for `now`
            if sent.time <= now:
                made += 1
                heappush(waiting, (sent.time, made, sent))
    yield from (sent for _, _, sent in sorted(waiting))


def _minutes(now: int) -> tuple[int, list[float]]:
    """When the first day began, and how busy each minute since then is."""
    today = datetime.fromtimestamp(now, ZoneInfo(ZONE)).replace(hour=0, minute=0, second=0)
    first = today - timedelta(DAYS - 1)
    random = Random(0)
    weights: list[float] = []
    for day in range(DAYS):
        busy = _WEEKDAYS[(first.weekday() + day) % 7] * (1 + day / 120) * random.uniform(0.92, 1.08)
        for hour in _HOURS:
            weights += [busy * hour * random.uniform(0.88, 1.12)] * 60
    start = int(first.timestamp())
    return start, weights[: (now - start) // 60 + 1]
