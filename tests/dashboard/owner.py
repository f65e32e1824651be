"""Sets up sites and their traffic through the API, for the dashboard to show."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import httpx

from tests.serving import CHROME, eventually

HENAN, GUANGDONG = "222.85.85.85", "202.96.128.86"

# A zone where it is about noon, so that no test runs across the site's midnight.
ZONE = ZoneInfo(f"Etc/GMT{datetime.now(ZoneInfo('UTC')).hour - 12:+d}")


class Owner(httpx.Client):
    """The administrator, signed in to the API."""

    def __init__(self, server):
        headers = {"X-Footfall-CSRF": "1", "Origin": server.url}
        super().__init__(base_url=f"{server.url}/api/v1", headers=headers, timeout=60)
        self.url = server.url

    def ask(self, method, path, **body):
        return self.request(method, path, json=body or None).raise_for_status().json()

    def new_site(self, hits=(), **settings):
        """A site for example.com, once its hits are stored. A hit's `at` is (days ago, hour)."""
        site = self.ask("POST", "sites", **{"hosts": ["example.com"], "timezone": ZONE.key} | settings)
        site["url"] = f"{self.url}/sites/{site['id']}"
        if hits:
            self._store(site, [_timed(hit, place) for place, hit in enumerate(hits)])
        return site

    def _store(self, site, hits):
        path = f"sites/{site['id']}"
        token = self.ask("POST", "tokens", name="tests", sites=[site["id"]], scopes=["write"])["token"]
        self.post(f"{path}/hits", json=hits, headers={"Authorization": f"Bearer {token}"}).raise_for_status()
        kinds = "pageviews,events,orders,impressions,clicks,calls"
        report = f"{path}/report?from={days_ago(90)}&metrics={kinds}"
        eventually(lambda: sum(self.ask("GET", report)["totals"].values()) == len(hits))


def days_ago(days):
    return datetime.now(ZONE).date() - timedelta(days)


def _timed(hit, place):
    fields = {"ip": HENAN, "user_agent": CHROME, "path": "/", "at": (0, 9)} | hit
    days, hour = fields.pop("at")
    when = datetime.combine(days_ago(days), time(hour), ZONE) + timedelta(seconds=place)
    return {"url": "https://example.com" + fields.pop("path"), "time": when.isoformat()} | fields
