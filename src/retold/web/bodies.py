"""Parses a request's body, which is JSON, a form or a bare file, into typed fields and uploads."""

import json
import re
from typing import Any, NamedTuple, TypeVar, get_origin

import msgspec
from fastapi import Request
from starlette.datastructures import UploadFile

from retold.model.errors import InputError

Fields = TypeVar("Fields", bound=msgspec.Struct)

_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
_MOST_PARTS = 1000
_ANY_SIZE = 1 << 40
"""A part needs no limit, because `Guard` limits the whole request."""


class Upload(NamedTuple):
    field: str
    name: str
    """The client's file name. It serves as an id and a hint at the format, never as a path."""
    data: bytes


async def parsed(request: Request, kind: type[Fields]) -> tuple[Fields, list[Upload]]:
    """Return the request's fields as a `kind`, and its files. Fields may be in the query string."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    named: list[tuple[str, Any]] = list(request.query_params.multi_items())
    uploads, values = [], {}
    if media_type in _FORMS:
        limits = {"max_files": _MOST_PARTS, "max_fields": _MOST_PARTS, "max_part_size": _ANY_SIZE}
        async with request.form(**limits) as form:
            for field, value in form.multi_items():
                if isinstance(value, UploadFile):
                    name = re.split(r"[/\\]", value.filename or "")[-1] or field
                    uploads.append(Upload(field, name, await value.read()))
                elif not field.isidentifier():  # curl labels any body as a form by default
                    raise InputError(
                        "The request is not the form that its Content-Type says. "
                        "Give application/json for JSON, or application/octet-stream for a file."
                    )
                else:
                    named.append((field, value))
    elif media_type == "application/json":
        values = _json_object(await request.body())
    elif data := await request.body():
        uploads.append(Upload("file", request.query_params.get("id", ""), data))
    values = _typed(named, kind) | values if named else values
    try:
        return msgspec.convert(values, kind, strict=False), uploads
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"Cannot use the request: {error}.".replace("$.", "")) from None


def _typed(named: list[tuple[str, str]], kind: type[msgspec.Struct]) -> dict[str, Any]:
    """Collect form fields by their types: a list is a repeated field, and a mapping is JSON."""
    kinds = {field.name: get_origin(field.type) for field in msgspec.structs.fields(kind)}
    values: dict[str, Any] = {}
    for name, value in named:
        if kinds.get(name) is list:
            values.setdefault(name, []).append(value)
        else:
            values[name] = _json_object(value) if kinds.get(name) is dict else value
    return values


def _json_object(body: bytes | str) -> dict[str, Any]:
    try:
        # Unlike msgspec, this reads a lone surrogate, which browsers send for half an emoji.
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError('The request must be a JSON object, such as {"text": "…"}.')
    return values
