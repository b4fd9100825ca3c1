"""JSON: an array of objects, or objects one after another, as in JSON Lines under this name."""

import json
import re
from collections.abc import Iterator

from retold.readers.blocks import LINE_ENDS, Blocks
from retold.readers.document import ReadSettings, Source, UnreadableError
from retold.readers.json_lines import TOO_MUCH_JSON, JsonRecords
from retold.readers.rows import Layout, Part, well_formed

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_end_of_value = json.JSONDecoder(strict=False).raw_decode


def read_json(source: Source, settings: ReadSettings) -> Iterator[Part]:
    blocks = Blocks(source, settings, ends=(*LINE_ENDS, b",", b" "))
    records, scanner = JsonRecords(source, settings), _Scanner()

    def scanned(text: str) -> Iterator[Part]:
        layout = Layout(source.name, "json", scanner.encoding, blocks.mark)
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
    """Cuts a stream of text into records. One that a block ends in waits in `rest`."""

    def __init__(self) -> None:
        self.rest, self.line, self.open_arrays, self.problem = "", 1, 0, ""
        self._tried, self.encoding = 0, "utf-8"

    def change_encoding(self, encoding: str) -> None:
        """A record must have one encoding, for its bytes to be known."""
        if encoding != self.encoding:
            self.rest = self._stored(self.rest).decode(encoding, "surrogateescape")
            self.encoding = encoding

    def _stored(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def records(self, block: str) -> Iterator[tuple[int, bytes, bytes]]:
        """An empty block marks the end."""
        text = self.rest = self.rest + block
        if block and len(text) < 2 * self._tried:
            return  # a long record is parsed again only when it has doubled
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
                self.problem = TOO_MUCH_JSON
                break
            record = text[start:end]
            yield self.line, well_formed(record).encode(), self._stored(record)
            self.line += text.count("\n", start, end)
        self.rest = text[start:]
        self._tried = len(self.rest)
