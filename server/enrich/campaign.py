"""The campaign tags and advertising click ids in a page's address."""

import re

from msgspec import Struct

from .url import decode_value, parameters

LONGEST_TAG = 200

# Baidu Tongji's name for a tag wins over the utm one.
TAGS = (
    ("hmsr", "utm_source"),
    ("hmpl", "utm_medium"),
    ("hmcu", "utm_campaign"),
    ("hmkw", "utm_term"),
    ("hmci", "utm_content"),
)
# Only ids that mark a paid click: Facebook adds `fbclid` to every link.
CLICK_IDS = {
    "bd_vid": "Baidu",
    "sg_vid": "Sogou",
    "qhclickid": "360 Search",
    "gdt_vid": "Tencent Ads",
    "qz_gdt": "Tencent Ads",
    "gclid": "Google",
    "gbraid": "Google",
    "wbraid": "Google",
    "dclid": "Google",
    "gad_source": "Google",
    "msclkid": "Bing",
    "yclid": "Yandex",
    "ttclid": "TikTok",
    "twclid": "X",
    "li_fat_id": "LinkedIn",
}
_HINT = re.compile("|".join(["utm_", "hm", *CLICK_IDS]))


class Campaign(Struct, frozen=True, gc=False):
    network: str = ""  # the advertising network whose click id was there; the id names a person, so it goes
    source: str = ""
    medium: str = ""
    name: str = ""
    term: str = ""
    content: str = ""


def read_campaign(query: str, fragment: str) -> Campaign | None:
    if not _HINT.search(f"{query}#{fragment}".lower()):
        return None
    given = parameters(query, fragment)
    values = [given.get(tongji) or given.get(utm) for tongji, utm in TAGS]
    tags = [decode_value(value, LONGEST_TAG, legacy="gb18030") if value else "" for value in values]
    network = next((CLICK_IDS[name] for name in given if name in CLICK_IDS), "")
    return Campaign(network, *tags) if network or any(tags) else None
