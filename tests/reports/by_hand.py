"""Every metric as a plain count over whole visits, written from docs/metrics.md."""

import re
from datetime import timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from itertools import product
from math import ceil

from tests.reports.traffic import GOALS, PAGE_GROUPS

TIMES = {
    "minute": lambda when: f"{when:%Y-%m-%d %H:%M}",
    "hour": lambda when: f"{when:%Y-%m-%d %H}:00",
    "day": lambda when: f"{when:%Y-%m-%d}",
    "week": lambda when: f"{when - timedelta(when.weekday()):%Y-%m-%d}",
    "month": lambda when: f"{when:%Y-%m}-01",
    "hour_of_day": lambda when: str(when.hour),
}
PAGES = ("host", "path", "url", "page_group", "directory", "directory:2", "title")
ARTICLES = ("pageview", "impression", "click")
ONLY_ON = {
    **dict.fromkeys(("event", "event_category", "event_label"), ("event",)),
    **dict.fromkeys(("previous_page", "next_page"), ("pageview",)),
    **dict.fromkeys(("article", "article_category"), ARTICLES),
    "interface": ("call",),
    "order": ("order",),
}
OF_HITS = (*PAGES, *ONLY_ON, "type", "ip", "user_id", "prop", "prop:plan")
ON_LEAVES = ("user_id", "prop", "prop:plan")
NO_EMPTY_ROW = (
    "referrer",
    "user_id",
    "prop:plan",
    "utm_source",
    "utm_medium",
    "utm_campaign",
    "utm_term",
    "utm_content",
)
TESTS = {
    "==": lambda value, text: value == text,
    "!=": lambda value, text: value != text,
    "=@": lambda value, text: text.lower() in value.lower(),
    "!@": lambda value, text: text.lower() not in value.lower(),
    "=*": lambda value, text: fnmatchcase(value, text),
    "=~": lambda value, text: bool(re.search(text, value)),
    "=^": lambda value, text: value.startswith(text),
    "=|": lambda value, text: value in text.split("|"),
}


def band(number, *bands):
    return [name for name in bands if int(name.rstrip("+").split("..")[0]) <= number][-1]


def of_visit(name, visit):
    first, views = visit.hits[0], visit.views
    match name:
        case "goal":
            named = [(h.type, h.path if h.type == "pageview" else h.sent["name"]) for h in visit.actions]
            return [
                g.name
                for g in GOALS
                if any(t == g.step.type and fnmatchcase(n, g.step.pattern) for t, n in named)
            ]
        case "exit_page":
            return [view.path for view in views[-1:]]
        case "depth" | "duration" if not visit.actions:
            return []
        case "depth":
            return [band(len(views), "0", "1", "2", "3", "4", "5..10", "11..20", "21+")]
        case "duration":
            return [
                band(visit.seconds, "0..9", "10..29", "30..59", "60..179", "180..599", "600..1799", "1800+")
            ]
        case "frequency":
            return [band(first.sent.get("visits", 1), "1", "2", "3", "4", "5..10", "11..20", "21+")]
        case "visitor_type":
            return ["new" if visit.traits["is_new"] else "returning"]
        case "entry_page":
            return [first.path]
        case "screen" | "language":
            return [first.sent[name]]
    return [visit.traits[name]]


def of_hit(name, hit):
    sent = hit.sent
    if hit.type not in ONLY_ON.get(name, [hit.type]) or (
        name.startswith("article") and "article" not in sent
    ):
        return []
    match name:
        case "host" | "path" | "type":
            return [getattr(hit, name)]
        case "url":
            return [hit.host + hit.path]
        case "directory":
            return [f"/{hit.path.split('/')[1]}/" if hit.path.count("/") > 1 else "/"]
        case "directory:2":
            return ["/".join(hit.path.split("/")[:-1][:3]) + "/"]
        case "page_group":
            return [next((g.name for g in PAGE_GROUPS if fnmatchcase(hit.path, g.pattern)), hit.path)]
        case "previous_page" | "next_page":
            paths = ["", *(view.path for view in hit.visit.views), ""]
            return [paths[hit.visit.views.index(hit) + (2 if name == "next_page" else 0)]]
        case "ip":
            return [hit.stored_ip]
        case "prop":
            return list(sent.get("props", ()))
        case "prop:plan":
            return [sent.get("props", {}).get("plan", "")]
    fields = {"event": "name", "interface": "name", "order": "name", "user_id": "user"}
    return [sent.get(fields.get(name, name.rpartition("_")[2]), "")]


def values(name, hit):
    if name in TIMES:
        return [TIMES[name](hit.when)]
    return of_hit(name, hit) if name in OF_HITS else of_visit(name, hit.visit)


