"""What a reader sees in place of a stored value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..enrich.names import chinese
from ..geo.names import place_name
from .question import Language

_PLACES = ("country", "province", "city", "isp")
_PRODUCTS = ("source", "browser", "os")
_UNKNOWN = {"": ("未知", "Unknown")}
_NONE = {"": ("（无）", "(none)")}
_WORDS = {
    "channel": {
        "direct": ("直接访问", "Direct"),
        "search": ("搜索引擎", "Search"),
        "social": ("社交媒体", "Social"),
        "ai": ("AI 助手", "AI assistants"),
        "email": ("邮件", "Email"),
        "paid": ("付费推广", "Paid"),
        "link": ("外部链接", "Links"),
    },
    "device": {"desktop": ("电脑", "Desktop"), "phone": ("手机", "Phone"), "tablet": ("平板", "Tablet")}
    | _UNKNOWN,
    "network": {"data_center": ("数据中心", "Data centre"), "consumer": ("宽带或手机", "Broadband or mobile")}
    | _UNKNOWN,
    "visitor_type": {"new": ("新访客", "New"), "returning": ("老访客", "Returning")},
    "depth": {"1": ("1 页", "1 page")},
    "duration": {
        "60..179": ("1–3 分钟", "1–3 min"),
        "180..599": ("3–10 分钟", "3–10 min"),
        "600..1799": ("10–30 分钟", "10–30 min"),
        "1800+": ("30 分钟以上", "30+ min"),
    },
    "source": {"": ("直接访问", "Direct")},
    "keyword": {"": ("未提供", "Not provided")},
    "previous_page": {"": ("（进入网站）", "(entered the site)")},
    "next_page": {"": ("（离开网站）", "(left the site)")},
} | dict.fromkeys((*_PLACES, "browser", "browser_version", "os", "screen", "language"), _UNKNOWN)
_UNITS = {
    "depth": ("{} 页", "{} pages"),
    "duration": ("{} 秒", "{} s"),
    "frequency": ("第 {} 次", "Visit {}"),
}

# The dimensions whose labels a search has to look through.
LABELLED = {*_PLACES, *_PRODUCTS, *_UNITS, "channel", "device", "network", "visitor_type"}


def label(dimension: str, value: str, language: Language) -> str:
    side = language == "en"
    if words := _WORDS.get(dimension, {}).get(value) or _NONE.get(value):
        return words[side]
    if dimension in _UNITS:
        return _UNITS[dimension][side].format(value.replace("..", "–"))
    if dimension in _PLACES:
        return place_name(dimension, value, language)
    return chinese(value) if dimension in _PRODUCTS and language == "zh" else value


def labels(
    dimensions: Iterable[str], rows: Sequence[Mapping[str, Any]], language: Language
) -> dict[str, dict[str, str]]:
    """For each dimension, those of the rows' values that are shown as something else."""
    return {
        name: {
            value: shown
            for value in dict.fromkeys(row[name] for row in rows if isinstance(row.get(name), str))
            if (shown := label(name, value, language)) != value
        }
        for name in dimensions
    }
