import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.enrich.browser import identify
from footfall.hit import Browser

BLINK = "AppleWebKit/537.36 (KHTML, like Gecko)"
CHROME = f"{BLINK} Chrome/126.0.0.0"
WINDOWS = f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {CHROME} Safari/537.36"
WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
IPHONE = f"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) {WEBKIT} Mobile/15E148"
SAFARI = f"{WEBKIT} Version/17.5 Mobile/15E148 Safari/604.1"
ARK = f"OpenHarmony 5.0) {CHROME} Safari/537.36 ArkWeb/4.1.6.1"


def android(model="V2309A Build/UP1A.231005.007", tail=""):
    return f"Mozilla/5.0 (Linux; Android 14; {model}) {CHROME} Mobile Safari/537.36 {tail}".strip()


@pytest.mark.parametrize(
    ("tail", "browser", "version"),
    [
        ("MQQBrowser/6.2 TBS/046011 MicroMessenger/8.0.49.2600(0x28003133) NetType/WIFI", "WeChat", "8"),
        ("wxwork/4.1.22 MicroMessenger/7.0.1", "WeCom", "4"),
        ("MQQBrowser/6.2 V1_AND_SQ_9.0.0_5282_YYB_D QQ/9.0.0.14110 Sonic/2.0.0", "QQ", "9"),
        ("MQQBrowser/15.1", "QQ Browser", "15"),
        ("UCBrowser/16.5.8.1309", "UC Browser", "16"),
        ("Quark/7.1.5.610", "Quark", "7"),
        ("T7/13.60 SP-engine/2.98.0 baiduboxapp/13.60.0.10 (Baidu; P1 14)", "Baidu App", "13"),
        ("SogouMSE,SogouMobileBrowser/12.1.5", "Sogou Browser", "12"),
        ("QihooBrowser/4.0.10", "360 Browser", "4"),
        ("HuaweiBrowser/15.0.4.312", "Huawei Browser", "15"),
        ("XiaoMi/MiuiBrowser/18.4.30", "Xiaomi Browser", "18"),
        ("VivoBrowser/20.8.0.0", "vivo Browser", "20"),
        ("HeyTapBrowser/40.8.33.1", "OPPO Browser", "40"),
        ("UCBS/3.22 AliApp(DingTalk/7.6.0) com.alibaba.android.rimet/37 UCBrowser/1.0", "DingTalk", "7"),
        ("UCBrowser/11.0 Nebula AliApp(AP/10.5.96) AlipayClient/10.5.96", "Alipay", "10"),
        ("aweme_300200 JsSdk/1.0 AppName/aweme BytedanceWebview/d8a21c6", "Douyin", ""),
        ("Weibo (vivo-V2309A__weibo__14.6.2__android__android14)", "Weibo", "14"),
        ("Lark/7.20.6 LarkLocale/zh_CN", "Feishu", "7"),
        ("MetaIAB Facebook", "Facebook", ""),
        ("EdgA/126.0.0.0", "Edge", "126"),
        ("", "Chrome", "126"),
    ],
)
def test_a_browser_or_app_has_its_own_name(tail, browser, version):
    assert identify(android(tail=tail)) == Browser(browser, version, "Android", "phone")


@pytest.mark.parametrize(
    ("user_agent", "expected"),
    [
        (WINDOWS, ("Chrome", "126", "Windows", "desktop")),
        (f"{WINDOWS} Edg/125.0.0.0", ("Edge", "125", "Windows", "desktop")),
        (f"{WINDOWS} SE 2.X MetaSr 1.0", ("Sogou Browser", "", "Windows", "desktop")),
        (f"{WINDOWS} QIHU 360SE", ("360 Browser", "", "Windows", "desktop")),
        (f"{IPHONE} MicroMessenger/8.0.49", ("WeChat", "8", "iOS", "phone")),
        (IPHONE, ("iOS WebView", "", "iOS", "phone")),
        (f"Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) {SAFARI}", ("Safari", "17", "iOS", "tablet")),
        (
            f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Version/17.5 Safari/605.1.15",
            ("Safari", "17", "macOS", "desktop"),
        ),
        (
            "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
            ("Firefox", "128", "Linux", "desktop"),
        ),
        (
            "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; Tablet PC 2.0)",
            ("Internet Explorer", "8", "Windows", "desktop"),
        ),
        (android("HarmonyOS; NOH-AN00; HMSCore 6.13"), ("Chrome", "126", "HarmonyOS", "phone")),
        (
            f"Mozilla/5.0 (Phone; {ARK} Mobile HuaweiBrowser/5.0.4",
            ("Huawei Browser", "5", "HarmonyOS NEXT", "phone"),
        ),
        (f"Mozilla/5.0 (PC; {ARK} HuaweiBrowser/5.0.4", ("Huawei Browser", "5", "HarmonyOS NEXT", "desktop")),
        (
            f"Mozilla/5.0 (Linux; Android 10; K) {CHROME} Safari/537.36",
            ("Chrome", "126", "Android", "tablet"),
        ),
        (android("BAH3-W09", "Quark/7.1"), ("Quark", "7", "Android", "tablet")),
        (android("Coolpad 8675"), ("Chrome", "126", "Android", "phone")),
        (android("MiTV4A"), ("Chrome", "126", "Android", "")),
    ],
)
def test_the_system_and_the_device_are_named(user_agent, expected):
    assert identify(user_agent) == Browser(*expected)


