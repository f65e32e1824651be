"""The catalog's metrics: what a report can count."""

from collections.abc import Collection
from string import Template
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .dimensions import OF_VISITS, Dimension
from .measures import MEASURES, Measure


class Metric(Struct, frozen=True):
    """`sql` over `per`, where `$name` is a measure, and `$any_name` the same whatever the goal.

    It has something to say where `basis` is not zero.
    """

    name: str
    zh: str
    en: str
    definition: str
    sql: str
    per: str = ""
    format: Literal["count", "ratio", "seconds", "number"] = "count"
    basis: str = ""  # by default `per`, or else `sql`
    needs_goal: bool = False


class Formula(Struct, frozen=True):
    """A metric as one question computes it, in terms of columns named `m_` and a measure."""

    sql: str
    basis: str
    measures: tuple[Measure, ...]


# fmt: off
_ALL = (
    Metric("pageviews", "浏览量(PV)", "Page views", "Pages viewed, reloads included.", "$pageviews"),
    Metric("visitors", "访客数(UV)", "Visitors",
           "Distinct visitors with a page view, event or order, over the whole period.", "$visitors"),
    Metric("visits", "访问次数", "Visits",
           "Visits that began in the period. For a page or an event, those that included it.", "$visits"),
    Metric("ips", "IP数", "Addresses",
           "The sum of each day's distinct addresses with a page view, event or order.", "$ips"),
    Metric("users", "登录用户数", "Users",
           "Distinct user ids in visits, over the whole period and on any device.", "$users"),
    Metric("new_visitors", "新访客数", "New visitors",
           "Visitors first seen on the day their visit began.", "$new_visitors"),
    Metric("bounce_rate", "跳出率", "Bounce rate", "The share of visits with exactly one page view.",
           "$bounces", "$entries", "ratio"),
    Metric("visit_duration", "平均访问时长", "Visit duration",
           "Mean seconds of a visit, with the time its last page was visible.",
           "$entry_seconds", "$entries", "seconds"),
    Metric("pages_per_visit", "平均访问页数", "Pages a visit", "Mean page views of a visit.",
           "$entry_views", "$entries", "number"),
    Metric("time_on_page", "平均停留时长", "Time on page",
           "Mean seconds for which a viewed page was visible. Without the tracker, until the next hit.",
           "$page_seconds", "$views", "seconds"),
    Metric("entries", "入口页次数", "Entries", "Visits that began on the page.", "$entries"),
    Metric("exits", "退出页次数", "Exits", "Page views that were the last of their visit.",
           "$exits"),
    Metric("exit_rate", "退出率", "Exit rate", "The share of page views that were the last of their visit.",
           "$exits", "$views", "ratio"),
    Metric("events", "事件数", "Events", "Events sent.", "$events"),
    Metric("event_value", "事件价值", "Event value", "The sum of the events' values.",
           "$event_millionths / 1e6", format="number", basis="$events"),
    Metric("orders", "订单数", "Orders", "Orders placed.", "$orders"),
    Metric("revenue", "订单金额", "Revenue", "The sum of the orders' totals.",
           "$order_millionths / 1e6", format="number", basis="$orders"),
    Metric("conversions", "转化次数", "Conversions", "Visits that reached the goal, each counted once.",
           "$visits", needs_goal=True),
    Metric("conversion_rate", "转化率", "Conversion rate", "The share of visits that reached the goal.",
           "$visits", "$any_visits", "ratio", needs_goal=True),
    Metric("impressions", "展现量", "Impressions", "Times an article's headline became visible in a list.",
           "$impressions"),
    Metric("clicks", "点击量", "Clicks", "Times an article was opened from its headline.", "$clicks"),
    Metric("click_rate", "点击率", "Click-through rate", "Clicks over impressions.",
           "$clicks", "$impressions", "ratio"),
    Metric("reads", "阅读量", "Reads", "Page views of an article's own page.", "$reads"),
    Metric("calls", "调用次数", "Calls", "Calls that a server reported.", "$calls"),
    Metric("errors", "错误次数", "Errors", "Calls with a status of 400 or more.", "$errors", basis="$calls"),
    Metric("p50", "耗时中位数(毫秒)", "Median time (ms)", "Milliseconds within which half the calls ended.",
           "$call_p50", format="number", basis="$calls"),
    Metric("p95", "P95 耗时(毫秒)", "95th percentile (ms)", "Milliseconds within which 95% of calls ended.",
           "$call_p95", format="number", basis="$calls"),
)
# fmt: on

METRICS = {metric.name: metric for metric in _ALL}


def formula(metric: Metric, dimensions: Collection[Dimension]) -> Formula:
    """The cheapest way to compute the metric under these breakdowns and filters."""
    value = f"({metric.sql}) / ({metric.per})" if metric.per else metric.sql
    if metric.format != "count":
        value = f"ifNotFinite(round({value}, 6), 0)"
    ways = _ways(dimensions)
    sql, basis = (
        Template(text).safe_substitute(ways) for text in (value, metric.basis or metric.per or value)
    )
    names = Template(f"{sql} {basis}").get_identifiers()
    return Formula(sql.replace("$", "m_"), basis.replace("$", "m_"), tuple(map(_measure, names)))


def bound(metric: Metric, dimensions: Collection[Dimension]) -> Metric | None:
    """For a distinct count, a sum that it cannot exceed."""
    measure, *others = formula(metric, dimensions).measures
    if others or not measure.ceiling or any(each.on_leaves for each in dimensions):
        return None
    return Metric(metric.name, "", "", "", f"${measure.ceiling}")


def _ways(dimensions: Collection[Dimension]) -> dict[str, str]:
    """The measures to use in place of others."""
    of_hits = [each for each in dimensions if each.kind not in OF_VISITS]
    if not of_hits:
        return {"visits": "$entries", "any_visits": "$any_entries"}
    if any(MEASURES["views"].has(each) and each.fields != {"path"} for each in of_hits):
        return {"page_seconds": "$view_seconds"}
    return {}


def _measure(name: str) -> Measure:
    return MEASURES.get(name) or replace(MEASURES[name.removeprefix("any_")], any_goal=True)
