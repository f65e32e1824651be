import json
import re
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from footfall.reports import describe_catalog
from footfall.sites import Funnel, Step
from footfall.web.table import ENDPOINTS


def test_the_description_holds_every_endpoint_dimension_and_metric(clients):
    api = clients.stranger().get("/openapi.json").json()
    for each in ENDPOINTS:
        assert api["paths"][f"/api/v1{each.path}"][each.method.lower()]["summary"]
    report = {each["name"]: each for each in api["paths"]["/api/v1/sites/{site}/report"]["get"]["parameters"]}
    catalog = describe_catalog()
    assert report["metrics"]["schema"]["items"]["enum"] == [each["name"] for each in catalog["metrics"]]
    assert all(each["definition"] in report["by"]["description"] for each in catalog["dimensions"])
    referred = re.findall(r'"#/components/schemas/(\w+)"', json.dumps(api))
    assert set(referred) == api["components"]["schemas"].keys()


@pytest.mark.parametrize("endpoint", [each for each in ENDPOINTS if each.answers], ids=lambda each: each.path)
def test_each_report_has_the_shape_that_is_described(endpoint, clients, install, feed, site):
    install.save_site(replace(site, funnels=(Funnel("f", (Step("pageview"), Step("event"))),)))
    feed(site, {}, {"type": "event", "name": "pay"})
    question = "?name=f&by=province&lang=zh&compare=previous"
    answer = clients.token().get(endpoint.path.format(site=site.id) + question)
    shaped = msgspec.json.decode(answer.content, type=endpoint.answers)
    assert msgspec.to_builtins(shaped).keys() == answer.json().keys()


def test_the_manual_lists_every_endpoint():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    assert [each for each in ENDPOINTS if f"`{each.method} {each.path}`" not in manual] == []
