import re
from pathlib import Path

from footfall.enrich.campaign import CLICK_IDS, TAGS
from footfall.enrich.page import PAGE_PARAMETERS, ROUTE_PARAMETERS
from footfall.enrich.same_page import INDEX_FILES


def test_every_parameter_that_is_read_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "sources.md").read_text("utf-8")
    read = {*PAGE_PARAMETERS, *ROUTE_PARAMETERS, *CLICK_IDS, *(name for names in TAGS for name in names)}
    assert read.union(INDEX_FILES) <= set(re.findall(r"`([\w.]+)`", manual))
