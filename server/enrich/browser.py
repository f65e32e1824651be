"""The browser, system and kind of device behind a user agent."""

import re

from ua_parser import load_lazy_builtins
from ua_parser.regex import Resolver
from ua_parser_rs import OSExtractor, UserAgentExtractor

from ..hit import Browser, Device
from .memo import Memo
from .robots import is_robot
from .text import clean

LONGEST_USER_AGENT = 512

# The first match wins, so apps stand before the browsers whose engines they embed and name.
BROWSERS = {
    "WeCom": r"wxwork/(\d+)",
    "WeChat": r"MicroMessenger/?(\d+)?",
    "DingTalk": r"DingTalk[/(]?(\d+)?",
    "Feishu": r"(?:Lark|Feishu)/(\d+)",
    "Alipay": r"AlipayClient/?(\d+)?|AliApp\(AP/",
    "Taobao": r"AliApp\(TB/(\d+)",
    "JD": r"^jdapp;",
    "Weibo": r"__weibo(?:intl)?__(\d+)?|Weibo \(",
    "Douyin": r"aweme(?:_lite|_hotsoon)?(?:[_/](\d+)\.)?|[Dd]ouyin",
    "Toutiao": r"NewsArticle/(\d+)|news_article|NewsLite",
    "Xiaohongshu": r"xhsdiscover|discover/(\d+)|XiaoHongShu",
    "Bilibili": r"BiliApp",
    "Zhihu": r"ZhihuHybrid|osee2unifiedRelease",
    "Kuaishou": r"Kwai(?:_Lite)?/(\d+)|ksNebula",
    "Douban": r"com\.douban\.frodo/(\d+)?",
    "Baidu Tieba": r" tieba/(\d+)",
    "QQ": r"[ _]QQ/(\d+)",
    "Quark": r"Quark(?:PC)?/(\d+)",
    "Baidu App": r"baiduboxapp/?(\d+)?",
    "Baidu Browser": r"(?:[Bb]aidu[Bb]rowser|BIDUBrowser|bdbrowser(?:_i18n|hd_i18n)?|BaiduHD)[/ ]?(\d+)?|FlyFlow",
    "Sogou Browser": r"SogouMobileBrowser/?(\d+)?|SogouMSE|SogouSearch|MetaSr",
    "360 Browser": r"360(?:SE|EE| ?[Bb]rowser| Aphone Browser)|Q[Ii][Hh][Oo][Oo]Browser/?(\d+)?|QihooBrowser|QHBrowser|QIHU",
    "2345 Browser": r"(?:2345Explorer|2345[Cc]hrome|Mb2345Browser)[/ v]*(\d+)?",
    "Liebao Browser": r"LBBROWSER|LieBaoFast/(\d+)",
    "Lenovo Browser": r"SLBrowser/(\d+)",
    "QQ Browser": r"QQBrowser(?:Lite)?/?(\d+)?",
    "UC Browser": r"(?:UC ?Browser|\bUBrowser|UCTurbo|UCMini)/?(\d+)?",
    "Huawei Browser": r"HuaweiBrowser/?(\d+)?",
    "Honor Browser": r"(?:HonorBrowser|bdhonorbrowser)/(\d+)",
    "Xiaomi Browser": r"MiuiBrowser/?(\d+)?",
    "vivo Browser": r"[Vv]ivoBrowser/?(\d+)?",
    "OPPO Browser": r"(?:HeyTap|Oppo|Realme)Browser/?(\d+)?",
    "Meizu Browser": r"MZBrowser/(\d+)",
}
SYSTEMS = {
    "HarmonyOS NEXT": r"OpenHarmony",
    "HarmonyOS": r"Harmony",
}
_rules = Resolver((*load_lazy_builtins()[:2], []))
_browsers = UserAgentExtractor((f"(){rule}", name, None, None, None, None) for name, rule in BROWSERS.items())
_systems = OSExtractor((rule, name, None, None, None, None) for name, rule in SYSTEMS.items())
_RENAMED = {"Mac OS X": "macOS", "IE": "Internet Explorer"}
_EDITION = re.compile(r" Mobile| iOS|Mobile | UI/WKWebView")


def identify(user_agent: str) -> Browser | None:
    """None for a robot."""
    return _known[user_agent[:LONGEST_USER_AGENT]]


def _read(user_agent: str) -> Browser | None:
    user_agent = clean(user_agent, LONGEST_USER_AGENT)
    if is_robot(user_agent):
        return None
    browser = _browsers.extract(user_agent) or _rules.ua.extract(user_agent)
    system = _systems.extract(user_agent) or _rules.os.extract(user_agent)
    name = _EDITION.sub("", browser.family) if browser else ""
    os = system.family if system else ""
    device: Device = "tablet" if "iPad" in user_agent else "phone" if "Mobile" in user_agent else "desktop"
    return Browser(_RENAMED.get(name, name), (browser and browser.major) or "", _RENAMED.get(os, os), device)


_known = Memo(_read, megabytes=16)
