"""Questions about a site's traffic. The reports package answers them."""

import re
from typing import Any

from starlette.responses import Response

from .. import reports
from .endpoint import Call

Answer = dict[str, Any]


def catalog(call: Call) -> Answer:
    """List the dimensions and metrics, with their labels and definitions."""
    return reports.describe_catalog()


def report(call: Call) -> Answer | Response:
    """Totals and rows for any metrics, by up to two dimensions, under any filters."""
    query = call.request.query_params
    if query.get("format", "") not in ("", "json", "csv"):
        raise reports.BadQuestion("`format` is json or csv.")
    answer = reports.report(call.install, call.site, query.multi_items(), public=bool(call.caller.share))
    if query.get("format") != "csv":
        return answer
    parts = [call.site.hosts[0], *answer["by"], answer["from"], answer["to"]]
    name = "_".join(re.findall(r"[A-Za-z0-9][\w.-]*", " ".join(parts), re.ASCII))[:150]
    return Response(
        reports.to_csv(answer, query.get("lang") or None),
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
        media_type="text/csv",
    )


def realtime(call: Call) -> Answer:
    """Who is on the site now, and the last 30 minutes."""
    return reports.realtime(call.install, call.site, call.request.query_params.multi_items())


def visits(call: Call) -> Answer:
    """The visit log, newest first, with each visit's trail."""
    return reports.visit_log(call.install, call.site, call.request.query_params.multi_items())


def funnel(call: Call) -> Answer:
    """How many visits reached each step of one of the site's funnels."""
    return reports.funnel(call.install, call.site, call.request.query_params.multi_items())


def health(call: Call) -> Answer:
    """When the last hit came, which hits were refused, and whether a proxy hides visitors' addresses."""
    return reports.health(call.install, call.site)
