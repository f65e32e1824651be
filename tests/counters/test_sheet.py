import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.counters.sheet import BadSheet, read
from footfall.counters.starting import StartingValues
from footfall.sites import Site

SITE = Site(name="Example", hosts=("example.com",))
CLEAN = "page,pageviews,visitors\nsite,50000,7000\n/文章/你好,1234,\n/?p=12,5,\n"
VALUES = StartingValues(50000, 7000, {"/文章/你好": 1234, "/?p=12": 5})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1234", "1.234"),
        "Page views, 2026\n,,\n\n" + CLEAN.replace("\n", "\n\n") + "Exported on 1/2/2027\n",
        CLEAN.replace("1234", '"1,234"').replace("50000", "50 000").replace(",5,", ",5.0,"),
        CLEAN.replace("1234", "1.234E+03"),
        CLEAN + "page,pageviews,visitors\n",
        "序号,页面URL,访客数(UV),浏览量（PV）\n1,https://example.com/文章/你好,9,1234\n2,example.com/?p=12,1,5\n,合计,7000,50000",
        "Page,Page Path,PAGE_VIEWS,UV\nHi,/%E6%96%87%E7%AB%A0/你好,1000,\nHi,/文章/你好?utm_source=x,234,\n"
        "Old,/?p=12,5,\n,Total,50000,7000",
        "路径,阅读量,访客\n全站,50000,7000\n文章/你好,1234\n/?p=12,5\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text, encoding):
    assert read(text.encode(encoding), SITE) == VALUES


def test_without_a_row_for_the_site_its_views_are_the_pages_sum():
    assert read(b"/a,1\n/b,20\n", SITE) == StartingValues(21, 0, {"/a": 1, "/b": 20})


def test_a_header_alone_clears_the_values():
    assert read(b"page,pageviews\n", SITE) == StartingValues(0, 0, {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No columns"),
        ("name,price\nbook,12\n", "No columns"),
        ("PK\x03\x04", "workbook"),
        ("page,views\n/a,1,234\n", "Line 2: it has more cells"),
        ("/a,500,123\n", "Line 1: it has more cells"),
        ("page,views,visitors\n/a,1,234\n", "Line 2: 234 visitors cannot make 1 views"),
        ("page,views\n\n/a,1.2万\n", "Line 3: '1.2万' is not a count"),
        ("page,views\n/a,1.23E+06\n", "not a count"),
        ("page,views\n/a,1.5\n", "not a count"),
        ("page,views\n/a,-1\n", "not a count"),
        ("page,views\n/a,\n", "no number of views"),
        ("page,views,visitors\nsite,,5\n", "no number of views"),
        ("page,views\nMy first post,12\n", "'My first post' is not a page"),
        ('page,views\n"/a,1\n/b,2\n', "quotation mark"),
        ("page,views\nsite,5\ntotal,6\n", "second row for the whole site"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(text, cause):
    with pytest.raises(BadSheet, match=cause):
        read(text.encode(), SITE)


@given(
    st.dictionaries(st.text('ab/,;|"中文', max_size=8).map("/".__add__), st.integers(0, 10**9), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["", ",", ".", " ", "\xa0", "'"]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(pages, delimiter, mark):
    rows = [(path, f"{views:,}".replace(",", mark)) for path, views in pages.items()]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([("URL", "Views"), *rows])
    assert read(file.getvalue().encode("utf-8-sig"), SITE).pages == pages


@given(st.binary() | st.text('/a1,;"\n\r\0 .').map(lambda text: f"page,pv\n{text}".encode()))
def test_any_bytes_give_values_or_a_reason(data):
    with suppress(BadSheet):
        values = read(data, SITE)
        assert all(path.startswith("/") and views >= 0 for path, views in values.pages.items())
