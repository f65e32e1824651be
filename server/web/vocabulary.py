"""The reports' parameters and answers, as the OpenAPI description gives them."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from ..counters.endpoints import MAX_ITEMS
from ..hit import Reason
from ..reports.dimensions import DIMENSIONS
from ..reports.metrics import METRICS
from ..reports.question import DEFAULT_METRICS, MAX_FILTERS, MAX_ROWS, OPERATORS
from ..reports.trails import MAX_VISITS

Row = dict[str, str | int | float | None]
Labels = Annotated[dict[str, dict[str, str]], Meta(description="By dimension and value, with `lang`.")]


def _parameter(description: str, **schema: Any) -> dict[str, Any]:
    return {"description": description, "schema": {"type": "string", **schema}}


def _names(lead: str, catalog: dict[str, Any], names: dict[str, Any], **schema: Any) -> dict[str, Any]:
    listed = "".join(f"\n- `{name}`: {entry.definition}" for name, entry in catalog.items())
    return _parameter(f"{lead}\n{listed}", type="array", items=names, **schema) | {"explode": False}


def _paging(most: int) -> dict[str, Any]:
    return {
        "limit": _parameter("The most rows to return.", type="integer", minimum=1, maximum=most),
        "offset": _parameter("How many rows to skip.", type="integer", minimum=0, maximum=10**6),
    }


_OPERATORS = ", ".join(f"`{operator}` ({each.meaning})" for operator, each in OPERATORS.items())
_SELECTION = {
    "from": _parameter("The first day, in the site's time zone. Default: today.", format="date"),
    "to": _parameter("The last day, inclusive. Default: today.", format="date"),
    "filter": _parameter(
        f"A dimension, an operator and a value, such as `province==CN-HA`. All must hold. {_OPERATORS}.",
        type="array",
        items={"type": "string"},
        maxItems=MAX_FILTERS,
    ),
}
LANGUAGE = {"lang": _parameter("Adds labels for coded values.", enum=["zh", "en"])}
VISITS = _SELECTION | _paging(MAX_VISITS) | LANGUAGE
FUNNEL = {"name": _parameter("One of the site's funnels.") | {"required": True}} | _SELECTION
REPORT = {
    "metrics": _names("What to count.", METRICS, {"enum": list(METRICS)}, default=DEFAULT_METRICS.split(",")),
    "by": _names(
        "What each row stands for. `prop:NAME` is a custom property.",
        DIMENSIONS,
        {
            "anyOf": [
                {"enum": list(DIMENSIONS)},
                {"type": "string", "pattern": "^(prop:[^,]+|directory:[0-9]+)$"},
            ]
        },
        maxItems=2,
    ),
    **_SELECTION,
    "sort": _parameter("One of the metrics or dimensions asked for; `-` before it sorts downwards."),
    "search": _parameter("Keeps the rows whose value or label holds this text."),
    "compare": _parameter("`previous`, or two dates such as `2027-01-01..2027-01-31`."),
    "totals": _parameter("0 leaves the totals out, which is quicker.", enum=["0", "1"]),
    "accuracy": _parameter("`fast` may answer from a sample of visitors.", enum=["exact", "fast"]),
    "format": _parameter("`csv` gives a file for spreadsheets.", enum=["json", "csv"]),
    **_paging(MAX_ROWS),
    **LANGUAGE,
}
COUNTS = {
    "site": _parameter("The site's id.") | {"required": True},
    "page": _parameter("A path or a URL.", type="array", items={"type": "string"}, maxItems=MAX_ITEMS),
    "article": _parameter("An article's id.", type="array", items={"type": "string"}, maxItems=MAX_ITEMS),
    "viewing": _parameter("1 adds the reader's own view to the first page and the site.", enum=["0", "1"]),
    "new": _parameter("1 adds the reader to the site's visitors.", enum=["0", "1"]),
    "keys": _parameter("1 adds a key for each page, equal for its spellings.", enum=["0", "1"]),
    "naming": _parameter("1 adds the site's rules for what names a page.", enum=["0", "1"]),
}


class Error(Struct):
    error: Annotated[str, Meta(description="What went wrong.")]
    earliest: Annotated[date | None, Meta(description="The first day that can be asked about.")] = None


class Report(Struct, rename={"first": "from", "last": "to"}):
    first: date
    last: date
    by: list[str]
    metrics: list[str]
    totals: Row
    rows: list[Row]
    more: Annotated[bool, Meta(description="Whether rows follow the last one given.")]
    previous: (
        Annotated[dict[str, Any], Meta(description="With `compare`: from, to, totals and rows, or error.")]
        | UnsetType
    ) = UNSET
    labels: Labels | UnsetType = UNSET
    sampled: Annotated[int, Meta(description="It is estimated from one visitor in so many.")] | UnsetType = (
        UNSET
    )
    missing: (
        Annotated[dict[str, date], Meta(description="The metrics that are null, each with its first day.")]
        | UnsetType
    ) = UNSET


class Realtime(Struct):
    visitors: Annotated[int, Meta(description="In the last 5 minutes.")]
    minutes: list[Row]
    pages: list[Row]
    sources: list[Row]
    provinces: list[Row]
    labels: Labels


class VisitLog(Struct):
    visits: list[dict[str, Any]]
    more: bool
    labels: Labels | UnsetType = UNSET


class FunnelStep(Struct):
    type: Literal["pageview", "event", "order"]
    pattern: str
    visits: int
    rate: Annotated[float, Meta(description="Of the visits that reached the first step.")]
    drop_off: Annotated[float, Meta(description="Of the visits that reached the step before.")]


class FunnelReport(Struct):
    steps: list[FunnelStep]


class RefusedRow(Struct):
    index: int
    reason: Reason
    error: str


class Receipt(Struct):
    accepted: int
    refused: list[RefusedRow]


class RefusedHits(Struct):
    reason: Reason
    detail: str
    hits: int


class Health(Struct):
    last_hit: datetime | None
    refusals: Annotated[list[RefusedHits], Meta(description="Today's and yesterday's.")]
    untrusted_proxy: bool
    proxy_address: str | None
    proxy_is_cdn: Annotated[bool, Meta(description="Whether the proxy's address is public, as a CDN's is.")]
    ipv6_without_province: Annotated[
        float | None, Meta(description="The share of the latest visitors whom this affects, if it is large.")
    ]
