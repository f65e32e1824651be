"""The catalog's dimensions: what a report can be broken down and filtered by."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ..sites import Site
from .fields import fields_in
from .patterns import is_page

# What a value describes. An outcome is known only once the visit is over.
Kind = Literal["time", "visit", "outcome", "goal", "page", "event", "article", "call", "hit"]
OF_VISITS = ("time", "visit", "outcome", "goal")  # the other kinds describe single hits
MINUTE, HOUR, DAY = 60, 3600, 86400


class Dimension(Struct, frozen=True):
    """`sql` may use the columns that are the same throughout a visit, and the `$fields` of `fields.py`."""

    name: str
    zh: str
    en: str
    definition: str
    kind: Kind
    sql: str
    seconds: int = 0  # a time dimension tells no finer times apart than this
    texts: tuple[str, ...] = ()  # what users wrote, which a query binds in place of `$text0`, `$text1`, …
    types: tuple[str, ...] = ()  # the only hit types that have it
    domain: str = ""  # the only rows that have it
    on_leaves: bool = False  # it may be set after the last action, and then only a leave carries it
    sparse: bool = False  # the empty value makes no row
    array: bool = False  # a hit has any number of values
    many: bool = False  # too many values to count distinct visitors for each, where a ranking will do
    private: bool = False  # it can single a person out
    order: tuple[str, ...] = ()  # the values, where the alphabet would sort them wrongly
    summary: tuple[str, ...] | None = None  # summarized, with these distinct counts beside the sums
    within: str = ""  # a broader dimension that the same summary answers for, alone or with this one

    @property
    def fields(self) -> frozenset[str]:
        texts = {f"text{place}" for place in range(len(self.texts))}
        return fields_in(self.sql) - texts


# Distinct counts are most of the summaries' bytes, so each dimension keeps only those it is often asked for.
VISITORS = ("visitors",)
HEADLINE = ("visitors", "ips")
REACH = ("visitors", "visits")


def _column(name: str, zh: str, en: str, definition: str, kind: Kind = "visit", **rest: Any) -> Dimension:
    return Dimension(name, zh, en, definition, kind, name if kind == "visit" else f"${name}", **rest)


def _bands(number: str, starts: tuple[int, ...]) -> dict[str, Any]:
    """The `sql` and `order` of a number cut into bands, such as 2..4. (Excel takes 2-4 for a date.)"""
    ends = list(zip(starts, (start - 1 for start in starts[1:]), strict=False))
    names = [f"{low}" if low == high else f"{low}..{high}" for low, high in ends] + [f"{starts[-1]}+"]
    # By way of an Enum, ClickHouse groups by the number and spells out only the groups.
    members = ", ".join(f"'{name}' = {start}" for name, start in zip(names, starts, strict=True))
    sql = f"toString(CAST(roundDown({number}, {list(starts)}) AS Enum16({members})))"
    return {"sql": sql, "order": tuple(names)}


def _folders(depth: int) -> str:
    return f"concat('/', extract(toLowCardinality($path), '^/((?:[^/?#]*/){{1,{depth}}})'))"


_DEPTHS = (0, 1, 2, 3, 4, 5, 11, 21)
_DURATIONS = (0, 10, 30, 60, 180, 600, 1800)
_CAMPAIGN: dict[str, Any] = {"sparse": True, "summary": VISITORS}
_OUTCOME: dict[str, Any] = {"domain": "visitor != 0", "summary": ()}
_EVENT: dict[str, Any] = {"types": ("event",)}
_ARTICLE: dict[str, Any] = {"types": ("pageview", "impression", "click"), "domain": "$article != ''"}

# fmt: off
_ALL = (
    Dimension("minute", "分钟", "Minute", "The minute, by the site's clock.", "time",
              "$minute", MINUTE),
    Dimension("hour", "小时", "Hour", "The hour, by the site's clock.", "time", "toStartOfHour($time)", HOUR),
    Dimension("day", "日期", "Day", "The date in the site's time zone.", "time", "$day", DAY),
    Dimension("week", "周", "Week", "The week, named by its Monday.", "time", "toMonday($day)", DAY),
    Dimension("month", "月", "Month", "The month, named by its first day.", "time",
              "toStartOfMonth($day)", DAY),
    Dimension("hour_of_day", "时段", "Hour of day", "0 to 23, over all the days of the period.", "time",
              "toHour($time)", HOUR, summary=(*HEADLINE, "call_times")),

    _column("host", "受访域名", "Host", "The page's host.", "page", summary=REACH),
    Dimension("path", "受访页面", "Page", "The page's readable path, with the parameters that name it.",
              "page", "$path", many=True, summary=REACH),
    Dimension("url", "受访网址", "Page with host", "The host and the path, such as `blog.example.com/a`.",
              "page", "concat($host, $path)", many=True),
    Dimension("page_group", "页面分组", "Page group",
              "The name of the site's first page group that matches the path, or else the path.",
              "page", "$path", many=True),
    Dimension("directory", "受访目录", "Directory",
              "The path's first folder, such as `/blog/`, or `/`. `directory:N` is its first N folders.",
              "page", _folders(1)),
    _column("title", "页面标题", "Title", "The page's title.", "page", many=True),
    _column("entry_page", "入口页面", "Entry page", "The path on which the visit began.",
            many=True, summary=VISITORS),
    Dimension("exit_page", "退出页面", "Exit page", "The path of the visit's last page view.", "outcome",
              "paths[indexOf(actions, last_view)]", domain="last_view > 0", many=True),
    _column("previous_page", "上游页面", "Previous page",
            "The path viewed before this page view; empty on a visit's first.", "hit",
            types=("pageview",), many=True),
    _column("next_page", "下游页面", "Next page",
            "The path viewed after this page view; empty on a visit's last.", "hit", types=("pageview",)),

    _column("channel", "来源类型", "Channel",
            "`direct`, `search`, `social`, `ai`, `email`, `paid` or `link`."),
    _column("source", "来源", "Source", "The engine, platform, campaign source or host that sent the visit.",
            summary=HEADLINE, within="channel"),
    _column("referrer", "来源页面", "Referring page", "The outside page that sent the visit.",
            sparse=True, many=True, summary=VISITORS, within="channel"),
    _column("keyword", "搜索词", "Search words", "The search words; empty where none were provided.",
            many=True, summary=VISITORS, within="channel"),
    _column("utm_source", "推广来源", "Campaign source", "`hmsr` or `utm_source`.", **_CAMPAIGN),
    _column("utm_medium", "推广媒介", "Campaign medium", "`hmpl` or `utm_medium`.", **_CAMPAIGN),
    _column("utm_campaign", "推广计划", "Campaign", "`hmcu` or `utm_campaign`.", **_CAMPAIGN),
    _column("utm_term", "推广关键词", "Campaign term", "`hmkw` or `utm_term`.", **_CAMPAIGN),
    _column("utm_content", "推广创意", "Campaign content", "`hmci` or `utm_content`.", **_CAMPAIGN),

    _column("country", "国家/地区", "Country/Region", "The ISO 3166-1 code of where the visit began."),
    _column("province", "省份", "Province", "The ISO 3166-2 code where one is known, else a name.",
            summary=HEADLINE, within="country"),
    _column("city", "城市", "City", "The city's name.", summary=VISITORS, within="province"),
    _column("isp", "运营商", "Carrier", "The network's operator.", summary=VISITORS),
    _column("network", "网络类型", "Network type",
            "`data_center` for clouds, hosts and VPNs; `consumer` for homes, offices and phones.",
            summary=VISITORS),

    _column("browser", "浏览器", "Browser", "The browser or app.", summary=HEADLINE),
    _column("browser_version", "浏览器版本", "Browser version", "The browser's major version."),
    _column("os", "操作系统", "System", "The operating system.", summary=HEADLINE, within="device"),
    _column("device", "设备类型", "Device", "`desktop`, `phone` or `tablet`."),
    _column("screen", "屏幕分辨率", "Screen", "Width and height in CSS pixels.", summary=VISITORS),
    _column("language", "语言", "Language", "The browser's language tag.", summary=VISITORS),

    Dimension("visitor_type", "新老访客", "New or returning",
              "`new` if the visitor was first seen on the day the visit began, else `returning`.", "visit",
              "if(is_new, 'new', 'returning')", order=("new", "returning")),
    Dimension("depth", "访问页数", "Pages in the visit", "The visit's page views, in bands.", "outcome",
              **_bands("$pageviews", _DEPTHS), **_OUTCOME),
    Dimension("duration", "访问时长", "Length of the visit", "The visit's seconds, in bands.", "outcome",
              **_bands("$seconds", _DURATIONS), **_OUTCOME),
    Dimension("frequency", "访问频次", "Visit count", "Which visit of its visitor this is, in bands.",
              "visit", **_bands("visit_number", (1, 2, 3, 4, 5, 11, 21)), summary=HEADLINE,
              within="visitor_type"),

    Dimension("type", "类型", "Hit type",
              "`pageview`, `event`, `order`, `struck`, `leave`, `impression`, `click` or `call`.", "hit",
              "toString($type)"),
    _column("ip", "IP 地址", "Address", "The address as stored.", "hit", many=True, private=True),
    _column("user_id", "用户 ID", "User id", "The site's own id for the user.", "hit",
            sparse=True, many=True, private=True, on_leaves=True),
    Dimension("order", "订单号", "Order", "The order's id.", "hit", "$name",
              types=("order",), many=True, private=True),
    Dimension("event", "事件", "Event", "The event's name.", "event", "$name",
              **_EVENT, summary=REACH, within="event_category"),
    Dimension("event_category", "事件类别", "Event category", "The event's category.", "event", "$category",
              **_EVENT),
    Dimension("event_label", "事件标签", "Event label", "The event's label.", "event", "$label",
              **_EVENT, many=True, private=True),
    Dimension("prop", "自定义属性", "Property",
              "The names of the hit's custom properties. `prop:NAME` is the value of one.", "hit",
              "mapKeys($props)", array=True, private=True, on_leaves=True),
    Dimension("goal", "转化目标", "Goal", "The goals that the visit reached.", "goal", ""),
    _column("article", "文章", "Article", "The id of the article shown, clicked or read.", "article",
            **_ARTICLE, many=True, summary=(), within="article_category"),
    Dimension("article_category", "文章栏目", "Article category", "The article's category.", "article",
              "$category", **_ARTICLE),
    Dimension("interface", "接口", "Interface", "The name of the interface called.", "call", "$name",
              types=("call",), summary=("call_times",)),
)
# fmt: on

DIMENSIONS = {dimension.name: dimension for dimension in _ALL}
WHOLE_SITE = Dimension("", "", "", "", "visit", "''", summary=(*HEADLINE, "new_visitors", "call_times"))


def custom_property(name: str) -> Dimension:
    """The dimension `prop:NAME`."""
    key = name.removeprefix("prop:")
    traits: dict[str, Any] = dict.fromkeys(("sparse", "many", "private", "on_leaves"), True)
    return Dimension(name, key, key, "", "hit", "$props[$text0]", texts=(key,), **traits)


def directory(depth: int) -> Dimension:
    """The dimension `directory:N`."""
    if depth == 1:
        return DIMENSIONS["directory"]
    return replace(DIMENSIONS["directory"], name=f"directory:{depth}", sql=_folders(depth), many=True)


def page_group(site: Site) -> Dimension:
    """With the site's groups as they are now, so that they apply to the past."""
    texts: list[str] = []

    def text(value: str) -> str:
        texts.append(value)
        return f"$text{len(texts) - 1}"

    cases = [f"{is_page('$path', each.pattern, site, text)}, {text(each.name)}" for each in site.page_groups]
    sql = f"multiIf({', '.join(cases)}, $path)" if cases else "$path"
    return replace(DIMENSIONS["page_group"], sql=sql, texts=tuple(texts))
