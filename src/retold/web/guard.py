"""Middleware that decides which requests may reach a server at all.

Another web site can make the user's browser send requests here. Such a request carries that site's
Origin or, after DNS rebinding, its Host. It cannot carry the token.

A proxy makes anybody's request come from this computer, and may rewrite its Host. Without a token,
a request is therefore refused if anything shows that it was forwarded.

The signs are a Forwarded, X-Forwarded-*, X-Real-IP, Via or similar header, a Host that is no
loopback name, another site's Origin or Referer, and HTTP/1.0. A link from another site may still
lead to the page.
"""

import ipaddress
import re
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retold.model.problems import Limit, worded
from retold.readers.document import MEGABYTE
from retold.web.messages import terms_for

# These hold no data, so they need no token.
_PUBLIC_PATHS = ("/", "/healthz")
_PROXY_HEADER = re.compile(
    r"via|cdn-loop|(x-)?forwarded(-.*)?|x-(original|envoy)-.*|tailscale-.*"
    r"|(.*-)?(real|client|connecting)-ip"
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """Checks each request's origin, token and size, and adds security headers to the response."""

    def __init__(self, app: ASGIApp, host: str, token: str, most_bytes: int) -> None:
        self._app, self._host, self._token, self._most_bytes = app, host.lower(), token, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(scope, received)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._admit(scope, Headers(scope=scope))
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, with_headers)
        else:
            await self._app(scope, receive_counted, with_headers)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        is_public = scope["method"] in ("GET", "HEAD") and scope["path"] in _PUBLIC_PATHS
        if not self._token and (sign := self._sign_of_indirect_request(scope, headers, is_public)):
            raise HTTPException(
                403,
                f"This request {sign}, so it may have come through a proxy or from another web "
                "site. Without a token, this server answers only direct requests to localhost. "
                "Behind a proxy, start it with a token, as in RETOLD_TOKEN.",
            )
        site = headers.get("sec-fetch-site", "none")
        # Where a proxy rewrites Host, only the browser knows that the Origin is the page's own.
        foreign = site != "same-origin" and _names_another_site(headers, "origin")
        if foreign or (site not in ("none", "same-origin") and not is_public):
            raise HTTPException(403, "Other web sites may not use this server.")
        if self._token and not is_public and not self._has_token(headers):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(401, "Send the token as: Authorization: Bearer TOKEN", challenge)
        self._check_size(scope, int(headers.get("content-length", 0)))

    def _sign_of_indirect_request(self, scope: Scope, headers: Headers, is_public: bool) -> str:
        """Describe what suggests a proxy or another site in this request, or return ""."""
        if name := next(filter(_PROXY_HEADER.fullmatch, headers), None):
            return f"has the header {name.title()}"
        if not self._is_local_host(headers.get("host", "").lower()):
            return "names another Host"
        if _names_another_site(headers, "origin"):
            return "has a foreign Origin"
        follows_a_link = is_public and headers.get("sec-fetch-mode") == "navigate"
        if _names_another_site(headers, "referer") and not follows_a_link:
            return "has a foreign Referer"
        # A bare proxy_pass in nginx adds no header, so its protocol may be the only sign.
        return "uses HTTP/1.0" if scope["http_version"] == "1.0" else ""

    def _is_local_host(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname if "@" not in host and "/" not in host else None
            return name in ("localhost", self._host) or ipaddress.ip_address(name or "").is_loopback
        return False

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        right = secrets.compare_digest(token.strip().encode(), self._token.encode())
        return right and scheme.lower() == "bearer"

    def _check_size(self, scope: Scope, size: int) -> None:
        if size > self._most_bytes:
            limit = Limit("max_upload_mb", self._most_bytes // MEGABYTE, "MB", size / MEGABYTE)
            terms = terms_for(scope["path"])
            raise HTTPException(413, f"The request is over {worded(limit, terms)}.")


def _names_another_site(headers: Headers, name: str) -> bool:
    """Whether the header `name` holds a URL that is not on the request's Host."""
    origins = tuple(
        f"{scheme}://{headers.get('host', '').lower()}/" for scheme in ("http", "https")
    )
    return any(not f"{value.lower()}/".startswith(origins) for value in headers.getlist(name))
