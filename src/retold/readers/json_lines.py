"""JSON Lines: one object a line, one document an object."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from retold.readers.blocks import byte_blocks
from retold.readers.document import Decoded, ReadSettings, Skipped, Source, UnreadableError
from retold.readers.plain import decode
from retold.readers.rows import Part, Rows, Written, find_column, well_formed

_decode_record = msgspec.json.Decoder().decode


def read_json_lines(source: Source, settings: ReadSettings) -> Iterator[Part]:
    records, first = JsonRecords(source, settings), 1
    first += source.portion.lines_before if source.portion else 0
    for block in byte_blocks(source, settings):
        lines = block.splitlines() if b"\r" in block else io.BytesIO(block).readlines()  # faster
        yield from records.parts(enumerate(lines, start=first))
        first += len(lines)


class JsonRecords:
    """Parses one file's records, a batch at a time, and numbers them."""

    def __init__(self, source: Source, settings: ReadSettings) -> None:
        self._name, self._settings = source.name, settings
        self._count = source.portion.records_before if source.portion else 0
        self._guessed = False

    def parts(self, records: Iterable[tuple[int, bytes]]) -> Iterator[Part]:
        """`records` come with their line numbers."""
        rows, places, default_ids, written = [], [], [], []
        for line, record in records:
            if not record or record.isspace():
                continue
            self._count += 1
            place = f"{self._name}:{line}"
            try:
                row, record, guessed = self._parse(record)
            except UnreadableError as error:
                yield Skipped(place, str(error))
                continue
            if guessed and not self._guessed:
                self._guessed = True
                yield Decoded(self._name, guessed)
            rows.append(row)
            places.append(place)
            default_ids.append(place if line == self._count else f"{self._name}:{self._count}")
            written.append(record)
        yield Rows(rows, places, default_ids, self._settings, Written("json", b"", written))

    def _parse(self, record: bytes) -> tuple[dict[str, Any], bytes, str | None]:
        """The row, the record in UTF-8, and the encoding if that had to be guessed."""
        if len(record) > self._settings.max_document_bytes:
            raise UnreadableError(self._settings.too_large)
        guessed = None
        try:
            row = _decode_record(record)
        except (ValueError, RecursionError):
            text, guessed = decode(record.removeprefix(codecs.BOM_UTF8), None)
            row, record = _decode_leniently(text), text.encode()
        if not isinstance(row, dict):
            raise UnreadableError('not a JSON object; each record should be like {"text": "…"}')
        id_column = find_column(row, self._settings.id_field)
        if isinstance(row.get(id_column), float):
            # Read again with fractions as typed, so that the id 1.10 does not become 1.1.
            row[id_column] = _decode_leniently(record.decode(), fraction=str).get(id_column)
        return row, record, guessed


def _decode_leniently(text: str, fraction: type = float) -> Any:
    """Other writers emit what strict JSON forbids: NaN, lone surrogates, raw tabs."""
    try:
        return _well_formed_throughout(json.loads(text, parse_float=fraction, strict=False))
    except json.JSONDecodeError as error:
        raise UnreadableError(f"not valid JSON ({error.msg}: column {error.pos + 1})") from None
    except (ValueError, RecursionError):
        raise UnreadableError("JSON that is nested too deeply or has too long a number") from None


def _well_formed_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return {well_formed(key): _well_formed_throughout(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_well_formed_throughout, value))
    return well_formed(value) if isinstance(value, str) else value
