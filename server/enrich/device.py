"""Desktop, phone or tablet."""

import re

from ..hit import Device

_DESKTOPS = {"Windows", "macOS", "Linux", "ChromeOS", "FreeBSD", "OpenBSD", "NetBSD", "Solaris"}
_OTHER = re.compile(r"TV\b|MiTV|Xbox|PlayStation|Nintendo|CrKey|; AFT[A-Z]")
# Chinese browsers say "Mobile" on tablets too, which leaves the model as the only clue.
_TABLET = re.compile(
    r"(?:Pad|pad(?<!Coolpad)|PAD)(?![a-z])|T(?:ab|AB)(?:let|LET)?(?![a-z])|Kindle|PlayBook"
    r"|SM-[TXP]\d{3}|GT-P\d{4}"  # Samsung
    r"|TB-?[A-Z]?\d{3}|OPD\d{4}|PA2\d{3}|Readboy"  # Lenovo, OPPO, vivo, Readboy
    r"|-W[0-3][09]|(?:AGS|BAH|KOB|JDN|DBY)\d?K?-"  # Huawei and Honor
)
_PHONE = re.compile(r"Mobi|Phone|iPod|MIDP|UCWEB|Opera Mini|Symbian|BlackBerry|Windows CE|WPDesktop|Lumia")


def device(user_agent: str, system: str) -> Device:
    """Televisions, consoles and what cannot be told are ""."""
    # The platform and the model stand before the engine.
    platform = user_agent.partition("AppleWebKit")[0][:200]
    if "iPhone" in platform:
        return "phone"
    if _OTHER.search(platform):
        return ""
    if system not in _DESKTOPS and _TABLET.search(platform):
        return "tablet"
    if "(PC;" in platform:
        return "desktop"
    if "Mobile" in user_agent or _PHONE.search(user_agent):
        return "phone"
    if system in _DESKTOPS:
        return "desktop"
    return "tablet" if system in ("Android", "HarmonyOS") else ""
