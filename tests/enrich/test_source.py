from collections import Counter
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.browser import BROWSERS, SYSTEMS
from footfall.enrich.campaign import CLICK_IDS
from footfall.enrich.hosts import HostSet
from footfall.enrich.names import CHINESE, chinese
from footfall.enrich.page import parse_page
from footfall.enrich.platforms import PLATFORMS
from footfall.enrich.source import classify, from_app, referrer_host
from footfall.hit import Browser, Source


def arrive(referrer, tags=""):
    page = parse_page(f"https://example.com/{tags}")
    return classify(referrer, page, HostSet(["example.com"]), HostSet(["*.alipay.com"]))


@pytest.mark.parametrize(
    ("referrer", "channel", "source"),
    [
        ("https://www.baidu.com/link?url=abc&wd=&eqid=1", "search", "Baidu"),
        ("https://m.baidu.com/", "search", "Baidu"),
        ("https://www.baidu.com/baidu.php?url=abc", "paid", "Baidu"),
        ("https://bzclk.baidu.com/adrc.php?t=abc", "paid", "Baidu"),
        ("https://tieba.baidu.com/f?kw=x", "social", "Baidu Tieba"),
        ("https://zhidao.baidu.com/search?word=x", "social", "Baidu Zhidao"),
        ("https://pan.baidu.com/", "link", "pan.baidu.com"),
        ("https://yz.m.sm.cn/", "search", "Shenma"),
        ("https://quark.sm.cn/", "search", "Quark"),
        ("https://www.toutiao.com/", "social", "Toutiao"),
        ("https://www.google.com.hk/", "search", "Google"),
        ("https://docs.google.com/", "link", "docs.google.com"),
        ("https://google.example.net/", "link", "google.example.net"),
        ("https://mail.google.com/", "email", "Gmail"),
        ("https://gemini.google.com/", "ai", "Gemini"),
        ("https://chat.deepseek.com/", "ai", "DeepSeek"),
        ("https://mp.weixin.qq.com/", "social", "WeChat"),
        ("https://link.zhihu.com/?target=x", "social", "Zhihu"),
        ("https://wx.mail.qq.com/", "email", "QQ Mail"),
        ("https://mail.example.edu.cn/", "email", "mail.example.edu.cn"),
        ("https://mail.python.org/", "link", "mail.python.org"),
        ("https://www.notexample.com/", "link", "notexample.com"),
        ("android-app://com.google.android.gm/", "email", "Gmail"),
        ("android-app://com.Slack", "social", "Slack"),
        ("android-app://org.example.reader/", "link", "org.example.reader"),
    ],
)
def test_a_referrer_gives_the_channel_and_the_source(referrer, channel, source):
    found = arrive(referrer)
    assert (found.channel, found.source, found.keyword) == (channel, source, "")


@pytest.mark.parametrize(
    "referrer",
    [
        "",
        "https://www.example.com/a",
        "http://EXAMPLE.com.:81?a=/b",
        "https://cashier.alipay.com/",
        "https://www.paypal.com/",
        "https://wx.tenpay.com/",
        "https://open.weixin.qq.com/",
        "https://accounts.google.com/",
        "capacitor://other/home",
        "javascript:alert(1)",
        "javascript://a.com/%0aalert(1)",
        "file:///a",
        "http://[bad/",
        "\x00://\ud83d",
    ],
)
def test_an_own_ignored_or_unreadable_referrer_is_direct(referrer):
    assert arrive(referrer) == Source()


