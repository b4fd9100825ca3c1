"""The segments of a job's own inputs: parts of its workspace."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Integers, UInt8s, UInt64s, bounds_of
from retold.model.document import Document
from retold.readers.date_columns import Record
from retold.readers.stored import lazy_document, metadata_in, record_of
from retold.runtime.parts import Contents, FilePart, Part
from retold.runtime.workspace import Workspace
from retold.store.segment import Side, common_ids
from retold.store.symbols import Symbols, Unit, content_keys, letters_of, to_tokens, words_of
from retold.text.tokeniser import Tokens

_PAGE = 2048
"""In a file, texts lie end to end, and can be read from every so many characters on."""
_BYTES_A_DOCUMENT = 1000
_MAPPED_SEGMENTS = 6
"""Texts are read in the order of their documents, so few are needed at a time."""


def segment_columns(documents: list[Document], tokens: Tokens, unit: Unit) -> Contents:
    symbols, columns = {"word": words_of(tokens)}, {}
    if unit == "char":
        symbols["char"], columns["first letters"] = letters_of(tokens)
    for name, row in symbols.items():
        columns |= {f"{name} {column}": array for column, array in row._asdict().items()}
    lengths = tokens.ends - tokens.starts
    return {
        **columns,
        f"{unit} ids": common_ids(symbols[unit].hashes).take(symbols[unit].numbers),
        "starts": tokens.starts,
        "lengths": lengths.astype(np.min_scalar_type(lengths.max(initial=0))),
        "content keys": content_keys(tokens),
        "has locators": np.array([any(document.has_locators for document in documents)]),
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
        firsts, lengths = (self.part.ranges(name, starts, stops) for name in ("starts", "lengths"))
        return np.column_stack([firsts, firsts + lengths.astype(np.int32)])

    def lazy_documents(self, numbers: list[int]) -> Iterator[Document]:
        if not isinstance(part := self.part, FilePart):
            return map(part.value("documents", _Documents).documents.__getitem__, numbers)
        return (_stored_document(part, number) for number in numbers)

    def records(self) -> Iterator[Record]:
        if "documents" in (part := self.part):
            return ((d.place, d.metadata) for d in part.value("documents", _Documents).documents)
        metadata = metadata_in(part["records"].data, part["document bounds"][:, 0].tolist())
        return zip(part.value("places", list[str]), metadata, strict=True)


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


class _Mapped(NamedTuple):
    bounds: Int64s
    pages: memoryview
    records: Callable[[int, int], memoryview]
    text: Callable[[int, int], memoryview]


@lru_cache(_MAPPED_SEGMENTS)
def _mapped(part: FilePart) -> _Mapped:
    slicers = part.slicer("records"), part.slicer("text")
    return _Mapped(part["document bounds"], part["pages"].data, *slicers)


def _stored_document(part: FilePart, number: int) -> Document:
    record, text = _mapped(part).bounds[number : number + 2].T.tolist()
    return lazy_document(str(_mapped(part).records(*record), "utf-8"), _Pages(part), *text)


class _Pages(NamedTuple):
    part: FilePart

    def between(self, start: int, stop: int) -> str:
        _, pages, _, text = _mapped(self.part)
        first, origin = start // _PAGE, start - start % _PAGE
        data = text(pages[first], pages[max(stop - 1, start) // _PAGE + 1])
        return str(data, "utf-8")[start - origin : stop - origin]
