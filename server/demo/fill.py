"""The demo site, and its hits on their way through the real gate."""

from collections.abc import Iterator

from ..collect.backends import ServerBeacon, admit
from ..collect.gate import Gate
from ..collect.location import Locator
from ..hit import Hit
from ..sites import Funnel, Goal, Site, Step
from .month import ZONE, month
from .pages import CHECKOUT, MOST_PAGES, PLANS
from .traffic import HOST, SIGN_UP, Traffic

_HITS_A_PAGE = 100


def new_site() -> Site:
    ordered = Step("order")
    steps = (Step("pageview", "/*.html"), Step("pageview", PLANS.path), Step("pageview", CHECKOUT.path))
    return Site(
        name="示例新闻（虚构数据） Demo, made up",
        hosts=(HOST,),
        timezone=ZONE,
        goals=(Goal("注册账号", Step("event", SIGN_UP)), Goal("购买会员", ordered)),
        funnels=(Funnel("从阅读到订阅", (*steps, ordered)),),
        demo=True,
    )


def made_up_hits(site: Site, count: int, now: int) -> Iterator[Hit]:
    gate = Gate(site, Locator(), lambda _: b"made up")
    traffic = Traffic(site.id, pages=min(50 + count // _HITS_A_PAGE, MOST_PAGES))
    for time, fields, ip, user_agent in month(traffic, count, now):
        yield admit(gate, ServerBeacon(time=time, ip=ip, user_agent=user_agent, **fields), now)
