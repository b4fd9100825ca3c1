"""A request's body, as JSON, a form or a bare file, turned into typed fields and uploads."""

import json
import re
from typing import Any, NamedTuple, TypeVar, get_origin

import msgspec
from fastapi import Request
from starlette.datastructures import UploadFile

from retold.errors import InputError

Fields = TypeVar("Fields", bound=msgspec.Struct)

_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
_MOST_PARTS = 1000
_ANY_SIZE = 1 << 40
"""The guard has limited the whole."""


class Upload(NamedTuple):
    field: str
    name: str
    """Only ever an id and a hint at the format, and never a path to open."""
    data: bytes


async def parsed(request: Request, kind: type[Fields]) -> tuple[Fields, list[Upload]]:
    """Fields may also stand in the query string."""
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
                elif field.lstrip().startswith("{"):
                    raise InputError("Send JSON with the header Content-Type: application/json.")
                else:
                    named.append((field, value))
    elif media_type == "application/json":
        values = _json_object(await request.body())
    elif data := await request.body():
        uploads.append(Upload("file", "upload", data))
    lists = (
        {f.name for f in msgspec.structs.fields(kind) if get_origin(f.type) is list}
        if named
        else ()
    )
    for field, value in named:
        values[field] = [*values.get(field, []), value] if field in lists else value
    try:
        return msgspec.convert(values, kind, strict=False), uploads
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"Cannot use the request: {error}.".replace("$.", "")) from None


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        # Unlike msgspec, this reads a lone surrogate, which browsers send for half an emoji.
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not valid JSON: {error}.") from None
    if not isinstance(values, dict):
        raise InputError('The request must be a JSON object, such as {"text": "…"}.')
    return values
