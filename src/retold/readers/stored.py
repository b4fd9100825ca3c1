"""A document that was put away: its record, and its text, which is read only in slices."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, cast

import msgspec

from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.urls import holds_password, public_name
from retold.readers.dates import FILE_CREATED

_VERSION = 2
# As the readers wrote them. No PDF file is older than 1993.
_OF_A_PDF = re.compile(r"(199[3-9]|2\d{3})-\d\d-\d\d")
_OF_A_WORD_FILE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)?")


class Texts(Protocol):
    """Many texts, end to end."""

    def between(self, start: int, stop: int) -> str: ...


class _Record(msgspec.Struct, array_like=True):
    id: str
    metadata: dict[str, Any]
    locators: tuple[tuple[int, str], ...]
    version: int = 1
    line_counts: tuple[int, ...] = ()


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
        record = _Record(
            document.id, document.metadata, document.locators, _VERSION, document.line_counts
        )
        return msgspec.json.encode(record, enc_hook=str).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{document.place}: its metadata cannot be stored: {error}.") from None


def metadata_in(records: str | memoryview, bounds: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Of many records, end to end."""
    decode = msgspec.json.Decoder(_Record).decode
    return (decode(records[start:stop]).metadata for start, stop in pairwise(bounds))


def lazy_document(record: str, texts: Texts, start: int, stop: int) -> Document:
    """Its text can only be measured and sliced."""
    stored = msgspec.json.decode(record, type=_Record)
    text = cast("str", _LazyText(texts, start, stop))
    if stored.version == 1 and _has_the_files_date(stored):
        stored.metadata[FILE_CREATED] = stored.metadata.pop("date")
    return Document(stored.id, text, stored.metadata, "", stored.locators, stored.line_counts)


def ids_without_passwords(ids: Iterable[str]) -> dict[str, str]:
    """For each that is a URL with a password or a signature, the id that it would get now."""
    stored, renamed = dict.fromkeys(ids), {}
    for old in list(filter(holds_password, stored)):
        url = re.sub(r":\d+$", "", old)  # the number of a table's row
        new = first = public_name(url) + old.removeprefix(url)
        copies = 1
        while new in stored:  # one file was added under several signatures
            new = f"{first} ({(copies := copies + 1)})"
        stored[new], renamed[old] = None, new
    return renamed


def _has_the_files_date(record: _Record) -> bool:
    """Version 1 gave it as `date`. Any further field shows that a table gave the metadata."""
    if not record.metadata.keys() <= {"title", "author", "date"}:
        return False
    date = str(record.metadata.get("date"))
    if record.locators[:1] == ((0, "page 1"),) and not record.id.lower().endswith((".xml", ".tei")):
        return bool(_OF_A_PDF.fullmatch(date))
    return ".docx" in record.id.lower() and bool(_OF_A_WORD_FILE.fullmatch(date))
