"""From the bytes of a log to hits."""

import gzip
import io
from datetime import UTC, datetime, timedelta, timezone

import apachelogs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.load.logs import line as lines
from footfall.load.logs.file import LONGEST_LINE, LogFile, NotALog
from footfall.load.logs.views import Views
from footfall.settings import CdnSettings, Settings
from footfall.sites import Site
from tests.serving import CHROME

SITE = Site(name="Example", hosts=("example.com", "blog.example.com"), exclude_paths=("/admin/*",))
STAMP = "02/Jan/2024:15:04:05 +0800"


def line(target="/", method="GET", status=200, ip="203.0.113.7", stamp=STAMP, tail=f' "-" "{CHROME}"'):
    return f'{ip} - - [{stamp}] "{method} {target} HTTP/1.1" {status} 512{tail}\n'.encode()


def read(*contents, host=""):
    views = Views(SITE, Settings(), CdnSettings(), lambda _: b"key", host)
    hits = list(views.of([LogFile("access.log", io.BytesIO(content)) for content in contents]))
    return hits, +views.skipped


def only(content, **options):
    (hit,), _ = read(content, **options)
    return hit


def receipts(*contents):
    return [hit.receipt for hit in read(*contents)[0]]


def test_a_combined_line_gives_the_page_the_time_the_source_and_the_browser():
    hit = only(line("/a?id=7&token=x", tail=f' "https://www.baidu.com/s?wd=%D6%D0%CE%C4" "{CHROME}"'))
    assert (hit.type, hit.host, hit.path, hit.ip) == ("pageview", "example.com", "/a?id=7", "203.0.113.0")
    assert hit.time == datetime(2024, 1, 2, 7, 4, 5, tzinfo=UTC).timestamp()
    assert (hit.source.source, hit.source.keyword, hit.user_agent) == ("Baidu", "中文", CHROME)


def test_formats_are_told_apart_line_by_line():
    tails = ["", " 0.003", f' "-" "{CHROME}"', f' "-" "{CHROME}" "-" rt=0.003 "a b"', r' "" "a \"b\" \x22"']
    hits, _ = read(b"".join(line(tail=tail) for tail in tails))
    assert [hit.user_agent for hit in hits] == [None, None, CHROME, CHROME, 'a "b" "']


@pytest.mark.parametrize(
    "target", ["/中文", "/%E4%B8%AD%E6%96%87", r"/\xE4\xB8\xAD\xe6\x96\x87", r"/\xD6\xD0\xCE\xC4"]
)
def test_a_page_is_the_same_however_it_is_escaped(target):
    assert only(line(target)).path == "/中文"


@pytest.mark.parametrize(
    ("logged", "reason"),
    [
        (line(method="POST"), "not_get"),
        (line(method="HEAD"), "not_get"),
        (rb'203.0.113.7 - - [02/Jan/2024:15:04:05 +0800] "\x16\x03\x01" 400 0 "-" "-"' + b"\n", "not_get"),
        (line(status=301), "unsuccessful"),
        (line(status=404), "unsuccessful"),
        (line("/app.JS?v=2"), "asset"),
        (line("/a.jpg!thumb"), "asset"),
        (line("/.git/config"), "asset"),
        (line("/admin/users"), "excluded_path"),
        (line("http://example.org/"), "wrong_host"),
        (line(ip="example.org:443 203.0.113.7"), "wrong_host"),
        (line("*"), "malformed"),
        (line(stamp="31/Feb/2024:15:04:05 +0800"), "bad_time"),
        (line(stamp="01/Jan/1970:00:00:00 +0000"), "bad_time"),
        (line(stamp="01/Jan/2099:00:00:00 +0000"), "bad_time"),
        (line(ip="crawler.example.org"), "bad_address"),
        (line()[:-20] + b"\n", "unreadable"),
        (line("/" + r"\x16" * 5000)[:-140] + b"\n", "unreadable"),
        (line(r"/a\xZZ"), "unreadable"),
        pytest.param(line("/" + "a" * 3 * LONGEST_LINE), "unreadable", id="overlong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_line_that_is_no_page_view_is_counted_by_its_reason(logged, reason):
    hits, skipped = read(logged + line("/next"))
    assert ([hit.path for hit in hits], skipped) == (["/next"], {reason: 1})


@pytest.mark.parametrize("target", ["/a.html", "/a.php?f=b.js", "/people/john.doe", "/v1.2", "/vue.js/"])
def test_a_dot_does_not_make_an_asset(target):
    assert read(line(target, status=304))[1] == {}


@pytest.mark.parametrize(
    ("peer", "field", "ip", "behind_proxy"),
    [
        ("127.0.0.1", "198.51.100.1, 114.114.114.114", "114.114.114.0", True),
        ("223.5.5.5", "114.114.114.114", "223.5.5.0", True),
        ("223.5.5.5", "-", "223.5.5.0", False),
        ("223.5.5.5", "0.003", "223.5.5.0", False),
        ("::1", "240e:1:2:3::4", "240e:1:2::", False),
    ],
)
def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(peer, field, ip, behind_proxy):
    hit = only(line(ip=peer, tail=f' "-" "{CHROME}" "{field}"'))
    assert (hit.ip, hit.untrusted_proxy) == (ip, behind_proxy)


def test_the_host_is_the_lines_own_or_else_the_one_given():
    assert only(line(), host="blog.example.com").host == "blog.example.com"
    assert only(line(ip="blog.example.com:443 203.0.113.7")).host == "blog.example.com"


CLEAN = line("/a") + line("/a") + line("/b")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b" \n\n"),
        b"\xef\xbb\xbf" + CLEAN,
        "一月的日志\n\n".encode() + CLEAN,
        b"\0" * 100 + CLEAN,
        CLEAN.rstrip(),
        gzip.compress(CLEAN[:100]) + gzip.compress(CLEAN[100:]),
    ],
    ids=["crlf", "cr", "blanks", "bom", "title", "copytruncate", "no last newline", "gzip"],
)
def test_receipts_are_the_same_however_the_file_was_saved_and_differ_for_identical_lines(saved):
    assert receipts(saved) == receipts(CLEAN)
    assert len(set(receipts(saved))) == 3


