"""Tells robots from people by the user agent: general rules, then a maintained list."""

import re

from crawleruseragents import CRAWLER_USER_AGENTS_DATA
from ua_parser_rs import UserAgentExtractor

# Every browser, and every app's web view, names its engine or its platform in one of these ways.
_BROWSER_SHAPE = re.compile(
    r"Mozilla/\d\.\d ?\(.*(?:WebKit|Gecko|MSIE \d|Trident/|KHTML|Konqueror|Opera|NetFront|Browser|Android)"
    r"|Opera/\d|UCWEB|MQQBrowser|.*(?:MIDP|UCBrowser|Android.*AppleWebKit|like Mac OS X)"
)
# Matched in lower case.
_SIGNS = (
    r"bot(?:[^a-z]|$)",
    r"crawl|spider|scrap|slurp|fetch|archiv|index|scan|monitor|uptime|check|validat|preview|analy[sz]",
    r"headless|phantomjs|selenium|webdriver|puppeteer|playwright|cypress|jsdom|lighthouse|prerender",
    r"https?:|www\.|[a-z]@[a-z-]+\.[a-z]",
)
# Phones and apps whose names contain a robot's. Matched in lower case too.
_INNOCENT = re.compile(r"cubot|sogou(?:mobilebrowser|mse|search)", re.IGNORECASE)


def _matcher(patterns: list[str]) -> UserAgentExtractor:
    """ua-parser's Rust matcher tries only the patterns whose fixed text occurs, and never backtracks."""
    return UserAgentExtractor((pattern, "robot", None, None, None, None) for pattern in patterns)


_signs = _matcher(list(_SIGNS))
_listed = _matcher([crawler["pattern"] for crawler in CRAWLER_USER_AGENTS_DATA])


def is_robot(user_agent: str) -> bool:
    if not _BROWSER_SHAPE.match(user_agent):
        return True
    user_agent = _INNOCENT.sub("", user_agent)
    return bool(_signs.extract(user_agent.lower()) or _listed.extract(user_agent))
