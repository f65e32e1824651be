"""The HTML that an owner pastes into a page."""

from html import escape

from .sites import Site

# Keeps the commands of a page that calls `footfall` before the tracker has come.
_QUEUE = "function footfall(){(window._footfall=window._footfall||[]).push(arguments)}"


def snippet(site: Site, base_url: str) -> str:
    """The tracker's tag, and the pixel that counts readers who run no scripts."""
    base = escape(base_url.rstrip("/"))
    site_id = escape(site.id)
    options = " data-cookieless" * site.cookieless + " data-honor-gpc" * site.honor_gpc
    # The pixel learns its page from Referer, which browsers cut down to the origin unless told otherwise.
    # Routers that parse the next page themselves can free it from <noscript>. Hidden and lazy, it then
    # never loads, since only a browser without scripts ignores `loading`.
    return (
        f"<script>{_QUEUE}</script>\n"
        f'<script async src="{base}/tracker.js" data-site="{site_id}"{options}></script>\n'
        f'<noscript><img hidden loading="lazy" src="{base}/hit.gif?site={site_id}" alt=""'
        ' width="1" height="1" referrerpolicy="no-referrer-when-downgrade"></noscript>'
    )
