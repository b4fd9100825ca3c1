"""JSON Lines: one object a line, one document an object."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import Any

import msgspec

from retold.readers.document import (
    Decoded,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.plain import decode
from retold.readers.records import document_from_row, find_column, well_formed

_decode_line = msgspec.json.Decoder().decode


def read_json_lines(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    guessed_before = False
    for number, line in enumerate(_lines(source, settings), start=1):
        place = f"{source.name}:{number}"
        try:
            row = _decode_line(line)
        except (ValueError, RecursionError):
            if not line.strip():
                continue
            try:
                row, guessed = _decode_leniently(line)
            except UnreadableError as error:
                yield Skipped(place, str(error))
                continue
            if guessed and not guessed_before:
                guessed_before = True
                yield Decoded(source.name, guessed)
        if not isinstance(row, dict):
            yield Skipped(place, 'not a JSON object; each line should be like {"text": "…"}')
            continue
        id_column = find_column(row, settings.id_field)
        if isinstance(row.get(id_column), float):
            # Read again with fractions as typed, so that the id 1.10 does not become 1.1.
            row[id_column] = _decode_leniently(line, fraction=str)[0].get(id_column)
        yield document_from_row(row, place, place, settings)


def _lines(source: Source, settings: ReadSettings) -> Iterator[bytes]:
    """The lines in UTF-8, or in their own single-byte encoding if none was named."""
    wide = source.stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = settings.encoding or ("utf-16" if wide else None)
    # Latin-1 passes bytes through unchanged, and the wrapper knows all three line ends.
    lines = io.TextIOWrapper(source.stream, encoding or "latin-1")
    try:
        while line := lines.readline(settings.max_document_bytes + 1):
            if len(line) > settings.max_document_bytes:
                raise UnreadableError(f"a line is {settings.too_large}")
            yield line.encode("utf-8" if encoding else "latin-1").removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        raise UnreadableError(f"not valid {encoding} ({error}); check --encoding") from None


def _decode_leniently(line: bytes, fraction: type = float) -> tuple[Any, str | None]:
    """Other writers emit what strict JSON forbids: NaN, lone surrogates, raw tabs, Latin-1."""
    text, guessed = decode(line, None)
    try:
        row = json.loads(text, parse_float=fraction, strict=False)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"not valid JSON ({error.msg}: column {error.pos + 1})") from None
    except (ValueError, RecursionError):
        raise UnreadableError("JSON that is nested too deeply or has too long a number") from None
    if isinstance(row, dict):
        row = {key: well_formed(v) if isinstance(v, str) else v for key, v in row.items()}
    return row, guessed
