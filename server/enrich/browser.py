"""The browser and the system behind a user agent: our own tables first, then ua-parser's rules."""

import re

from ua_parser import load_lazy_builtins
from ua_parser.regex import Resolver
from ua_parser_rs import OSExtractor, UserAgentExtractor

from ..hit import Browser
from .device import device
from .memo import Memo
from .robots import is_robot
from .text import clean

# Names stand at the start of a user agent or at its end, so a very long one loses its middle.
HEAD, TAIL = 400, 112
LONGEST_NAME = 40

# The first match wins, so apps stand before the browsers whose engines they embed and name.
# A pattern's group, if it has one, is the major version.
BROWSERS = {
    "WeCom": [r"wxwork/(\d+)"],
    "WeChat": [r"MicroMessenger/?(\d*)"],
    "DingTalk": [r"DingTalk[/(]?(\d*)", r"dingtalk-win"],
    "Feishu": [r"(?:Lark|Feishu)/(\d+)"],
    "Alipay": [r"AlipayClient/?(\d*)", r"AliApp\(AP/(\d+)"],
    "Taobao": [r"AliApp\(TB/(\d+)"],
    "JD": [r"^jdapp;"],
    "Weibo": [r"__weibo(?:intl)?__(\d*)", r"Weibo \(|WeiboLite"],
    "Douyin": [r"aweme(?:_lite|_hotsoon)?[_/](\d+)\.", r"aweme|AppName/douyin"],
    "Toutiao": [r"NewsArticle/(\d+)", r"news_article|NewsLite"],
    "Xiaohongshu": [r" discover/(\d+)", r"xhsdiscover|XiaoHongShu"],
    "Bilibili": [r"BiliApp"],
    "Zhihu": [r"ZhihuHybrid|osee2unifiedRelease"],
    "Kuaishou": [r"(?:Kwai|Kwai_Lite|ksNebula)/(\d+)"],
    "Douban": [r"com\.douban\.frodo/(\d*)"],
    "Baidu Tieba": [r" tieba/(\d+)"],
    "QQ": [r"[ _]QQ/(\d+)"],
    "Quark": [r"Quark(?:PC)?/(\d+)"],
    "Honor Browser": [r"(?:HonorBrowser|bdhonorbrowser)/(\d+)"],
    "Baidu App": [r"baiduboxapp/(\d+)\.", r"baiduboxapp|BaiduBoxApp"],
    "Baidu Browser": [r"(?:baidubrowser|BaiduBrowser|BIDUBrowser|BaiduHD)[/ ]?(\d*)", r"bdbrowser|FlyFlow"],
    "Sogou Browser": [r"SogouMobileBrowser/?(\d*)", r"SogouMSE|SogouSearch|MetaSr| SE 2\.[Xx]"],
    "360 Browser": [r"Q(?:ihoo|H)Browser/?(\d*)", r"\b360(?:SE|EE| ?[Bb]rowser| Aphone Browser)", r"QIHU"],
    "2345 Browser": [r"(?:2345Explorer|2345[Cc]hrome|Mb2345Browser)[/ v]*(\d*)"],
    "Liebao Browser": [r"LieBaoFast/(\d+)", r"LBBROWSER"],
    "Lenovo Browser": [r"SLBrowser/(\d+)"],
    "QQ Browser": [r"(?:QQBrowser|QQBrowserLite|MQBHD)[/ ](?:Mini)?(\d+)", r"QQBrowser"],
    "UC Browser": [r"(?:UC ?Browser| UBrowser|UCTurbo|UCMini)/?(\d*)", r"UCWEB| UC AppleWebKit"],
    "Huawei Browser": [r"HuaweiBrowser/?(\d*)"],
    "Xiaomi Browser": [r"MiuiBrowser/?(\d*)"],
    "vivo Browser": [r"[Vv]ivoBrowser/?(\d*)"],
    "OPPO Browser": [r"(?:HeyTap|Oppo|Realme)Browser/?(\d*)"],
    "Meizu Browser": [r"MZBrowser/(\d+)"],
    "Instagram": [r" Instagram (\d+)"],
    "Facebook": [r"FBAV/(\d+)", r"FBAN/|FB_IAB/|MetaIAB"],
    "LinkedIn": [r"LinkedInApp"],
    "Google App": [r" (?:GSA|GoogleApp)/(\d+)"],
    "Yandex Browser": [r"(?:Ya|YaSearch|YandexSearch)Browser/(\d+)"],
}
SYSTEMS = {
    "HarmonyOS NEXT": r"OpenHarmony",
    "HarmonyOS": r"HarmonyOS",
    "iOS": r"^Mozilla/5\.0 \(iP(?:hone|ad); CPU ",
    "Android": r"^Mozilla/5\.0 \(Linux; (?:U; )?Android",
}
# ua-parser's names, where people use another.
RENAMED = {
    "Chrome WebView": "Android WebView",
    "Safari UI/WKWebView": "iOS WebView",
    "Android": "Android Browser",
    "IE": "Internet Explorer",
    "Twitter": "X",
}
RENAMED_SYSTEMS = {
    "Mac OS X": "macOS",
    "Mac OS": "macOS",
    "Chrome OS": "ChromeOS",
    "Other": "",
    **dict.fromkeys(("Ubuntu", "Kubuntu", "Debian", "Fedora", "Red Hat", "CentOS", "Gentoo"), "Linux"),
    **dict.fromkeys(("Arch Linux", "Linux Mint", "SUSE", "openSUSE", "Slackware", "Mageia"), "Linux"),
}

