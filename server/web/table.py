"""Every endpoint of the API, and who may call it. The routes and the OpenAPI description come from here."""

from typing import Any

from ..counters.sheet import MAX_BYTES
from . import cdn, keys, openapi, orders, people, questions, saved_filters, signin, sites
from .access import Access
from .endpoint import Call, Endpoint
from .vocabulary import FUNNEL, LANGUAGE, REPORT, VISITS, FunnelReport, Health, Realtime, Report, VisitLog


def describe_api(call: Call) -> dict[str, Any]:
    """This description."""
    return openapi.describe(ENDPOINTS, call.base_url)


ENDPOINTS = (
    Endpoint("GET", "/sites/{site}/report", Access.GUEST, questions.report, "reports", REPORT, Report),
    Endpoint(
        "GET", "/sites/{site}/realtime", Access.GUEST, questions.realtime, "reports", LANGUAGE, Realtime
    ),
    Endpoint("GET", "/sites/{site}/visits", Access.VIEWER, questions.visits, "reports", VISITS, VisitLog),
    Endpoint("GET", "/sites/{site}/funnel", Access.VIEWER, questions.funnel, "reports", FUNNEL, FunnelReport),
    Endpoint("GET", "/sites/{site}/health", Access.VIEWER, questions.health, "reports", answers=Health),
    Endpoint("GET", "/sites/{site}/filters", Access.VIEWER, saved_filters.list_filters),
    Endpoint("POST", "/sites/{site}/filters", Access.VIEWER, saved_filters.save_filter, status=201),
    Endpoint("DELETE", "/sites/{site}/filters/{filter}", Access.VIEWER, saved_filters.delete_filter),
    Endpoint("GET", "/catalog", Access.ANYONE, questions.catalog),
    Endpoint("GET", "/openapi.json", Access.ANYONE, describe_api),
    Endpoint("GET", "/sites", Access.READER, sites.list_sites),
    Endpoint("POST", "/sites", Access.SITE_MAKER, sites.add_site, status=201),
    Endpoint("GET", "/sites/{site}", Access.VIEWER, sites.show_site),
    Endpoint("PATCH", "/sites/{site}", Access.OWNER, sites.change_site),
    Endpoint("DELETE", "/sites/{site}", Access.OWNER_IN_PERSON, sites.delete_site),
    Endpoint("PUT", "/sites/{site}/counters", Access.OWNER, sites.import_counters, max_body_bytes=MAX_BYTES),
    Endpoint("POST", "/sites/{site}/struck-orders", Access.OWNER, orders.strike_order, "reports"),
    Endpoint("GET", "/share", Access.SHARE, sites.show_shared_site),
    Endpoint("GET", "/sites/{site}/shares", Access.OWNER, keys.list_shares),
    Endpoint("POST", "/sites/{site}/shares", Access.OWNER, keys.create_share, status=201),
    Endpoint("DELETE", "/sites/{site}/shares/{share}", Access.OWNER, keys.revoke_share),
    Endpoint("GET", "/tokens", Access.USER, keys.list_tokens),
    Endpoint("POST", "/tokens", Access.USER, keys.create_token, status=201),
    Endpoint("DELETE", "/tokens/{token}", Access.USER, keys.revoke_token),
    Endpoint("POST", "/setup", Access.ANYONE, signin.set_up, "passwords"),
    Endpoint("GET", "/session", Access.ANYONE, signin.show_session),
    Endpoint("POST", "/session", Access.ANYONE, signin.sign_in, "passwords"),
    Endpoint("DELETE", "/session", Access.ANYONE, signin.sign_out),
    Endpoint("PUT", "/account/password", Access.USER, signin.change_password, "passwords"),
    Endpoint("GET", "/users", Access.ADMIN, people.list_users),
    Endpoint("POST", "/users", Access.ADMIN, people.add_user, "passwords", status=201),
    Endpoint("PATCH", "/users/{user}", Access.ADMIN, people.change_user, "passwords"),
    Endpoint("DELETE", "/users/{user}", Access.ADMIN, people.remove_user),
    Endpoint("GET", "/cdn", Access.ADMIN, cdn.show_cdn),
    Endpoint("PATCH", "/cdn", Access.ADMIN, cdn.change_cdn),
)
