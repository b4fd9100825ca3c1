"""The segments of a job's own inputs: parts of its workspace."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from retold.model.arrays import Int32s, Int64s, Integers, UInt8s, UInt64s, bounds_of
from retold.model.document import Document
from retold.readers.date_columns import Record
from retold.readers.stored import lazy_document, metadata_in, record_of
from retold.runtime.parts import Contents, FilePart, Part
from retold.runtime.workspace import Workspace
from retold.store.reading import Ids
from retold.store.segment import Side, common_ids
from retold.store.symbols import Symbols, Unit, content_keys, letters_of, to_tokens, words_of
from retold.text.tokeniser import Tokens

_PAGE = 2048
"""In a file, texts lie end to end, and can be read from every so many characters on."""
_PAGES_A_WINDOW = 4
_REMEMBERED_WINDOWS = 800
_BYTES_A_DOCUMENT = 1000


def segment_columns(documents: list[Document], tokens: Tokens, unit: Unit) -> Contents:
    symbols, columns = {"word": words_of(tokens)}, {}
    if unit == "char":
        symbols["char"], columns["first letters"] = letters_of(tokens)
    for name, row in symbols.items():
        columns |= {f"{name} {column}": array for column, array in row._asdict().items()}
    return {
        **columns,
        f"{unit} ids": common_ids(symbols[unit].hashes).take(symbols[unit].numbers),
        "starts": tokens.starts,
        "ends": tokens.ends,
        "content keys": content_keys(tokens),
        "has locators": any(document.has_locators for document in documents),
        "documents": _Documents(documents),
    }


@dataclass(frozen=True)
class WorkSegment:
    work: Workspace
    name: str

    def __reduce__(self) -> tuple[object, ...]:
        """Without what it has cached, since it goes to every task."""
        return WorkSegment, (self.work, self.name)

    @property
    def part(self) -> Part:
        """One in memory is not held on to, since it may yet be moved to a file."""
        if isinstance(part := vars(self).get("file") or self.work[self.name], FilePart):
            vars(self)["file"] = part
        return part

    @property
    def content_keys(self) -> Int64s:
        return self.part["content keys"]

    def bounds(self, unit: Unit) -> Int64s:
        return self.part[f"{unit} bounds"]

    def symbols(self, unit: Unit, starts: Integers, stops: Integers) -> Symbols:
        part = self.part
        numbers, freshness = (part.view(f"{unit} {n}", starts, stops) for n in Symbols._fields[::2])
        return Symbols(numbers, part[f"{unit} hashes"], freshness, self.bounds(unit))

    def side(self, unit: Unit, starts: Integers, stops: Integers) -> Side:
        part = self.part
        # Only the job's own unit is worth a column of ids.
        if f"{unit} ids" not in part:
            symbols = self.symbols(unit, starts, stops)
            return Side(common_ids(symbols.hashes).take(symbols.numbers), symbols.freshness)
        return Side(*(part.view(f"{unit} {name}", starts, stops) for name in ("ids", "freshness")))

    def ids_of(self, unit: Unit, hashes: UInt64s) -> None:
        return None

    def tokens_at(self, letters: Integers) -> Int64s:
        return to_tokens(self.part["first letters"], letters)

    def offsets(self, starts: Int64s, stops: Int64s) -> Int32s:
        return np.column_stack([self.part.ranges(n, starts, stops) for n in ("starts", "ends")])

    def lazy_document(self, number: int) -> Document:
        if "documents" in (part := self.part):
            return part.value("documents", _Documents).documents[number]
        record, text = part.rows("document bounds", number, number + 2).T.tolist()
        pages = range(text[0] // _PAGE, (text[1] - 1) // _PAGE + 1)
        texts = _Pages(part, pages, part.rows("pages", pages.start, pages.stop + 1))
        return lazy_document(str(part.rows("records", *record).data, "utf-8"), texts, *text)

    def id_of(self, number: int) -> str:
        return self.lazy_document(number).id if "documents" in self.part else self._ids[number]

    def records(self) -> Iterator[Record]:
        if "documents" in (part := self.part):
            return ((d.place, d.metadata) for d in part.value("documents", _Documents).documents)
        metadata = metadata_in(part["records"].data, part["document bounds"][:, 0].tolist())
        return zip(part.value("places", list[str]), metadata, strict=True)

    @cached_property
    def _ids(self) -> Ids:
        return Ids(self.part["ids"].copy(), bounds_of(self.part["id lengths"]))


@dataclass(frozen=True)
class _Documents:
    documents: list[Document]

    @cached_property
    def nbytes(self) -> int:
        return sum(sys.getsizeof(each.text) + _BYTES_A_DOCUMENT for each in self.documents)

    def columns(self) -> Contents:
        pages, rest = [], ""
        for document in self.documents:
            rest += document.text
            stop = len(rest) - len(rest) % _PAGE
            pages += [rest[start : start + _PAGE].encode() for start in range(0, stop, _PAGE)]
            rest = rest[stop:]
        text, page_bounds = _joined([*pages, rest.encode()])
        records, record_bounds = _joined([record_of(each).encode() for each in self.documents])
        text_bounds = bounds_of([len(each.text) for each in self.documents])
        bounds = np.column_stack([record_bounds, text_bounds])
        return {"text": text, "pages": page_bounds, "records": records, "document bounds": bounds}


def _joined(pieces: list[bytes]) -> tuple[UInt8s, Int64s]:
    return np.frombuffer(b"".join(pieces), np.uint8), bounds_of(list(map(len, pieces)))


@dataclass(frozen=True)
class _Pages:
    """One document's pages among its segment's texts."""

    segment: Part
    pages: range
    byte_bounds: Int64s

    def between(self, start: int, stop: int) -> str:
        if start >= stop:
            return ""
        first, last = (place // _PAGE - self.pages.start for place in (start, stop - 1))
        read = _decoded.__wrapped__
        # The next slice is often near, so the pages around this one are read too.
        if last - (aligned := first - first % _PAGES_A_WINDOW) <= _PAGES_A_WINDOW:
            read, first = _decoded, aligned
            last = min(aligned + _PAGES_A_WINDOW, len(self.pages) - 1)
        text = read(self.segment, self.byte_bounds.item(first), self.byte_bounds.item(last + 1))
        origin = self.pages[first] * _PAGE
        return text[start - origin : stop - origin]


@lru_cache(_REMEMBERED_WINDOWS)
def _decoded(segment: Part, start: int, stop: int) -> str:
    return str(segment.rows("text", start, stop).data, "utf-8")
