"""How a refusal is told over HTTP."""

from collections.abc import Mapping
from typing import Any

from ..hit import Reason, Refused

RETRY_SECONDS = 5
UNAVAILABLE = {
    Reason.BUFFER_FULL: "The buffer is full. Send the hit again later.",
    Reason.BUFFER_AWAY: "The buffer does not answer. Send the hit again later.",
    Reason.DISK_FULL: "The disk is full. Send the hit again later.",
}

# What the site's own rules leave out is no fault of the sender's, and should not redden a browser's console.
STATUS = {
    Reason.MALFORMED: 400,
    Reason.TOO_LARGE: 413,
    Reason.UNKNOWN_SITE: 404,
    Reason.WRONG_HOST: 403,
    Reason.NEEDS_TOKEN: 403,
    Reason.EXCLUDED_PATH: 202,
    Reason.EXCLUDED_ADDRESS: 202,
    Reason.BLOCKED_REFERRER: 202,
    Reason.PRIVACY_CONTROL: 202,
    Reason.RATE_LIMITED: 429,
    Reason.BUFFER_FULL: 503,
    Reason.BUFFER_AWAY: 503,
    Reason.DISK_FULL: 503,
}


def gravest(refusals: Mapping[int, Refused]) -> Refused:
    return max(refusals.values(), key=lambda refused: STATUS[refused.reason])


def headers(refused: Refused) -> dict[str, str]:
    retry = {"retry-after": str(RETRY_SECONDS)} if STATUS[refused.reason] in (429, 503) else {}
    return {"x-footfall-refused": refused.reason, **retry}


def receipt(accepted: int, refusals: Mapping[int, Refused]) -> dict[str, Any]:
    return {
        "accepted": accepted,
        "refused": [
            {"index": index, "reason": refused.reason, "error": str(refused)}
            for index, refused in refusals.items()
        ],
    }
