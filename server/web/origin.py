"""Where a request came from, and the URL by which it reached us."""

import re
from urllib.parse import urlsplit

from starlette.requests import Request

from ..collect.address import Proxies

_BASE_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[\w.~%/-]*)?", re.ASCII)


def base_url(request: Request, public_url: str, proxies: Proxies) -> str:
    """Where browsers reach Footfall, without a closing slash."""
    if public_url:
        return public_url.rstrip("/")
    own = request.base_url
    if request.client and proxies.trusts(request.client.host):
        scheme, host, prefix = (
            request.headers.get(f"x-forwarded-{part}", "").partition(",")[0].strip()
            for part in ("proto", "host", "prefix")
        )
        forwarded = f"{scheme or own.scheme}://{host or own.netloc}/{prefix.lstrip('/')}"
        if _BASE_URL.fullmatch(forwarded):
            return forwarded.rstrip("/")
    return str(own).rstrip("/")


def is_cross_origin(request: Request, base: str) -> bool:
    """Whether a browser says that another origin's page made the request."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP browsers send only Origin. Ports are not compared, since nginx's $host has none.
    origin = request.headers.get("origin")
    if origin is None:
        return False
    return not _BASE_URL.fullmatch(origin) or _host(origin) not in (_host(base), request.url.hostname)


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return ""