_MAC = re.compile(r"\(Macintosh;[^)]*\)")
# WeChat's builds for iOS are numbered 0x17… and 0x18….
_IOS_ONLY = re.compile(
    r"\b(?:Mobile|CriOS|FxiOS|EdgiOS|OPiOS|GSA)/|iPad|iPhone|MicroMessenger/[\d.]+\(0x1[78]"
)
_EDITION = re.compile(r"^Mobile | (?:Mobile|iOS|Android)\b")
# ua-parser reads the version from a pattern's second group.
_own_browsers = UserAgentExtractor(
    (f"()(?:{pattern})", name, None, None, None, None) for name in BROWSERS for pattern in BROWSERS[name]
)
_own_systems = OSExtractor((pattern, name, None, None, None, None) for name, pattern in SYSTEMS.items())
# Its device rules name models, which no report shows, and would take most of the time and the memory.
_general = Resolver((*load_lazy_builtins()[:2], []))


def identify(user_agent: str, touch: bool = False) -> Browser | None:
    """None for a robot. `touch` says that the screen is multi-touch."""
    if len(user_agent) > HEAD + TAIL:
        user_agent = user_agent[:HEAD] + user_agent[-TAIL:]
    return _known[user_agent, touch and "(Macintosh;" in user_agent]


def _read(key: tuple[str, bool]) -> Browser | None:
    user_agent, touch = key
    # The rules are about ASCII, and the matcher is far slower on other text.
    user_agent = user_agent.encode("ascii", "ignore").decode()
    # No Mac has a touch screen, and no browser of iOS says Chrome.
    if _MAC.search(user_agent) and "Chrome/" not in user_agent and (touch or _IOS_ONLY.search(user_agent)):
        user_agent = _as_ios(user_agent)
    own = _own_browsers.extract(user_agent)
    if is_robot(user_agent, known_browser=own is not None):
        return None
    found = own or _general.ua.extract(user_agent)
    name = clean(_EDITION.sub("", found.family), LONGEST_NAME) if found else ""
    major = (found.major if found else "") or ""
    version = major if major.isdigit() and len(major) <= 4 else ""
    system = _system(user_agent)
    return Browser(RENAMED.get(name, name), version, system, device(user_agent, system))


def _as_ios(user_agent: str) -> str:
    """Undoes the disguise of an iPad, which asks for desktop pages as a Mac. An iPhone seldom does."""
    model = "iPhone" if "iPhone" in user_agent and "iPad" not in user_agent else "iPad"
    user_agent = _MAC.sub(f"({model}; CPU OS like Mac OS X)", user_agent, count=1)
    return user_agent.replace(" Safari/", " Mobile Safari/")


def _system(user_agent: str) -> str:
    found = _own_systems.extract(user_agent) or _general.os.extract(user_agent)
    name = clean(found.family, LONGEST_NAME) if found else ""
    return RENAMED_SYSTEMS.get(name, name)


_known = Memo(_read, megabytes=16)
