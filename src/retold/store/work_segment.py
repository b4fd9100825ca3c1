"""The `Segment` that a job makes of the documents it reads, stored as a part of its workspace."""

import codecs
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int32s, Int64s, Integers, UInt8s, UInt64s, bounds_of
from retold.model.document import Document
from retold.readers.date_columns import Record
from retold.readers.dates import any_dated
from retold.readers.stored import lazy_document, metadata_in, record_of
from retold.runtime.parts import Contents, FilePart, Part
from retold.runtime.workspace import Workspace
from retold.store.segment import Side, common_ids
from retold.store.symbols import Symbols, content_keys, letter_symbols, to_tokens, words_of
from retold.text.settings import Unit
from retold.text.tokeniser import Tokens

_ENCODINGS = {1: "latin-1", 2: "utf-16-le", 4: "utf-32-le"}
"""Encodings by bytes per character. A stored text has one width, so any slice can be found."""
_DECODERS = {width: codecs.getdecoder(name) for width, name in _ENCODINGS.items()}
_BYTES_PER_DOCUMENT = 1000
_MAPPED_SEGMENTS = 6
"""How many segments' texts stay mapped. Texts are read in order, so few are needed at a time."""


def segment_columns(documents: list[Document], tokens: Tokens, unit: Unit) -> Contents:
    """The contents of the part that a `WorkSegment` reads. Letters are only for the unit `char`."""
    symbols, columns = {"word": words_of(tokens)}, {}
    if unit == "char":
        symbols["char"], columns["first letters"] = letter_symbols(tokens)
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
        "has dates": np.array([any_dated(documents)]),
        "documents": _Documents(documents),
    }


@dataclass(frozen=True)
class WorkSegment:
    """A `Segment` that reads the part `name`."""

    work: Workspace
    name: str

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles without the cached part, since a segment is sent to every task."""
        return WorkSegment, (self.work, self.name)

    @property
    def part(self) -> Part:
        """The segment's part. One in memory is not cached, since it may yet move to a file."""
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
        # `Symbols._fields[::2]` names the two columns that have a row for each position.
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
    """A segment's documents as a `Packable`: Python objects in memory, and columns in a file."""

    documents: list[Document]

    @cached_property
    def nbytes(self) -> int:
        return sum(sys.getsizeof(each.text) + _BYTES_PER_DOCUMENT for each in self.documents)

    def columns(self) -> Contents:
        text, text_bounds = _joined([_in_fixed_width(each.text) for each in self.documents])
        records, record_bounds = _joined([record_of(each).encode() for each in self.documents])
        characters = bounds_of([len(each.text) for each in self.documents])
        bounds = np.column_stack([record_bounds, text_bounds, characters])
        return {"text": text, "records": records, "document bounds": bounds}


def _in_fixed_width(text: str) -> bytes:
    """Encodes a text with 1, 2 or 4 bytes for each character: the fewest that fit them all."""
    with suppress(UnicodeEncodeError):
        return text.encode(_ENCODINGS[1])
    encoded = text.encode(_ENCODINGS[2])
    return encoded if len(encoded) == 2 * len(text) else text.encode(_ENCODINGS[4])


def _joined(pieces: list[bytes]) -> tuple[UInt8s, Int64s]:
    return np.frombuffer(b"".join(pieces), np.uint8), bounds_of(list(map(len, pieces)))


class _Mapped(NamedTuple):
    """A file's documents. A row of `bounds` has offsets in records, text bytes and characters."""

    bounds: Int64s
    records: Callable[[int, int], memoryview]
    text: Callable[[int, int], memoryview]


@lru_cache(_MAPPED_SEGMENTS)
def _mapped(part: FilePart) -> _Mapped:
    return _Mapped(part["document bounds"], part.slicer("records"), part.slicer("text"))


def _stored_document(part: FilePart, number: int) -> Document:
    """A document from a file, whose text is decoded only where it is sliced."""
    record, (first, last), (start, stop) = _mapped(part).bounds[number : number + 2].T.tolist()
    # The width of a character is the text's bytes divided by its characters.
    text = _StoredText(part, first, (last - first) // (stop - start) if stop > start else 1)
    return lazy_document(str(_mapped(part).records(*record), "utf-8"), text, 0, stop - start)


class _StoredText(NamedTuple):
    """A text that starts at byte `origin` of a part's texts, with `width` bytes a character."""

    part: FilePart
    origin: int
    width: int

    def between(self, start: int, stop: int) -> str:
        part, origin, width = self
        data = _mapped(part).text(origin + start * width, origin + max(start, stop) * width)
        return _DECODERS[width](data)[0]
