"""Patterns, regular expressions, folders and page groups."""

import pytest
from msgspec.structs import replace

from footfall.reports import BadQuestion
from footfall.sites import PageGroup

PATHS = ("/", "/product", "/product/1", "/product/a/2", "/product/a/b/3", "/products_x", "/商品/4")


@pytest.fixture(autouse=True)
def _views(site, feed, at):
    feed(site, *({"url": f"https://example.com{path}", "time": at("10:00")} for path in PATHS))


def rows(answer):
    return dict(row.values() for row in answer["rows"])


@pytest.mark.parametrize(
    ("filter", "paths"),
    [
        ("path=*/product/*", PATHS[2:5]),
        ("path=*/product__x", ()),
        ("path=*/%E5%95%86%E5%93%81/*", PATHS[6:]),
        (r"path=~/[ab]/\d$", PATHS[3:5]),
        ("path!@PRODUCT", ("/", "/商品/4")),
        ("directory==/product/", PATHS[2:5]),
        ("directory==product/a", PATHS[3:5]),
        ("directory==https://example.com/product/a/b/", PATHS[4:5]),
        ("directory:2==/product/", PATHS[2:3]),
    ],
)
def test_a_filter_picks_its_pages(ask, filter, paths):
    assert sorted(rows(ask("by=path&metrics=pageviews", ("filter", filter)))) == list(paths)


@pytest.mark.parametrize(
    "query", ["filter=path=~(", "filter=title=~(?=a)", "by=directory:0", "by=directory:x"]
)
def test_a_bad_expression_or_depth_is_named(ask, query):
    with pytest.raises(BadQuestion, match=r"regular expression|folder depth"):
        ask(query)


def test_a_group_made_today_applies_to_the_past_and_takes_every_spelling(ask, site):
    groups = (PageGroup("Deep", "https://example.com/product/a/*"), PageGroup("商品", "/product/*"))
    site = replace(site, page_groups=(*groups, PageGroup("商品", "/商品/*")))
    found = rows(ask("by=page_group&metrics=pageviews", site=site))
    assert found == {"商品": 3, "Deep": 2, "/": 1, "/products_x": 1}
    assert rows(ask("by=path&metrics=pageviews&filter=page_group==Deep", site=site)).keys() == {*PATHS[3:5]}
