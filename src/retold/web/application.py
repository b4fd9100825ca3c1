"""The FastAPI setup that both servers share: one page, errors as JSON, and OpenAPI schemas."""

import base64
import hashlib
import re
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import ClientDisconnect

from retold.model.errors import (
    ConflictError,
    DamagedError,
    LimitError,
    OutputError,
    RetoldError,
    UnknownError,
)
from retold.model.problems import worded
from retold.readers.rows import well_formed
from retold.version import __version__
from retold.web.messages import RequestFields, encoded, terms_for

_STATUS_OF: dict[type, int] = {
    UnknownError: 404,
    ConflictError: 409,
    LimitError: 413,
    DamagedError: 500,
    OutputError: 500,
}


class _AnyId(PathConvertor):
    regex = "(?s:.+)"  # also slashes and line ends


register_url_convertor("any", _AnyId())


def application(title: str, page: str) -> FastAPI:
    """Create an app that serves `page` at /, answers /healthz, and reports errors as JSON."""
    # FastAPI's own pages of documentation load their scripts from other sites.
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None)
    app.add_exception_handler(RetoldError, _error_response)
    app.add_exception_handler(RequestValidationError, _validation_response)
    app.add_exception_handler(ClientDisconnect, lambda request, error: Response(status_code=400))
    headers = {"Content-Security-Policy": _content_security_policy(page)}

    @app.get("/", include_in_schema=False)
    async def front_page() -> Response:
        return HTMLResponse(page, headers=headers)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once the server is ready. It needs no token."""
        return {"status": "ok"}

    return app


def answer(value: object, status: int = 200) -> Response:
    """Return a JSON response. Bytes are taken to be encoded already."""
    body = value if isinstance(value, bytes) else encoded(value)
    return Response(body, status, media_type="application/json")


def documented(response: type, request: type[RequestFields] | None = None) -> dict[str, Any]:
    """Return a route's part of the OpenAPI description, made from the types of its bodies."""
    content = {"application/json": {"schema": _schema(response)}}
    parts: dict[str, Any] = {"responses": {"200": {"content": content}}}
    if request:
        form = _schema(request)
        upload = {"type": "string", "format": "binary"}
        form["properties"] |= {"file" if name == "text" else name: upload for name in request.TEXTS}
        bodies = {"application/json": _schema(request), "multipart/form-data": form}
        content = {media_type: {"schema": schema} for media_type, schema in bodies.items()}
        parts["requestBody"] = {"required": True, "content": content}
    return parts


def _schema(kind: type) -> Any:
    """Return a type's JSON schema with references inlined, so that it needs no components."""
    [schema], parts = msgspec.json.schema_components([kind], ref_template="{name}")

    def inlined(node: Any) -> Any:
        if isinstance(node, dict):
            node = parts[node["$ref"]] if "$ref" in node else node
            return {key: inlined(value) for key, value in node.items()}
        return list(map(inlined, node)) if isinstance(node, list) else node

    return inlined(schema)


async def _error_response(request: Request, error: Exception) -> Response:
    status = next((s for kind, s in _STATUS_OF.items() if isinstance(error, kind)), 400)
    return answer({"detail": well_formed(worded(error, terms_for(request.url.path)))}, status)


async def _validation_response(request: Request, error: Any) -> Response:
    first = error.errors()[0]
    return answer({"detail": f"Cannot use {first['loc'][-1]}: {first['msg']}."}, 400)


def _content_security_policy(page: str) -> str:
    """Allow only the scripts in `page` to run, and let them reach nothing but this server."""
    scripts = re.findall(r'<script type="module">(.*?)</script>', page, re.DOTALL)
    digests = (hashlib.sha256(code.encode()).digest() for code in scripts)
    allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
