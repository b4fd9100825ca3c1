"""Decides which requests reach an application at all.

Another web site can make the user's browser send requests here. Those carry that site's Origin;
or, if its name has been pointed at this address, its Host. It cannot know the token.
"""

import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retold.readers.document import MEGABYTE

_HOLD_NO_DATA = ("/", "/healthz")
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, host: str, token: str, most_bytes: int) -> None:
        self._app, self._host, self._token, self._most_bytes = app, host.lower(), token, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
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
            await self._app(scope, counting, with_headers)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        is_open = scope["method"] in ("GET", "HEAD") and scope["path"] in _HOLD_NO_DATA
        if not self._token and not self._is_own(host):
            raise HTTPException(403, "Without a token, this server answers only as localhost.")
        own_origins = (f"http://{host}", f"https://{host}")
        foreign = headers.get("origin", own_origins[0]).lower() not in own_origins
        embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or (embedded and not is_open):
            raise HTTPException(403, "Other web sites may not use this server.")
        if self._token and not is_open and not self._has_token(headers):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(401, "Send the token as: Authorization: Bearer TOKEN", challenge)
        self._check_size(int(headers.get("content-length", 0)))

    def _is_own(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname if "@" not in host and "/" not in host else None
            return name in ("localhost", self._host) or ipaddress.ip_address(name or "").is_loopback
        return False

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        right = secrets.compare_digest(token.strip().encode(), self._token.encode())
        return right and scheme.lower() == "bearer"

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise HTTPException(
                413,
                f"The request is over the limit of {self._most_bytes // MEGABYTE} MB; "
                "--max-upload-mb raises it.",
            )
