"""Readers' browsers. As in life, Android apps spell out the model and build, so many strings are unique."""

from random import Random
from typing import NamedTuple

from .chance import Weighted

_BLINK = "AppleWebKit/537.36 (KHTML, like Gecko)"
_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
_WINDOWS = f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_BLINK} Chrome/{{chrome}}.0.0.0 Safari/537.36"
_MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
_IPHONE = f"Mozilla/5.0 (iPhone; CPU iPhone OS {{ios}}_{{minor}} like Mac OS X) {_WEBKIT}"
_IPAD = f"Mozilla/5.0 (iPad; CPU OS {{ios}}_{{minor}} like Mac OS X) {_WEBKIT}"
_SAFARI = "Version/{ios}.{minor} Mobile/15E148 Safari/604.1"
_WECHAT = "MicroMessenger/8.0.5{minor}"
_MODELS = ("ALN-AL00", "NOH-AN00", "23127PN0CC", "2211133C", "V2309A", "V2241A", "PJD110", "PGT-AN10")

_DESKTOP = Weighted.ranked(["1920x1080", "1536x864", "2560x1440", "1440x900", "1366x768", "1707x1067"])
_APPLE = Weighted.ranked(["393x852", "390x844", "430x932", "402x874", "375x812"])
_ANDROID = Weighted.ranked(["360x800", "393x873", "412x915", "360x780", "384x854"])
_TABLET = Weighted.ranked(["820x1180", "834x1194", "768x1024"])


def _android(model: str, browser: str) -> str:
    system = f"Mozilla/5.0 (Linux; Android {{android}}; {model})"
    return f"{system} {_BLINK} Version/4.0 Chrome/{{chrome}}.0.0.0 Mobile Safari/537.36 {browser}"


_ANY = "{model} Build/UKQ1.{build}; wv"
_BROWSERS = Weighted(
    {
        (_WINDOWS, _DESKTOP): 16,
        (_WINDOWS + " Edg/{chrome}.0.0.0", _DESKTOP): 12,
        (_WINDOWS + " QIHU 360SE", _DESKTOP): 3,
        (_WINDOWS + " QQBrowser/13.{minor}.6200.400", _DESKTOP): 2,
        (_WINDOWS + " SE 2.X MetaSr 1.0", _DESKTOP): 1,
        ("Mozilla/5.0 (X11; Linux x86_64; rv:{chrome}.0) Gecko/20100101 Firefox/{chrome}.0", _DESKTOP): 1,
        (f"{_MAC} {_BLINK} Chrome/{{chrome}}.0.0.0 Safari/537.36", _DESKTOP): 4,
        (f"{_MAC} {_WEBKIT} Version/{{ios}}.{{minor}} Safari/605.1.15", _DESKTOP): 2,
        (f"{_IPHONE} {_SAFARI}", _APPLE): 11,
        (f"{_IPHONE} Mobile/15E148 {_WECHAT}(0x18003237) NetType/WIFI Language/zh_CN", _APPLE): 9,
        (f"{_IPAD} {_SAFARI}", _TABLET): 3,
        (_android(_ANY, f"{_WECHAT}.2701(0x28003255) WeChat/arm64 NetType/5G Language/zh_CN"), _ANDROID): 12,
        (_android(_ANY, "T7/13.60 baiduboxapp/13.6{minor}.0.10 (Baidu; P1 14)"), _ANDROID): 5,
        (_android(_ANY, "Quark/7.{minor}.0.640"), _ANDROID): 2,
        (_android(_ANY, "UCBrowser/17.{minor}.0.1330"), _ANDROID): 1,
        (_android("{model}", "MQQBrowser/15.{minor}"), _ANDROID): 2,
        (_android("HarmonyOS; ALN-AL00", "HuaweiBrowser/15.0.{minor}.302"), _ANDROID): 5,
        (_android("23127PN0CC", "XiaoMi/MiuiBrowser/18.{minor}.40902"), _ANDROID): 3,
        (_android("V2309A", "VivoBrowser/21.{minor}.0.0"), _ANDROID): 2,
        (_android("PJD110", "HeyTapBrowser/40.9.{minor}.1"), _ANDROID): 2,
    }
)
_AT_HOME = Weighted({"zh-CN": 94, "en-US": 4, "zh-TW": 1, "zh-HK": 1})
_ABROAD = Weighted({"zh-CN": 50, "en-US": 38, "en-GB": 5, "zh-TW": 4, "ja": 3})


class Device(NamedTuple):
    user_agent: str
    screen: str
    language: str


def pick(random: Random, abroad: bool) -> Device:
    template, screens = _BROWSERS.pick(random)
    user_agent = template.format(
        chrome=random.randrange(138, 144),
        ios=random.randrange(16, 19),
        android=random.randrange(12, 16),
        minor=random.randrange(7),
        model=random.choice(_MODELS),
        build=f"{random.randrange(230_101, 251_231)}.{random.randrange(20):03}",
    )
    return Device(user_agent, screens.pick(random), (_ABROAD if abroad else _AT_HOME).pick(random))
