"""Tells robots from people by the user agent: general rules, then a maintained list."""

import re
from collections.abc import Iterable

from crawleruseragents import CRAWLER_USER_AGENTS_DATA  # type: ignore[import-untyped]
from ua_parser_rs import UserAgentExtractor

# A browser or an app's web view names its platform and its engine. Scripts and most robots do not trouble to.
_BROWSER_SHAPES = (
    r"^Mozilla/\d.*\(.*(?:Web[Kk]it|Gecko|MSIE \d|Trident/|KHTML|Konqueror|Firefox/|Opera|Browser)",
    r"^Mozilla/\d.*\(.*(?:Android|NetFront|BlackBerry|Symbian|like Mac OS X|; rv:\d)",
    r"(?:Android|iPhone|iPad).*AppleWeb[Kk]it",
    r"^Opera/\d|UCWEB|UC ?Browser|QQBrowser|MIDP",
)
# The signs are matched in lower case.
_SURE_SIGNS = (
    r"bot(?:[^a-z0-9]|$)",
    r"crawl|spider|scraper|slurp|qcloudcdn",
    r"headless|phantomjs|selenium|webdriver|puppeteer|playwright|cypress/|jsdom|lighthouse|favicon",
    r"https?://",
    r"safari/.*compatible;|like gecko; ?[a-z]",  # a rendering robot signs its engine's user agent
)
_LIKELY_SIGNS = (
    r"fetch|archiv|index|scan|monitor|uptime|synthetic|check|validat|inspect|audit|observ|measur|research",
    r"preview|prerender|screenshot|thumbnail|analy[sz]|google-|-google",
    r"www\.|contact|[a-z]@[a-z-]+\.[a-z]",
)
# Patterns of the list that also match people: an Android 15 build, browsers, and apps' web views.
_PEOPLE = {r"AP3A\.240617\.008", "Sogou", "Sonic", "Viber", "WhatsApp", "Hatena", "Blackboard", "Goodreads"}
# A phone may be called anything (CUBOT, IDbot553, Butterfly), so its name is no evidence.
_PHONE_NAME = re.compile(r"(Android [\d.]+;)(?:[^;()/]*;)?[^;()/]*(?:Build/[^;)]*)?(?=[;)])")


def _matcher(patterns: Iterable[str]) -> UserAgentExtractor:
    """ua-parser's Rust matcher tries only the patterns whose fixed text occurs, and never backtracks."""
    return UserAgentExtractor((pattern, "match", None, None, None, None) for pattern in patterns)


_browser_shape = _matcher(_BROWSER_SHAPES)
_sure = _matcher(_SURE_SIGNS)
_likely = _matcher(_LIKELY_SIGNS)
_listed = _matcher(row["pattern"] for row in CRAWLER_USER_AGENTS_DATA if row["pattern"] not in _PEOPLE)


def is_robot(user_agent: str, known_browser: bool) -> bool:
    """Apps pack their user agents with odd words, so only a sure sign counts against a `known_browser`."""
    if not _browser_shape.extract(user_agent):
        return True
    if phone := _PHONE_NAME.search(user_agent):
        user_agent = user_agent[: phone.end(1)] + user_agent[phone.end() :]
    lower = user_agent.lower().replace("cubot", "")  # apps repeat the phone's maker
    if _sure.extract(lower):
        return True
    return not known_browser and bool(_likely.extract(lower) or _listed.extract(user_agent))