@pytest.mark.parametrize(
    ("referrer", "keyword"),
    [
        ("https://www.baidu.com/s?wd=%D6%D0%CE%C4", "中文"),
        ("https://www.baidu.com/s?wd=%E4%B8%AD%E6%96%87", "中文"),
        ("https://www.baidu.com/s?wd=%D1%A7%CF%B0", "学习"),
        ("https://www.baidu.com/s?wd=%D0%A1%CB%B5", "小说"),
        ("https://www.baidu.com/s?wd=who+is+zed%40example.org", "who is [email]"),
        ("https://www.baidu.com/s?wd=caf%C3%A9", "café"),
        ("https://www.baidu.com/s?ie=utf-8&wd=%D1%A7%CF%B0", "ѧϰ"),
        ("https://www.baidu.com/s?ie=utf-8&wd=%D6%D0%CE%C4", "中文"),
        ("https://www.baidu.com/s?ie=big5&wd=%A4%A4%A4%E5", "中文"),
        ("https://www.baidu.com/s?ie=hex&wd=%D6%D0%CE%C4", "中文"),
        ("https://www.baidu.com/s?wd=%E4%B8%AD%E6%96%87%E4%B8", "中文\ufffd"),
        ("https://m.baidu.com/from=1/s?word=a++c%2B%2B%00", "a c++\ufffd"),
        ("https://www.sogou.com/web?query=%D6%D0%CE%C4", "中文"),
        ("https://m.sogou.com/web/searchList.jsp?keyword=%E4%B8%AD%E6%96%87", "中文"),
        ("https://www.so.com/s?q=中文", "中文"),
        ("https://so.toutiao.com/search?keyword=x", "x"),
        ("https://yandex.ru/search/?text=%D0%B4%D0%B0", "да"),
        ("https://www.google.de/#q=x", "x"),
        ("https://www.google.de/imgres?prev=/images%3Fq%3Dred%2Bfox", "red fox"),
        ("https://www.google.de/search?as_q=a&as_oq=b+c&as_epq=d+e&as_eq=f", 'a b OR c "d e" -f'),
    ],
)
def test_search_words_are_read_in_their_charset(referrer, keyword):
    assert arrive(referrer).keyword == keyword


@pytest.mark.parametrize(
    ("referrer", "stored"),
    [
        ("https://u:abc@other.com/reset?token=abc&email=a@example.com", "https://other.com/reset"),
        ("http://Other.com/%E4%B8%AD?id=7&s=1#top", "http://other.com/中?id=7"),
        ("https://www.baidu.com/link?url=abc&id=1", "https://www.baidu.com/link"),
        ("https://m.baidu.com/from=1a/pu=sz@1,cuid@AAAA/s?word=kw", "https://m.baidu.com/s"),
        ("https://m.baidu.com/from=1a/baiduid=AAAA/w=0_10_/t=iphone/tc?id=1", "https://m.baidu.com/tc"),
        ("https://m.sogou.com/web/uID=AAAA/tc", "https://m.sogou.com/web/tc"),
        ("https://zhidao.baidu.com/ssid=0/cuid%3DAAAA/question/1", "https://zhidao.baidu.com/question/1"),
        ("https://mail.qq.com/inbox/abc?sid=abc", "https://mail.qq.com/"),
        ("https://chatgpt.com/c/abc", "https://chatgpt.com/"),
        ("android-app://com.tencent.mm", ""),
        ("https://other.com/" + "a" * 1500, "https://other.com/" + "a" * 982),
    ],
)
def test_the_stored_referrer_is_a_web_page_without_secrets(referrer, stored):
    assert arrive(referrer).referrer == stored


@pytest.mark.parametrize(
    ("referrer", "tags", "channel", "source"),
    [
        ("", "?utm_source=partner", "link", "partner"),
        ("", "?utm_source=chatgpt.com", "ai", "ChatGPT"),
        ("", "?UTM_SOURCE=Weixin", "social", "WeChat"),
        ("", "?hmsr=%B0%D9%B6%C8&hmpl=CPC", "paid", "Baidu"),
        ("", "?utm_source=shop&utm_medium=paid_social", "paid", "shop"),
        ("", "?utm_source=shop&utm_medium=download", "link", "shop"),
        ("", "?utm_source=newsletter", "email", "newsletter"),
        ("", "#/a?utm_source=weekly&utm_medium=email", "email", "weekly"),
        ("https://example.com/", "#hmsr=weibo", "social", "Weibo"),
        ("https://t.co/", "?utm_campaign=launch", "social", "X"),
        ("https://www.baidu.com/", "?bd_vid=123", "paid", "Baidu"),
        ("https://www.facebook.com/", "?fbclid=123", "social", "Facebook"),
        ("", "?utm_source=&algorithm=x", "direct", ""),
    ],
)
def test_a_campaign_wins_over_the_referrer(referrer, tags, channel, source):
    found = arrive(referrer, tags)
    assert (found.channel, found.source) == (channel, source)