def passes(found, name, operator, text):
    if operator in ("!=", "!@") and name in ("goal", "prop"):
        return all(TESTS[operator](value, text) for value in found)
    return any(TESTS[operator](value, text) for value in found)


def ratio(part, whole):
    return part / whole if whole else 0


def figures(hits, first, last, filters):
    """Every metric under the filters, each of which is a dimension's name, an operator and a text."""
    of_hits = [each for each in filters if each[0] in OF_HITS]
    of_visits = [each for each in filters if each[0] not in (*OF_HITS, *TIMES)]

    def meets(hit, filters):
        return all(passes(values(each[0], hit), *each) for each in filters)

    def telling(visit, filters):
        late = any(each[0] in ON_LEAVES for each in filters)
        return visit.actions + [hit for hit in visit.hits if late and hit.type == "leave"]

    def included(visit, filters):
        return not filters or any(meets(hit, filters) for hit in telling(visit, filters))

    def in_time(hit):
        return first <= hit.when.date() <= last and meets(hit, [each for each in filters if each[0] in TIMES])

    def counts(hit):
        lacking = [each for each in of_hits if hit.type not in ONLY_ON.get(each[0], [hit.type])]
        return meets(hit, [each for each in of_hits if each not in lacking]) and included(hit.visit, lacking)

    def total(hits):
        return float(sum(Decimal(str(hit.sent["value"] or 0)) for hit in hits))

    chosen = [visit for visit in {hit.visit for hit in hits} if meets(visit.hits[0], of_visits)]
    timely = [hit for visit in chosen for hit in visit.hits if in_time(hit)]
    pageviews, events, orders, impressions, clicks, calls = (
        [hit for hit in timely if hit.type == type and counts(hit)]
        for type in ("pageview", "event", "order", "impression", "click", "call")
    )
    actions = [hit for hit in timely if hit in telling(hit.visit, of_hits) and meets(hit, of_hits)]
    begun = [visit for visit in chosen if visit.actions and in_time(visit.hits[0])]
    of_pages = [each for each in of_hits if each[0] in PAGES]
    others = [each for each in of_hits if each not in of_pages]
    entered = [visit for visit in begun if meets(visit.hits[0], of_pages) and included(visit, others)]
    views = [view for visit in begun for view in visit.views if counts(view)]
    exits = sum(view is view.visit.views[-1] for view in views)
    visits = sum(included(visit, of_hits) for visit in begun)
    goalless = [each for each in filters if each[0] != "goal"]
    times = sorted(call.sent["value"] for call in calls) or [0]
    return {
        "pageviews": len(pageviews),
        "visitors": len({hit.visit.visitor for hit in actions}),
        "visits": visits,
        "ips": len({(hit.when.date(), hit.sent["ip"]) for hit in actions}),
        "users": len(
            {hit.sent.get("user") for hit in timely if hit.visit.actions and meets(hit, of_hits)} - {None}
        ),
        "new_visitors": len({hit.visit.visitor for hit in actions if hit.visit.traits["is_new"]}),
        "bounce_rate": ratio(sum(len(visit.views) == 1 for visit in entered), len(entered)),
        "visit_duration": ratio(sum(visit.seconds for visit in entered), len(entered)),
        "pages_per_visit": ratio(sum(len(visit.views) for visit in entered), len(entered)),
        "time_on_page": ratio(sum(view.visit.dwell(view.path) for view in views), len(views)),
        "entries": len(entered),
        "exits": exits,
        "exit_rate": ratio(exits, len(views)),
        "events": len(events),
        "event_value": total(events),
        "orders": len(orders),
        "revenue": total(orders),
        "conversions": visits,
        "conversion_rate": goalless != filters
        and ratio(visits, figures(hits, first, last, goalless)["visits"]),
        "impressions": len(impressions),
        "clicks": len(clicks),
        "click_rate": ratio(len(clicks), len(impressions)),
        "reads": sum("article" in hit.sent for hit in pageviews),
        "calls": len(calls),
        "errors": sum(call.sent["status"] >= 400 for call in calls),
        "p50": times[ceil(len(times) * 0.5) - 1],
        "p95": times[ceil(len(times) * 0.95) - 1],
    }


def rows(hits, first, last, filters, by):
    """A row is the totals with one more filter for each dimension of the breakdown."""
    groups = {}
    for visit in {hit.visit for hit in hits}:
        found = ({value for hit in visit.hits for value in values(name, hit)} for name in by)
        for key in product(*found):
            groups.setdefault(key, []).extend(visit.hits)
    return {
        key: figures(
            hits if "goal" in by else group,
            first,
            last,
            filters + [(name, "==", value) for name, value in zip(by, key, strict=True)],
        )
        for key, group in groups.items()
        if all(value or name not in NO_EMPTY_ROW for name, value in zip(by, key, strict=True))
    }
