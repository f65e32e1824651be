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
_HINT = re.compile("|".join(["utm_", "hm", "ref=", *CLICK_IDS]))
_SECOND_QUERY = re.compile(r"\?(?=\w+=)")  # tags that were appended to an address with a query
# A site's name, and not the code of the person who referred a friend.
_REF = re.compile(r"[a-z]+\d?[a-z_-]*|\d{1,3}[a-z]+|[a-z\d.-]+\.[a-z]{2,}|[A-Z][a-z]+(?:[A-Z][a-z]+)*")


class Campaign(Struct, frozen=True, gc=False):
    network: str = ""  # the advertising network whose click id was there; the id names a person, so it goes
    source: str = ""
    medium: str = ""
    name: str = ""
    term: str = ""
    content: str = ""
    ref: str = ""  # the site that a link says it is on


def read_campaign(query: str, fragment: str) -> Campaign | None:
    if not _HINT.search(f"{query}#{fragment}".lower()):
        return None
    given = parameters(_SECOND_QUERY.sub("&", query), fragment)
    if "hmmd" in given:  # Tongji's older links, in which hmpl is the campaign
        given = {"hmcu": given.get("hmpl", "")} | given | {"hmpl": given["hmmd"]}
    values = [given.get(tongji) or given.get(utm) for tongji, utm in TAGS]
    tags = [decode_value(value, LONGEST_TAG, legacy="gb18030") if value else "" for value in values]
    network = next((CLICK_IDS[name] for name in given if name in CLICK_IDS), "")
    if given.get("yclid", "").startswith(("YSS.", "YJAD.")):  # Yahoo Japan's has the same name as Yandex's
        network = "Yahoo"
    if network or any(tags):
        return Campaign(network, *tags)
    ref = given.get("ref", "")[:LONGEST_TAG]
    return Campaign(ref=ref) if _REF.fullmatch(ref) else None