def test_a_file_cut_at_any_byte_of_its_last_line_gives_no_receipt_that_the_whole_one_lacks():
    whole = line("/a", tail=f' "-" "{CHROME}" "-"') * 2
    expected = set(receipts(whole))
    assert all(set(receipts(whole[:end])) <= expected for end in range(len(whole) // 2, len(whole)))


def test_files_are_merged_by_time():
    def at(*minutes):
        return b"".join(line(f"/{minute}", stamp=f"02/Jan/2024:15:0{minute}:00 +0800") for minute in minutes)

    assert [hit.path for hit in read(at(5), at(2, 4), at(1, 3))[0]] == ["/1", "/2", "/3", "/4", "/5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04\x14\x00", "archive"),
        (b"2024/01/02 15:04:05 [error] 7#7: *1 open() failed\n", "error log"),
        (b'{"remote_addr": "203.0.113.7"}\n' * 2000, "JSON"),
        ("\n页面,浏览量\n".encode(), "line 2 begins '页面,浏览量'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_access_log_is_named_with_the_cause_before_any_hit(content, cause):
    files = [LogFile("good.log", io.BytesIO(CLEAN)), LogFile("other", io.BytesIO(content))]
    with pytest.raises(NotALog, match=f"^other is not an access log.*{cause}"):
        next(Views(SITE, Settings(), CdnSettings(), lambda _: b"key").of(files))


def test_an_empty_file_is_no_error():
    assert read(b"", gzip.compress(b""), b"\n") == ([], {})


def escaped(data):
    """As Apache writes it."""
    special = {34: r"\"", 92: r"\\"}
    return "".join(
        special.get(byte) or (chr(byte) if 32 <= byte < 127 else rf"\x{byte:02x}") for byte in data
    )


@given(
    st.datetimes(datetime(2000, 1, 2), datetime(2090, 1, 1)),  # noqa: DTZ001
    st.integers(-48, 56),
    st.sampled_from(["-", "ann", "ann lee", '""']),
    st.lists(st.binary(max_size=8).map(escaped), min_size=3, max_size=3),
)
def test_a_line_reads_as_the_librarys_own_parser_reads_it(moment, quarters, user, texts):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    text = '::1 - {} [{:%d/%b/%Y:%H:%M:%S %z}] "GET /{}" 200 - "r{}" "a{}"'.format(user, moment, *texts)
    ours, theirs = lines.parse(text), apachelogs.parse(apachelogs.COMBINED, text, "utf-8", "replace")
    assert lines.seconds(ours.stamp) == theirs.request_time.timestamp()
    assert lines.header(ours.request) == theirs.request_line
    assert lines.header(ours.referrer) == theirs.headers_in["Referer"]
    assert lines.header(ours.user_agent) == theirs.headers_in["User-Agent"]


@given(st.integers(0, len(line()) - 2), st.integers(0, 5), st.binary(max_size=5))
def test_a_damaged_line_is_a_hit_or_is_counted_as_skipped(at, length, junk):
    damaged = (line()[:at] + junk + line()[at + length :]).replace(b"\n", b"").replace(b"\r", b"")
    hits, skipped = read(line() + damaged + b"\n")
    assert len(hits) + skipped.total() == 2