def test_tongji_tags_win_over_utm_tags():
    found = arrive("", "?utm_source=a&hmsr=s&utm_medium=m&hmcu=%E6%98%A5&utm_term=b#hmkw=t&hmci=c")
    assert found == Source("link", "s", "", "", "s", "m", "春", "t", "c")


def test_a_click_id_means_paid_and_is_not_kept():
    assert arrive("", "?gclid=abc") == Source("paid", "Google")


def test_an_app_is_the_source_of_a_visit_without_a_referrer():
    assert from_app(Browser("WeChat", "8", "iOS", "phone")) == Source("social", "WeChat")
    assert from_app(Browser("Douyin")) == Source("social", "Douyin")
    assert {from_app(Browser(name)) for name in ("Chrome", "Quark", "QQ Browser", "Brave", "")} == {Source()}


def test_the_block_list_sees_a_canonical_host():
    assert referrer_host("HTTPS://u@Spam.Example.:443/a") == "spam.example"
    assert referrer_host("no address") == ""


def test_every_pattern_in_the_table_leads_to_its_own_row():
    for platform in PLATFORMS:
        hosts = [host.replace("*.", "a.").replace(".*", ".co.uk") for host in platform.hosts.split()]
        apps = [f"android-app://{app}" for app in platform.apps.split()]
        for referrer in [f"https://{host}/" for host in hosts] + apps:
            found = arrive(referrer)
            assert (found.channel, found.source) == (platform.channel, platform.name), referrer
    assert max(Counter(host for platform in PLATFORMS for host in platform.hosts.split()).values()) == 1


def test_every_chinese_name_and_click_id_belongs_to_a_name_in_use():
    names = {platform.name for platform in PLATFORMS} | {*BROWSERS, *SYSTEMS}
    assert {*CHINESE, *CLICK_IDS.values()} - names == {"Android Browser", "Maxthon", "Samsung Internet"}
    assert [chinese(name) for name in ("Baidu", "HarmonyOS", "Firefox")] == ["百度", "鸿蒙", "Firefox"]


@given(st.text("中文网站统计学习分析工具的了是", min_size=3), st.sampled_from(["utf-8", "gbk"]))
def test_chinese_words_survive_a_declared_charset(words, charset):
    assert (
        arrive(f"https://www.baidu.com/s?wd={quote(words, encoding=charset)}&ie={charset}").keyword == words
    )


@given(
    st.sampled_from(["", "http://", "https://baidu.com/s?wd="]), st.text(st.characters(exclude_categories=()))
)
def test_any_referrer_gives_a_storable_source(start, rest):
    found = arrive(start + rest)
    assert found.referrer == "" or found.referrer.startswith(("http://", "https://"))
    assert b"\x00" not in (found.source + found.referrer + found.keyword).encode()


@pytest.mark.parametrize(
    ("referrer", "tags", "expected"),
    [
        ("", "?hmsr=baidu&hmmd=cpc&hmpl=plan1", ("paid", "Baidu", "cpc", "plan1")),
        ("", "?hmsr=baidu&hmmd=cpc&hmpl=plan1&hmcu=unit", ("paid", "Baidu", "cpc", "unit")),
        ("", "?yclid=YSS.1", ("paid", "Yahoo", "", "")),
        ("", "?yclid=1234", ("paid", "Yandex", "", "")),
        ("", "?id=3?utm_source=a&utm_campaign=why?", ("link", "a", "", "why?")),
        ("", "?ref=producthunt", ("link", "producthunt", "", "")),
        ("", "?ref=zhihu.com", ("social", "Zhihu", "", "")),
        ("", "?ref=X7K29QP1", ("direct", "", "", "")),
        ("https://example.com/a", "?ref=footer", ("direct", "", "", "")),
        ("https://www.baidu.com/", "?ref=producthunt", ("search", "Baidu", "", "")),
    ],
)
def test_other_ways_of_tagging_a_link(referrer, tags, expected):
    found = arrive(referrer, tags)
    assert (found.channel, found.source, found.utm_medium, found.utm_campaign) == expected


def test_an_email_address_in_a_tag_is_masked():
    found = arrive("", "?utm_source=mail&utm_content=zed@example.org&utm_term=to%20zed%40163.com")
    assert (found.utm_content, found.utm_term) == ("[email]", "to [email]")
