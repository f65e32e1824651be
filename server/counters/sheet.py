"""Reads starting values from a CSV file, as people and spreadsheets save one."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..enrich.page import canonical_path
from ..sites import Site
from .starting import StartingValues

MAX_BYTES = 32 * 2**20
MAX_PAGES = 200_000
MAX_COUNT = 10**12
HEADER_LINES = 50  # how far down the header may stand

# Names as `_name` folds them. Where several match, the first wins: a column "page" may hold titles.
_PAGE: tuple[str, ...] = (
    "url",
    "pageurl",
    "页面url",
    "网址",
    "链接",
    "页面地址",
    "path",
    "pagepath",
    "路径",
    "页面路径",
)
_PAGE += ("link", "permalink", "address", "地址", "page", "pages", "页面", "受访页面")
_VIEWS: tuple[str, ...] = (
    "pageviews",
    "pageview",
    "views",
    "pv",
    "pagepv",
    "浏览量",
    "浏览次数",
    "阅读量",
    "阅读数",
)
_VIEWS += ("访问量", "count", "hits", "次数")
_VISITORS = ("visitors", "uniquevisitors", "uv", "siteuv", "访客数", "访客", "独立访客", "访问人数")
_WHOLE_SITE = ("site", "total", "totals", "grandtotal", "sum", "全站", "网站", "合计", "总计")

_COUNT = re.compile(
    r"(?P<digits>\d{1,15}|[1-9]\d{0,2}(?P<mark>[,. '’])(?:\d{2,3}(?P=mark)){0,3}\d{3})(?:[.,]00?)?", re.ASCII
)
_EXPONENT = re.compile(r"(\d)[.,](\d{1,12})[eE]\+?(\d\d?)", re.ASCII)
_PAGE_STARTS = ("/", "http://", "https://")
_BARE_HOST = re.compile(r"(?://)?(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?/")


class BadSheet(ValueError):
    """The message names the line, the cause and the fix."""


class _Columns(NamedTuple):
    page: int
    views: int
    visitors: int | None
    width: int


def read(data: bytes, site: Site) -> StartingValues:
    """Rows that name one page are added up. Without a row for the site, its views are the pages' sum."""
    text = _text(data)
    delimiter, header, columns = _layout(text[:100_000])
    pages = Counter[str]()
    whole: tuple[int, int] | None = None
    for line, row in _rows(text, delimiter):
        try:
            if line <= header or not (entry := _entry(row, columns)):
                continue
            page, views, visitors = entry
            if _name(page) not in _WHOLE_SITE:
                pages[_path(page, site)] += views
            elif whole in (None, (views, visitors)):
                whole = views, visitors
            else:
                raise BadSheet("this is a second row for the whole site. Keep one.")
        except BadSheet as error:
            raise BadSheet(f"Line {line}: {error}") from None
        if len(pages) > MAX_PAGES:
            raise BadSheet(f"The file names more than {MAX_PAGES:,} pages.")
    return StartingValues(*(whole or (pages.total(), 0)), dict(pages))


def _text(data: bytes) -> str:
    from charset_normalizer import from_bytes  # large, and few workers ever need it

    if len(data) > MAX_BYTES:
        raise BadSheet(f"The file is larger than {MAX_BYTES >> 20} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadSheet("This is a workbook or an archive. Save the sheet as CSV UTF-8.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=1).best()
    if text is None:
        raise BadSheet("The file's encoding is not known. Save it as CSV UTF-8.")
    return str(text)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise BadSheet(f"Line {reader.line_num}: {error}. Is a quotation mark left open?") from None


def _layout(text: str) -> tuple[str, int, _Columns]:
    """The delimiter, the last line before the data, and the columns."""
    top = [(mark, *numbered) for mark in "\t;,，|" for numbered in islice(_rows(text, mark), HEADER_LINES)]
    for delimiter, line, row in top:
        if columns := _header(row):
            return delimiter, line, columns
    for delimiter, _, row in sorted(top, key=lambda candidate: candidate[1]):
        if len(row) > 1 and (_is_page(row[0]) or _name(row[0]) in _WHOLE_SITE) and row[1][:1].isdigit():
            return delimiter, 0, _Columns(page=0, views=1, visitors=None, width=2)
    raise BadSheet(
        "No columns of pages and their views were found. "
        "Begin the file with the header page,pageviews (or 页面,浏览量)."
    )


def _header(row: list[str]) -> _Columns | None:
    names = [_name(cell) for cell in row]
    page, views, visitors = (
        next((names.index(name) for name in known if name in names), None)
        for known in (_PAGE, _VIEWS, _VISITORS)
    )
    if page is None or views is None:
        return None
    return _Columns(page, views, visitors, len(row))


def _entry(row: list[str], columns: _Columns) -> tuple[str, int, int] | None:
    """The page, its views and its visitors; None for a blank row, a note or the header again."""
    page, views, visitors = (row[at] if at is not None and at < len(row) else "" for at in columns[:3])
    if "\n/" in page or "\nhttp" in page:
        raise BadSheet("several rows have run into one cell. Is a quotation mark left open above?")
    if not views:
        if page.startswith(_PAGE_STARTS) or _name(page) in _WHOLE_SITE:
            raise BadSheet(f"{_shown(page)} has no number of views. Give it one, if only 0.")
        return None
    if not views[0].isdigit() and _header(row):
        return None
    counts = _count(views), 0 if visitors in ("", "-", "--") else _count(visitors)
    if any(row[columns.width :]):
        raise BadSheet('it has more cells than are named. Add a header for them, or put "1,234" in quotes.')
    if counts[1] > counts[0]:
        raise BadSheet(f'{visitors} visitors cannot make {views} views. Write 1234 or "1,234", with quotes.')
    return page, *counts


def _count(cell: str) -> int:
    """Counts are whole, so a mark before three digits groups thousands, whichever mark it is."""
    if (short := _EXPONENT.fullmatch(cell)) and len(short[2]) == int(short[3]):  # no digit was rounded away
        cell = short[1] + short[2]
    number = _COUNT.fullmatch(unicodedata.normalize("NFKC", cell))
    if number and (count := int(re.sub(r"\D", "", number["digits"]))) <= MAX_COUNT:
        return count
    raise BadSheet(f"{_shown(cell)} is not a count. Write a whole number in full, such as 12345.")


def _path(page: str, site: Site) -> str:
    if not _is_page(page):
        raise BadSheet(f"{_shown(page)} is not a page. Give a path such as /about, a URL, or the word site.")
    if _BARE_HOST.match(page):
        page = "https://" + page.removeprefix("//")
    return canonical_path(page, site.keep_parameters)


def _is_page(cell: str) -> bool:
    return cell.startswith(_PAGE_STARTS) or ("/" in cell and not re.search(r"[\s<>]", cell))


def _name(cell: str) -> str:
    """`Page Views`, `page_views` and `浏览量（PV）` without their case, marks and remarks."""
    return re.sub(r"\(.*\)|[\s_:#\ufeff-]", "", unicodedata.normalize("NFKC", cell[:50]).casefold())


def _shown(cell: str) -> str:
    return repr(cell[:80])
