"""Where a visitor came from: channel, source, search words and campaign."""

import re

from msgspec.structs import replace

from ..hit import Browser, Channel, Source
from . import platforms
from .campaign import Campaign
from .hosts import HostSet, authority_host
from .memo import Memo
from .page import LONGEST_PATH, Page, join_path
from .platforms import Platform
from .url import decode_value, parameters, split_url

LONGEST_KEYWORD = 200
DIRECT = Source()

# Where a visitor goes to pay or to sign in. Coming back from one is no arrival.
DETOURS = HostSet(
    """
    *.alipay.com *.alipay.hk *.alipaydev.com *.tenpay.com *.pay.weixin.qq.com payapp.weixin.qq.com
    *.wechatpay.cn *.95516.com *.unionpay.com *.chinaums.com *.chinapay.com *.jdpay.com *.yeepay.com
    *.99bill.com *.lianlianpay.com *.paypal.com *.paypal.cn checkout.stripe.com buy.stripe.com
    billing.stripe.com hooks.stripe.com pay.google.com *.adyen.com *.klarna.com checkout.paddle.com
    pay.shopify.com payments.amazon.com *.cardinalcommerce.com
    open.weixin.qq.com open.work.weixin.qq.com login.work.weixin.qq.com graph.qq.com *.ptlogin2.qq.com
    api.weibo.com passport.weibo.com login.sina.com.cn passport.baidu.com openapi.baidu.com
    login.dingtalk.com accounts.feishu.cn passport.feishu.cn oauth.taobao.com open.douyin.com
    account.xiaomi.com oauth-login.cloud.huawei.com *.authing.cn accounts.google.com accounts.youtube.com
    appleid.apple.com login.microsoftonline.com login.live.com *.auth0.com access.line.me
    """.split()  # noqa: SIM905
)

_AUTHORITY = re.compile(r"\s*(?ai:https?|android-app)://([^/?#\\]*)")
_MEDIUMS: dict[Channel, str] = {
    "paid": r"(?:.*[ _-])?(?:cp[acmtv]|ocp[cm]|ppc|sem|ads?)(?:[ _-].*)?|paid.*|display|banner|retargeting"
    r"|.*(?:广告|竞价|付费|信息流).*",
    "email": r"e[ _-]?mail.*|mail|edm|newsletter|邮件",
    "social": r"social.*|sns|社交",
    "search": r"organic|seo",
}
_MEDIUM = re.compile("|".join(f"(?P<{channel}>{pattern})" for channel, pattern in _MEDIUMS.items()))
# Baidu and Sogou pass their parameters to phones as folders, with the ids of the device among them.
_PATH_PARAMETER = re.compile(r"/[\w-]{1,30}(?:=|%3[dD])[^/]*", re.ASCII)
_CACHED_PAGE = re.compile(r"^(?:cache|related):\S*\s*")


def classify(referrer: str, page: Page, own: HostSet, ignored: HostSet) -> Source:
    """A referrer among the site's `own` or `ignored` hosts counts as none. A campaign applies either way."""
    # Most referrers are the site's own pages. Telling them by their authority keeps them out of the memos.
    parts = referrer.split("/", 3)
    is_inside = len(parts) > 2 and _inside[parts[2], own, ignored]
    source = DIRECT if is_inside or len(parts) < 3 else _referrers[referrer]
    if (campaign := page.campaign) is None:
        return source
    if not campaign.ref:
        return _with_campaign(source, campaign)
    if is_inside or source is not DIRECT:  # sites mark their own links so too
        return source
    channel, name = _tags[campaign.ref, ""]
    return Source(channel or "link", name)


def referrer_host(referrer: str) -> str:
    """The referrer's canonical host, or its app's package name, or ""."""
    start = _AUTHORITY.match(referrer)
    return authority_host(start[1]) if start else ""


def from_app(browser: Browser) -> Source:
    """The source of a visit without a referrer: apps send none, but their browsers have their names."""
    return _APPS.get(browser.browser, DIRECT)


# A search app is also a general browser, with bookmarks and an address bar, so it is no clue.
_APPS = {
    platform.name: Source(platform.channel, platform.name)
    for platform in platforms.PLATFORMS
    if platform.channel in ("social", "ai", "link")
}


def _is_inside(key: tuple[str, HostSet, HostSet]) -> bool:
    authority, own, ignored = key
    host = referrer_host(f"http://{authority}")
    return host in own or host in ignored or host in DETOURS


_inside = Memo(_is_inside, megabytes=2)


def _read_referrer(referrer: str) -> Source:
    url = split_url(referrer)
    if not url or not url[0].startswith("http"):
        package = referrer_host(referrer)
        app = platforms.by_app(package)
        return Source(app.channel, app.name) if package else DIRECT
    scheme, host, path, query, fragment = url
    platform = platforms.by_host(host)
    channel = "paid" if platform.ads and path.startswith(tuple(platform.ads.split())) else platform.channel
    path = _PATH_PARAMETER.sub("", path)
    if channel in ("link", "social"):
        outside = join_path(path, query, fragment)
    elif channel == "search":
        outside = join_path(path, "", "")
    else:
        outside = "/"  # the address of a mailbox, a chat or an ad click is private as a whole
    keyword = _keyword(platform, parameters(query, fragment)) if platform.words else ""
    return Source(channel, platform.name, f"{scheme}://{host}{outside}"[:LONGEST_PATH], keyword)


_referrers = Memo(_read_referrer, megabytes=8)


def _keyword(engine: Platform, given: dict[str, str]) -> str:
    # An image result carries the search that led to it.
    if "prev" in given:
        given = parameters("", decode_value(given["prev"], LONGEST_PATH)) | given
    value = next((given[name] for name in engine.words.split() if name in given), "") or _advanced(given)
    declared = given.get("ie") or given.get("ei", "")
    words = decode_value(value, LONGEST_KEYWORD, declared, engine.charset)
    return " ".join(_CACHED_PAGE.sub("", words).split())


def _advanced(given: dict[str, str]) -> str:
    """Google's advanced search form, as the query that it stands for."""
    every, some, phrase, none = (given.get(name, "") for name in ("as_q", "as_oq", "as_epq", "as_eq"))
    unwanted = [f"-{word}" for word in none.split("+") if word]
    return " ".join([every, some.replace("+", " OR "), phrase and f'"{phrase}"', *unwanted])


def _read_tags(tags: tuple[str, str]) -> tuple[Channel | None, str]:
    source, medium = tags
    platform = platforms.by_tag(source)
    said = _MEDIUM.fullmatch(medium.lower()) or _MEDIUM.fullmatch(source.lower())
    channel = next((channel for channel in _MEDIUMS if said and said[channel]), None)
    return (channel or platform.channel, platform.name) if platform else (channel, source)


_tags = Memo(_read_tags, megabytes=1)


def _with_campaign(found: Source, campaign: Campaign) -> Source:
    """What the campaign says wins; the referrer fills in the rest."""
    channel, name = _tags[campaign.source, campaign.medium]
    if campaign.network or found.channel == "paid":
        channel = "paid"
    return replace(
        found,
        channel=channel or ("link" if found.channel == "direct" else found.channel),
        source=name or campaign.network or found.source,
        utm_source=campaign.source,
        utm_medium=campaign.medium,
        utm_campaign=campaign.name,
        utm_term=campaign.term,
        utm_content=campaign.content,
    )
