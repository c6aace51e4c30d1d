"""Who may ask. The token travels in a header and never in a cookie, so no other site can use it."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # Or another site could show the picture.
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_OPEN = ("page", "asset")  # These hold no data, and ask for the token.


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def has_token(token: str | None) -> bool:
    given = request.headers.get("Authorization", "").encode("latin-1")
    return not token or hmac.compare_digest(given, f"Bearer {token}".encode())


def _is_from_another_site() -> bool:
    """A proxy may change the host. But no other site can add a header, since CORS is never granted."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return True
    origin = request.headers.get("Origin")
    is_own = not origin or origin.partition("://")[2] == request.host
    return not is_own and request.headers.get("X-Requested-With") != "lenet5"


def guard(app: Flask, token: str | None) -> None:
    @app.before_request
    def check() -> None:
        # Another site can point its own name at 127.0.0.1, and would then be this origin.
        if not token and not is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(403, "Open this page as localhost, or set a token.")
        if request.endpoint in _OPEN:
            return
        if _is_from_another_site():
            abort(403, "Requests from other sites are refused.")
        if not has_token(token):
            abort(401, "Send the token in the header Authorization: Bearer TOKEN.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
