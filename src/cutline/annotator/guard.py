"""Let in only the page that this run served: by host, origin, token and size."""

import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_REQUEST_BYTES = 64 << 20

_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data:; script-src 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Callable[..., Awaitable[Response]]:
    """Middleware for an app whose paths all start with /`token`/."""

    async def check(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        refusal = _refusal(request, token)
        response = (
            JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else await proceed(request)
        )
        response.headers.update(_HEADERS)
        return response

    return check


def _refusal(request: Request, token: str) -> tuple[int, str] | None:
    # A page elsewhere can point its own name at this machine, but it cannot change the Host.
    host, length = request.headers.get("host", ""), request.headers.get("content-length", "0")
    if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
        return 403, "The annotator answers only at 127.0.0.1."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "The annotator answers only its own page."
    given = request.scope["path"].removeprefix("/").partition("/")[0]
    if not secrets.compare_digest(given.encode(), token.encode()):
        return (
            403,
            "This address is from another run; open the one that `cutline annotate` printed.",
        )
    if (
        "transfer-encoding" in request.headers
        or not length.isdecimal()
        or int(length) > MAX_REQUEST_BYTES
    ):
        return 413, f"A request must state its length, of at most {MAX_REQUEST_BYTES >> 20} MB."
    return None
