"""Reads one edition as a list of units with ids: XML elements, paragraphs, or rows of a table."""

import hashlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import msgspec

from retold.editions.ids import generate_ids
from retold.editions.settings import USUAL_ELEMENTS
from retold.model.document import Document
from retold.model.errors import InputError, refusal
from retold.model.problems import Message, Option, advice
from retold.model.urls import Url
from retold.readers.collection import Collection, Documents
from retold.readers.document import Decoded, ReadSettings, Source, UnreadableError
from retold.readers.files import Files
from retold.readers.formats import opened_as
from retold.readers.intake import Intake
from retold.readers.markup.elements import is_tei
from retold.readers.markup.parsing import parse, root_of
from retold.readers.markup.units import Unit, UnitBuilder
from retold.readers.paths import InputFile
from retold.readers.plain import decode, whole
from retold.readers.rows import well_formed
from retold.readers.scans.kinds import scan_format
from retold.runtime.processes import ProcessDiedError, Processes
from retold.runtime.workers import usable_cores

_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)(?:[^\S\r\n]*(?:\r\n|\r(?!\n)|\n))+|\u2029")
_LINE_END = re.compile(r"[\r\n]+")
_NOTABLE_SHARE = 0.2
"""If more than this share of an XML file's text lies outside all units, the user is told."""
_BYTES_WORTH_A_PROCESS = 2_000_000


@dataclass
class Edition:
    name: str
    units: list[Unit]
    title: str = ""
    path: Path | None = None
    digest: str = ""
    """The SHA-256 of the file's bytes."""
    markup: str | None = None
    """The source, if it is XML."""
    notes: list[str] = field(default_factory=list)
    is_numbered: bool = False
    """Whether some ids are row numbers, which do not identify a unit once the table changes."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The index of each unit, by its id."""
        return {unit.id: number for number, unit in enumerate(self.units)}

    @cached_property
    def has_generated_ids(self) -> bool:
        return any(unit.generated for unit in self.units)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_editions(
    a: Collection, b: Collection, elements: Sequence[str], settings: ReadSettings, intake: Intake
) -> tuple[Edition, Edition]:
    """Reads both editions, at the same time where that pays.

    The XML parser holds the GIL, so a large b is read in a separate process.
    """
    path, b_settings = _only_file(b), b.settings if isinstance(b, Files) else settings
    is_large = (
        path and path.suffix.lower() == ".xml" and path.stat().st_size > _BYTES_WORTH_A_PROCESS
    )
    if not is_large or (settings.threads or usable_cores()) == 1:
        first = read_edition(a, "a", elements, settings, intake)
        return first, read_edition(b, "b", elements, settings, intake)
    with ThreadPoolExecutor(1) as thread, closing(Processes(1)) as process:
        reading = thread.submit(process.call, _read_in_process, path, elements, b_settings)
        first = read_edition(a, "a", elements, settings, intake)
        try:
            second, units, remarks = reading.result()
        except ProcessDiedError:
            raise InputError(f"{path}: reading it took too much memory.") from None
    second.units = msgspec.msgpack.decode(units, type=list[Unit])
    intake.decoded += remarks.decoded
    intake.notices += remarks.notices
    return first, second


def _read_in_process(
    path: Path, elements: Sequence[str], settings: ReadSettings
) -> tuple[Edition, bytes, Intake]:
    """Reads edition b in a worker process. Returns it without its units, and those separately.

    The units are sent as MessagePack, which is many times faster than pickling them.
    """
    edition = read_edition(path, "b", elements, settings, intake := Intake())
    return replace(edition, units=[]), msgspec.msgpack.encode(edition.units), intake


def read_edition(
    source: Collection, side: str, elements: Sequence[str], settings: ReadSettings, intake: Intake
) -> Edition:
    path = _only_file(source)
    settings = source.settings if isinstance(source, Files) and path else settings
    try:
        # Taken before the text is read, so that a change during the reading is noticed later.
        digest = digest_of(path) if path else ""
        edition = _from_xml(path, elements, settings, intake) if path else None
    except (UnreadableError, OSError) as error:
        raise refusal(f"{path}: ", getattr(error, "strerror", None) or error, ".") from None
    edition = edition or _from_documents(source, side, "l" in elements, settings, intake)
    edition.path, edition.digest = path and path.resolve(), digest
    _refuse_repeated_ids(edition)
    edition.units = [unit for unit in edition.units if unit.text]
    if not edition.units:
        raise InputError(f"{edition.name} holds no text.")
    generate_ids(edition.units, side)
    return edition