@pytest.mark.parametrize(
    "user_agent",
    [
        "",
        "curl/8.5.0",
        "python-requests/2.32.3",
        "Mozilla/5.0",
        WINDOWS.replace("Chrome", "HeadlessChrome"),
        "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
        "Sogou web spider/4.0",
        android(tail="(compatible; Bytespider)"),
        android(tail="MicroMessenger/7.0.1 mpcrawler"),
        android(tail="NeverSeenBeforeBot/1.0"),
        f"{WINDOWS} SomeUptimeService/2",
        f"{WINDOWS} GTmetrix",
        f"{WINDOWS} {'x' * 5000} Googlebot/2.1",
        "Mozilla/5.0 (Windows NT 6.1; rv:6.0) Gecko/20110814 Firefox/6.0 Google favicon",
    ],
)
def test_robots_are_not_browsers(user_agent):
    assert identify(user_agent) is None


@pytest.mark.parametrize(
    "model", ["CUBOT X30", "CUBOT_NOTE_7 Build/QP1A; wv", "HTC Butterfly", "RMX3999 Build/AP3A.240617.008"]
)
def test_a_phone_is_no_robot_whatever_its_name(model):
    assert identify(android(model)).device == "phone"


@pytest.mark.parametrize(
    ("tail", "touch", "expected"),
    [
        ("Version/17.5 Safari/605.1.15", True, ("Safari", "17", "iOS", "tablet")),
        ("Version/17.5 Safari/605.1.15", False, ("Safari", "17", "macOS", "desktop")),
        ("Version/17.5 Mobile/15E148 Safari/604.1", False, ("Safari", "17", "iOS", "tablet")),
        ("Mobile/15E148 MicroMessenger/8.0.49(0x18003137)", False, ("WeChat", "8", "iOS", "tablet")),
        ("MicroMessenger/8.0.49(0x18003137) NetType/WIFI", False, ("WeChat", "8", "iOS", "tablet")),
        ("MicroMessenger/6.8.0(0x16080000) MacWechat/3.8.7", False, ("WeChat", "6", "macOS", "desktop")),
        ("CriOS/126 Version/11.1.1 Safari/605.1.15", False, ("Chrome", "126", "iOS", "tablet")),
        ("EdgiOS/126 Version/16.0 Safari/605.1.15", False, ("Edge", "126", "iOS", "tablet")),
        ("Mobile/15E148 Weibo (iPhone14,2__weibo__14.6.2__iphone)", True, ("Weibo", "14", "iOS", "phone")),
        ("", True, ("iOS WebView", "", "iOS", "tablet")),
    ],
)
def test_an_ipad_is_told_from_the_mac_that_it_claims_to_be(tail, touch, expected):
    user_agent = f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} {tail}".strip()
    assert identify(user_agent, touch) == Browser(*expected)


@pytest.mark.parametrize("user_agent", [WINDOWS, IPHONE, android()])
def test_a_touch_screen_changes_nothing_on_other_systems(user_agent):
    assert identify(user_agent, touch=True) == identify(user_agent)


@given(st.text(st.characters(exclude_categories=())))
def test_any_model_name_gives_a_robot_or_an_android_browser(model):
    found = identify(android(model))
    assert found is None or found.os == "Android"
