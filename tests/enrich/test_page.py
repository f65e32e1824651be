from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.page import LONGEST_PATH, Page, canonical_path, parse_page

SITE = "https://example.com"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJzZWNyZXQifQ.c2lnbmF0dXJl"


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("", "/"),
        ("/中文", "/中文"),
        ("/%E4%B8%AD%e6%96%87", "/中文"),
        ("/%D6%D0%CE%C4", "/中文"),
        ("/%D1%A7%CF%B0/%D0%A1%CB%B5", "/学习/小说"),
        ("/%C4%BF%C2%BC", "/目录"),
        ("/%C5%AE%D7%B0?title=%CF%B5%CD%B3", "/女装?title=系统"),
        ("/pkg/vue@3.5.0-beta.rc", "/pkg/vue@3.5.0-beta.rc"),
        ("/npm/a@v1.2-next.min.js", "/npm/a@v1.2-next.min.js"),
        ("/index.php?s=/news/12.html&from=qq", "/index.php?s=/news/12.html"),
        ("/index.php?s=%2Fproduct%2F7.html", "/index.php?s=/product/7.html"),
        ("/?r=site/about&q=node/12&m=vod-detail-1.html", "/?m=vod-detail-1.html&q=node/12&r=site/about"),
        ("/?s=search+words&q=a&next=/account", "/"),
        ("/a%20b/%7Euser", "/a b/~user"),
        ("/a%2fb", "/a%2Fb"),
        ("/a%252Fb", "/a%252Fb"),
        ("/100%25", "/100%25"),
        ("/what%3F%23", "/what%3F%23"),
        ("/100%", "/100%"),
        ("/%zz/%ff/%E4", "/%zz/%FF/%E4"),
        ("/%%34%31", "/%2541"),
        ("/a%00%0a%E2%80%AE", "/a%00%0A%E2%80%AE"),
        ("/a\x00\ud83d", "/a\ufffd\ufffd"),
        ("/?p=12", "/?p=12"),
        ("/?p=13", "/?p=13"),
        ("/show.php?from=timeline&id=7", "/show.php?id=7"),
        ("/show.asp?ID=7&p=", "/show.asp?ID=7"),
        ("/forum.php?tid=5&mod=viewthread&extra=1", "/forum.php?mod=viewthread&tid=5"),
        ("/w?title=%E4%B8%AD+a%26b", "/w?title=中 a%26b"),
        ("/?news/12.html", "/?news/12.html"),
        ("/a?utm_source=x&gclid=1&1699999999", "/a"),
        ("/a#top", "/a"),
        ("/#/", "/"),
        ("/#!/%20", "/"),
        ("/#/a", "/#/a"),
        ("/#!/%E4%B8%AD?sort=1&id=2#top", "/#!/中?id=2"),
        ("/logo@2x.png", "/logo@2x.png"),
        ("/@name@mastodon.social/1", "/@name@mastodon.social/1"),
    ],
)
def test_a_page_has_one_readable_form(address, path):
    assert parse_page(SITE + address).path == path
    assert canonical_path(SITE + address) == canonical_path(address) == canonical_path(path) == path


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("/reset?token=abc&email=a@example.com", "/reset"),
        ("/#/reset?token=abc", "/#/reset"),
        ("/cb#access_token=abc", "/cb"),
        ("/#/access_token=abc&state=1", "/"),
        ("/#/cb/code=abc", "/#/cb"),
        ("/a;jsessionid=abc?id=1", "/a?id=1"),
        ("/a?id=1;jsessionid=abc", "/a?id=1"),
        ("/(S(abc))/a.aspx", "/a.aspx"),
        ("/token%3Dabc", "/"),
        ("/#/code%3Dabc", "/"),
        ("/reset&token=abc", "/reset"),
        ("/reset%3Ftoken%3Dabc", "/reset"),
        ("/?page=%2Freset%3Ftoken%3Dabc", "/?page=/reset"),
        ("/user?id=a%40example.com", "/user"),
        (f"/user?id={JWT}", "/user"),
        ("/?s=/reset/token=abc", "/?s=/reset"),
        ("/?s=/u/a@126.com?key=abc", "/?s=/u/[email]"),
        (f"/verify/{JWT}", "/verify/[token]"),
        ("/unsubscribe/a.b%40163.com/done", "/unsubscribe/[email]/done"),
    ],
)
def test_secrets_in_an_address_are_dropped(address, path):
    assert parse_page(f"https://user:abc@example.com{address}") == Page("example.com", path)


def test_a_site_keeps_its_own_parameters_too():
    url = f"{SITE}/a?sku=9&id=1&x=2&%E9%A1%B5=3#/b?SKU=8"
    assert parse_page(url, ("Sku", "页")).path == "/a?id=1&sku=9&页=3#/b?SKU=8"
    assert parse_page(url).path == "/a?id=1#/b"


def test_a_long_page_is_cut_after_decoding():
    assert parse_page(f"{SITE}/{quote('中' * 800)}").path == "/" + "中" * 800
    assert parse_page(f"{SITE}/{'a' * 100_000}").path == "/" + "a" * (LONGEST_PATH - 1)


def test_a_typed_path_needs_no_slash():
    assert canonical_path(" posts/%E4%B8%AD \n") == "/posts/中"


@pytest.mark.parametrize(
    "url", ["", "/a", "example.com", "file:///C:/page.html", "javascript:alert(1)", "https:///a", "http://[/"]
)
def test_only_a_web_address_is_a_page(url):
    with pytest.raises(ValueError, match="must begin with http"):
        parse_page(url)


def test_an_apps_own_page_is_a_page():
    assert parse_page("capacitor://localhost/home") == Page("localhost", "/home")


WORDS = [
    "é",
    "à",
    "café",
    "Größe",
    "łódź",
    "Việt",
    "știri",
    "да",
    "я",
    "Қазақ",
    "π",
    "νέα",
    "Հայ",
    "עם",
    "خبر",
    "©",
    "«Да»",
    "m²",
]


@given(
    st.text(st.characters(categories=["L", "N"], min_codepoint=0x800), min_size=1) | st.sampled_from(WORDS)
)
def test_escaped_and_plain_text_are_one_page(name):
    assert parse_page(f"{SITE}/{quote(name)}").path == f"/{name}"


PIECES = [
    *"/?#&=%+;! a2F中",
    "%25",
    "%2F",
    "%34",
    "%E4",
    "%B8%AD",
    "%D6%D0",
    "%00",
    "%26",
    "id=",
    "#/",
    "s=/",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_stored_path_finds_itself_as_a_filter(rest):
    path = parse_page(f"{SITE}/{rest}").path
    assert canonical_path(path) == path
