"""Implements `--metadata`: adds to each document the values in its row of a separate table."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import msgspec

from retold.model.document import Document
from retold.model.errors import InputError, refusal
from retold.model.problems import MissingColumn, Option, pieces_of
from retold.readers.date_columns import note_conventions
from retold.readers.document import Notice, Reading, ReadSettings, Skipped, Source, UnreadableError
from retold.readers.fields import is_missing
from retold.readers.formats import TABLES, named_format, read_file
from retold.readers.rows import Rows, flattened

_KEY_COLUMNS = ("id", "file", "filename", "path")
_STANDARD_FIELDS = ("title", "author", "date")


class Unlisted(Notice, frozen=True):
    """A notice about the documents for which the table has no row."""

    example: str
    count: int

    @staticmethod
    def of(table: str, example: str, count: int) -> "Unlisted":
        more = f" and {count - 1:,} more" * (count > 1)
        return Unlisted(table, f"no row for {example}{more}", example, count)


def with_metadata(
    readings: Iterable[Reading], settings: ReadSettings, folder: Path = Path()
) -> Iterator[Reading]:
    """Yield the readings, with the table's values added to each document's metadata.

    Relative paths start from `folder`.
    """
    if not settings.metadata:
        yield from readings
        return
    table = Path(settings.metadata)
    rows = _rows(folder / table, settings)
    without_row, example = 0, ""
    for reading in readings:
        if isinstance(reading, Document):
            names = _names(reading.id, table, folder)
            row = next((rows[name] for name in names if name in rows), None)
            if row is None:
                without_row, example = without_row + 1, example or reading.id
            else:
                reading = msgspec.structs.replace(reading, metadata=reading.metadata | row)
        yield reading
    if without_row:
        yield Unlisted.of(str(table), example, without_row)


def _names(identifier: str, table: Path, folder: Path) -> Iterator[str]:
    """Yield the names by which a row may refer to a document, the most exact first.

    They are its id, its path from the table's folder, ever shorter ends of its path, and its file
    name without the extension.
    """
    yield identifier
    with suppress(ValueError):
        yield PurePath(os.path.relpath(folder / identifier, folder / table.parent)).as_posix()
    path = PurePath(identifier)
    yield from ("/".join(path.parts[first:]) for first in range(1, len(path.parts)))
    yield path.stem


def _rows(path: Path, settings: ReadSettings) -> dict[str, dict[str, Any]]:
    """Return the table's rows by the name of their document, without empty values."""
    rows: dict[str, dict[str, Any]] = {}
    for record in _records(path, settings):
        name = record.text.strip().replace("\\", "/").removeprefix("./")
        if name in rows:
            raise InputError(f"{record.place}: a second row for {name!r}. Keep one.")
        if name:
            values = record.metadata.items()
            rows[name] = {_field(k): v for k, v in values if not is_missing(v) and v != ""}
    # Settle ambiguous dates here, because the rows that settle them may be about documents that are
    # not in the job.
    note_conventions(rows.values())
    return rows


def _field(column: str) -> str:
    return plain if (plain := column.strip().casefold()) in _STANDARD_FIELDS else column


def _records(path: Path, settings: ReadSettings) -> list[Document]:
    """Read the table's rows as documents whose *text* is the name of the document they describe.

    Each possible key column is tried as the text column, until the table has one.
    """
    if named_format(path.name, ReadSettings()) not in TABLES:
        raise InputError(
            f"{path}: ",
            Option("metadata"),
            " takes a table: CSV, TSV, JSON Lines, Parquet, XLSX or ODS.",
        )
    for column in dict.fromkeys(filter(None, [settings.id_field, *_KEY_COLUMNS])):
        keyed = ReadSettings(text_field=(column,), id_field="", strict=True)
        try:
            with path.open("rb") as stream:
                parts = read_file(path.name, Source(str(path), stream), keyed)
                # The table's own folder says nothing about the documents.
                parts = (replace(p, partition={}) if isinstance(p, Rows) else p for p in parts)
                readings = list(flattened(parts, skip_metadata=False))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except (UnreadableError, InputError) as error:
            if any(isinstance(part, MissingColumn) for part in pieces_of(error)):
                continue
            raise refusal(f"{path}: ", error, "." * isinstance(error, UnreadableError)) from None
        for skipped in (reading for reading in readings if isinstance(reading, Skipped)):
            raise refusal(skipped)
        return [reading for reading in readings if isinstance(reading, Document)]
    raise InputError(f"{path}: no column names the documents. Call it id, file, filename or path.")
