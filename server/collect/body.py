"""A request's body, up to a limit."""

from starlette.requests import ClientDisconnect, Request

from ..hit import Reason, Refused


async def read_body(request: Request, limit: int) -> bytearray:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise Refused(Reason.MALFORMED, "Send the body uncompressed")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise Refused(Reason.TOO_LARGE, f"The body is larger than {limit:,} bytes")
    except ClientDisconnect:
        raise Refused(Reason.MALFORMED, "The body was cut off") from None
    return body