def _only_file(source: Collection) -> Path | None:
    paths = source.paths if isinstance(source, Files) else [source]
    with suppress(OSError):
        if len(paths) == 1 and isinstance(path := paths[0], Path) and path.is_file():
            return path
    return None


def _from_xml(
    path: Path, elements: Sequence[str], settings: ReadSettings, intake: Intake
) -> Edition | None:
    """Returns the edition, or None if the file is not one XML text: a scan, say, or many texts."""
    name = InputFile(path, True, path).name
    with path.open("rb") as stream:
        format_name, source = opened_as(path.name, Source(name, stream), settings)
        if format_name not in ("xml", "tei") or settings.split:
            return None
        markup, guessed = decode(whole(source, settings), settings.encoding, declared=True)
    if scan_format(root := root_of(markup), markup):
        return None
    intake.decoded += [Decoded(name, guessed)] if guessed else []
    builder = UnitBuilder(settings, is_tei(root, markup), elements)
    intake.notices += parse(name, markup, builder, settings)
    edition = Edition(name, builder.units(), builder.metadata().get("title", ""), markup=markup)
    inside, outside = sum(len(unit.text) for unit in edition.units), builder.outside.total()
    if outside > _NOTABLE_SHARE * (inside + outside):
        chosen = " or ".join(f"<{element}>" for element in elements)
        [(most, _)] = builder.outside.most_common(1)
        if not inside:
            raise InputError(f"{name} has no text in {chosen}. Try ", Option("element", most), ".")
        lost = f"{outside / (inside + outside):.0%} of {name} is in no {chosen}, and was not linked"
        step = advice("; ", Option("element"), " chooses the units")
        edition.notes.append(Message(f"{lost}. Most of that is in <{most}>", step, "."))
    if builder.unmet and tuple(elements) != USUAL_ELEMENTS:
        edition.notes.append(f"{name} has no <{'>, <'.join(sorted(builder.unmet))}>.")
    return edition


def _from_documents(
    source: Collection, side: str, by_line: bool, settings: ReadSettings, intake: Intake
) -> Edition:
    """Makes a unit of each document or, if there is only one text, of each of its paragraphs."""
    documents = list(intake.admit(Documents(source, side.upper(), settings).readings()))
    paths = source.paths if isinstance(source, Files) else [source]
    is_file = len(paths) == 1 and isinstance(paths[0], os.PathLike | Url)
    # A table's only row is still a row, and its place says so.
    is_one_text = isinstance(source, str | Document) or (
        is_file and len(documents) == 1 and documents[0].place == documents[0].id
    )
    if not is_one_text:
        name = well_formed(str(paths[0])) if is_file else side.upper()
        units = [Unit(document.id, document.text.strip()) for document in documents]
        return Edition(name, units, is_numbered=any(map(_is_numbered, documents)))
    [document] = documents
    name = side.upper() if isinstance(source, str) else document.id
    return Edition(name, _paragraphs(document, by_line), str(document.metadata.get("title") or ""))


def _is_numbered(document: Document) -> bool:
    """Whether the id is only a position: `table.csv:12`, or 11 for the item `A[11]` of a list."""
    table, _, row = document.id.rpartition(":")
    is_there = document.place.startswith(f"{table}:") or document.place[1:] == f"[{document.id}]"
    return row.isdecimal() and is_there


def _paragraphs(document: Document, by_line: bool) -> list[Unit]:
    """Splits the text at blank lines; or at every line end, if asked or if it has no blank line."""
    text = document.text
    separator = _LINE_END if by_line or not _BLANK_LINE.search(text.strip()) else _BLANK_LINE
    breaks = list(separator.finditer(text))
    starts = [0, *(gap.end() for gap in breaks)]
    ends = [*(gap.start() for gap in breaks), len(text)]
    return [
        Unit("", text[start:end].strip(), page=document.locate(start) if document.locators else "")
        for start, end in zip(starts, ends, strict=True)
    ]


def _refuse_repeated_ids(edition: Edition) -> None:
    first: dict[str, Unit] = {}
    for unit in edition.units:
        if unit.id and first.setdefault(unit.id, unit) is not unit:
            raise InputError(
                f"{edition.name}: the id {unit.id!r} is used twice, at lines {first[unit.id].line} "
                f"and {unit.line}. Links could not tell the two apart, so change one."
            )
