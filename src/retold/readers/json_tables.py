"""Reads JSON Lines and JSON files. Each object is a document.

A JSON file may be an array of objects, or objects one after another. It is streamed, one record at
a time.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import msgspec

from retold.readers.blocks import LINE_ENDS, Blocks, lines_of
from retold.readers.document import Decoded, ReadSettings, Source, UnreadableError
from retold.readers.fields import outer_column, partition_of, value_at
from retold.readers.plain import decode
from retold.readers.rows import Layout, Part, Rows, Written, well_formed

_TOO_DEEP_OR_LONG = "JSON that is nested too deeply or has too long a number"
_decode_record = msgspec.json.Decoder().decode

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_end_of_value = json.JSONDecoder(strict=False).raw_decode


def read_json_lines(source: Source, settings: ReadSettings) -> Iterator[Part]:
    blocks, records, first = Blocks(source, settings), _JsonRecords(source, settings), 1
    first += source.portion.lines_before if source.portion else 0
    layout = Layout(source.name, "jsonl", blocks.encoding, blocks.bom)
    for block in blocks:
        lines = stored = blocks.stored_lines(block)
        if blocks.encoding:
            lines = lines_of(blocks.decoded(block)[0].encode())
        yield from records.parts(zip(count(first), lines, stored, strict=False), layout)
        first += len(lines)


class _JsonRecords:
    """Parses one file's records, a batch at a time, and numbers them."""

    def __init__(self, source: Source, settings: ReadSettings) -> None:
        self._name, self._settings = source.name, settings
        self._count = source.portion.records_before if source.portion else 0
        self._guessed = False

    def parts(self, records: Iterable[tuple[int, bytes, bytes]], layout: Layout) -> Iterator[Part]:
        """Parse a batch of records into `Rows`.

        Each record comes as its line number, its bytes in UTF-8 if possible, and its bytes in the
        file.
        """
        rows: list[dict[str, Any]] = []
        places, default_ids, written, in_utf8, unparsed = [], [], [], [], {}
        for line, record, stored in records:
            if not record or record.isspace():
                continue
            self._count += 1
            place = f"{self._name}:{line}"
            try:
                row, record, guessed = self._parse(record)
            except UnreadableError as error:
                unparsed[len(rows)], row, guessed = str(error), {}, None
            if guessed and not self._guessed:
                self._guessed = True
                yield Decoded(self._name, guessed)
            rows.append(row)
            places.append(place)
            default_ids.append(place if line == self._count else f"{self._name}:{self._count}")
            written.append(stored)
            in_utf8.append(record)
        in_file, partition = Written(layout, written, in_utf8), partition_of(self._name)
        yield Rows(rows, places, default_ids, self._settings, in_file, unparsed, partition)

    def _parse(self, record: bytes) -> tuple[dict[str, Any], bytes, str | None]:
        """Return the row, the record in UTF-8, and the encoding if that had to be guessed."""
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
        found = outer_column(row, self._settings.id_field)
        if found and isinstance(value_at(row[found[0]], found[1]), float):
            # Parse again with floats as strings, so that the id 1.10 does not become 1.1.
            with_exact_numbers = _decode_leniently(record.decode(), float_type=str)
            _copy_field(with_exact_numbers, row, self._settings.id_field)
        return row, record, guessed


def _copy_field(source: Any, target: Any, field: str) -> None:
    """Copy the value at a dotted path from one row to another of the same shape."""
    if isinstance(target, dict) and (found := outer_column(target, field)):
        column, inner = found
        if inner is None:
            target[column] = source[column]
        else:
            _copy_field(source[column], target[column], inner)


def _decode_leniently(text: str, float_type: type = float) -> Any:
    """Parse JSON, allowing what other programs write: NaN, lone surrogates and raw tabs."""
    try:
        return _well_formed_throughout(json.loads(text, parse_float=float_type, strict=False))
    except json.JSONDecodeError as error:
        raise UnreadableError(f"not valid JSON ({error.msg}: column {error.pos + 1})") from None
    except (ValueError, RecursionError):
        raise UnreadableError(_TOO_DEEP_OR_LONG) from None


def _well_formed_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return {well_formed(key): _well_formed_throughout(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_well_formed_throughout, value))
    return well_formed(value) if isinstance(value, str) else value


def read_json(source: Source, settings: ReadSettings) -> Iterator[Part]:
    blocks = Blocks(source, settings, ends=(*LINE_ENDS, b",", b" "))
    records, scanner = _JsonRecords(source, settings), _Scanner()

    def scanned(text: str) -> Iterator[Part]:
        layout = Layout(source.name, "json", scanner.encoding, blocks.bom)
        return records.parts(scanner.records(text), layout)

    for block in blocks:
        text, encoding = blocks.reversibly_decoded(block)
        if not block.isascii() or blocks.encoding:
            scanner.change_encoding(encoding)
        yield from scanned(text)
        if len(scanner.rest) > settings.max_document_bytes:
            record = f"the record at line {scanner.line} is "
            raise UnreadableError(record, settings.too_large, f". Or it is {scanner.problem}")
    yield from scanned("")
    if scanner.rest:
        raise UnreadableError(scanner.problem)
    if scanner.open_arrays:
        raise UnreadableError("not valid JSON: its brackets do not pair up. Is it cut short?")
    yield from blocks.guesses


class _Scanner:
    """Splits a stream of JSON text into records.

    A record that is incomplete at the end of a block waits in `rest`. `problem` says why `rest`
    could not be parsed, in case no later block completes it.
    """

    def __init__(self) -> None:
        self.rest, self.line, self.open_arrays, self.problem = "", 1, 0, ""
        self._length_tried, self.encoding = 0, "utf-8"

    def change_encoding(self, encoding: str) -> None:
        """Switch to the next block's encoding, and decode the waiting text again in it.

        A record must have a single encoding, or its original bytes could not be recovered.
        """
        if encoding != self.encoding:
            self.rest = self._stored(self.rest).decode(encoding, "surrogateescape")
            self.encoding = encoding

    def _stored(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def records(self, block: str) -> Iterator[tuple[int, bytes, bytes]]:
        """Yield the records that `block` completes, in the form that `_JsonRecords.parts` takes.

        An empty block marks the end of the file.
        """
        text = self.rest = self.rest + block
        if block and len(text) < 2 * self._length_tried:
            return  # to keep the time linear, a long record is retried only when it has doubled
        end = 0
        while gap := _BETWEEN_RECORDS.match(text, end):
            start = gap.end()
            self.line += gap[0].count("\n")
            self.open_arrays += gap[0].count("[") - gap[0].count("]")
            try:
                end = _end_of_value(text, start)[1]
            except json.JSONDecodeError as error:
                line = self.line + text.count("\n", start, error.pos)
                self.problem = f"not valid JSON ({error.msg}: line {line})"
                break
            except (ValueError, RecursionError):
                self.problem = _TOO_DEEP_OR_LONG
                break
            record = text[start:end]
            yield self.line, well_formed(record).encode(), self._stored(record)
            self.line += text.count("\n", start, end)
        self.rest = text[start:]
        self._length_tried = len(self.rest)
