"""A document that was put away: its record, and its text, which is read only in slices."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, cast

import msgspec

from retold.errors import InputError
from retold.readers.document import Document


class Texts(Protocol):
    """Many texts, end to end."""

    def between(self, start: int, stop: int) -> str: ...


class _Record(msgspec.Struct, array_like=True):
    id: str
    metadata: dict[str, Any]
    locators: tuple[tuple[int, str], ...]


class _LazyText:
    def __init__(self, texts: Texts, start: int, stop: int) -> None:
        self._texts, self._range = texts, range(start, stop)

    def __len__(self) -> int:
        return len(self._range)

    def __getitem__(self, part: slice) -> str:
        wanted = self._range[part]
        return self._texts.between(wanted.start, wanted.stop)


def record_of(document: Document) -> str:
    """All but the text, as JSON. Indexes store it."""
    try:
        record = _Record(document.id, document.metadata, document.locators)
        return msgspec.json.encode(record, enc_hook=str).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{document.place}: its metadata cannot be stored: {error}.") from None


def metadata_in(records: str | memoryview, bounds: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Of many records, end to end."""
    decode = msgspec.json.Decoder(_Record).decode
    return (decode(records[start:stop]).metadata for start, stop in pairwise(bounds))


def lazy_document(record: str, texts: Texts, start: int, stop: int) -> Document:
    """Its text can only be measured and sliced."""
    own = msgspec.json.decode(record, type=_Record)
    return Document(
        own.id, cast("str", _LazyText(texts, start, stop)), own.metadata, "", own.locators
    )
