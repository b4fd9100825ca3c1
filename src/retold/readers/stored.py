"""Stores a document and gets it back: a JSON *record* of all but its text, and a lazy text.

Stores keep their texts end to end, and a restored document reads only the slices that are asked
for.
"""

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
# The forms in which records of version 1 give a file's creation date. No PDF is older than 1993.
_PDF_DATE = re.compile(r"(199[3-9]|2\d{3})-\d\d-\d\d")
_WORD_FILE_DATE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)?")


class Texts(Protocol):
    """The texts of many documents, stored end to end."""

    def between(self, start: int, stop: int) -> str: ...


class _Record(msgspec.Struct, array_like=True):
    """The stored form, which is a JSON array: the order of these fields must not change."""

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
    """Return all of a document but its text, as the JSON that indexes store."""
    try:
        record = _Record(
            document.id, document.metadata, document.locators, _VERSION, document.line_counts
        )
        return msgspec.json.encode(record, enc_hook=str).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{document.place}: its metadata cannot be stored: {error}.") from None


def metadata_in(records: str | memoryview, bounds: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Yield the metadata of records that are stored end to end, between the offsets `bounds`."""
    decode = msgspec.json.Decoder(_Record).decode
    return (decode(records[start:stop]).metadata for start, stop in pairwise(bounds))


def lazy_document(record: str, texts: Texts, start: int, stop: int) -> Document:
    """Restore a document whose text is `texts[start:stop]`.

    Its `text` is not a real string: it supports only `len` and slicing.
    """
    stored = msgspec.json.decode(record, type=_Record)
    text = cast("str", _LazyText(texts, start, stop))
    if stored.version == 1 and _date_is_file_creation(stored):
        stored.metadata[FILE_CREATED] = stored.metadata.pop("date")
    return Document(stored.id, text, stored.metadata, "", stored.locators, stored.line_counts)


def ids_without_passwords(ids: Iterable[str]) -> dict[str, str]:
    """Map each id that is a URL with a password or signature to a new, unique id without it."""
    stored, renamed = dict.fromkeys(ids), {}
    for old in list(filter(holds_password, stored)):
        url = re.sub(r":\d+$", "", old)  # the number of a table's row
        new = first = public_name(url) + old.removeprefix(url)
        copies = 1
        while new in stored:  # one file was added under several signatures
            new = f"{first} ({(copies := copies + 1)})"
        stored[new], renamed[old] = None, new
    return renamed


def _date_is_file_creation(record: _Record) -> bool:
    """Return whether the `date` in a record of version 1 is only when the file was created.

    That version stores the creation date of a PDF or Word file as `date`. Any field besides title,
    author and date shows that the metadata came from a table instead.
    """
    if not record.metadata.keys() <= {"title", "author", "date"}:
        return False
    date = str(record.metadata.get("date"))
    if record.locators[:1] == ((0, "page 1"),) and not record.id.lower().endswith((".xml", ".tei")):
        return bool(_PDF_DATE.fullmatch(date))
    return ".docx" in record.id.lower() and bool(_WORD_FILE_DATE.fullmatch(date))
