"""Puts results into files, which appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, runtime_checkable

from retold.model.errors import OutputError, SettingsError
from retold.readers.formats import extension_of
from retold.readers.remote import local_only
from retold.readers.streams import open_compressed
from retold.render import tables
from retold.render.documents import DocumentTable
from retold.render.extensions import EDITION_FORMATS, REPORT_FORMATS, TABLE_FORMATS
from retold.render.tables import Columns, Schema
from retold.runtime.progress import report_progress


class Batches(Protocol):
    @property
    def schema(self) -> Schema: ...
    def batches(self) -> Iterator[Columns]: ...


class Table(Batches, Protocol):
    def __len__(self) -> int: ...
    def rows(self, numbers: Sequence[int]) -> Columns: ...


@runtime_checkable
class _HasPage(Protocol):
    def html(self) -> str: ...


@runtime_checkable
class _HasScores(Protocol):
    def json(self) -> object: ...


@runtime_checkable
class _HasTei(Protocol):
    def tei(self, folder: Path) -> str: ...


class Output(NamedTuple):
    path: Path
    write: Callable[[str, BinaryIO], None]
    """Takes the extension, and the open file."""


_TABLE_WRITERS: dict[str, Callable[..., None]] = {
    ".jsonl": tables.write_json_lines,
    ".ndjson": tables.write_json_lines,
    ".json": tables.write_json,
    ".csv": partial(tables.write_delimited, delimiter=","),
    ".tsv": partial(tables.write_delimited, delimiter="\t"),
    ".parquet": tables.write_parquet,
}


def output_of(table: Batches, path: Path) -> Output:
    def write(extension: str, file: BinaryIO) -> None:
        if extension == ".html" and isinstance(table, _HasPage):
            file.write(table.html().encode())
        elif extension == ".xml" and isinstance(table, _HasTei):
            file.write(table.tei(path.resolve().parent).encode())
        elif extension == ".json" and isinstance(table, DocumentTable):
            lines = (tables.json_lines(batch).splitlines() for batch in table.records())
            tables.write_json_array(lines, file)
        elif (extension in (".jsonl", ".ndjson") and isinstance(table, DocumentTable)) or (
            extension == ".json" and isinstance(table, _HasScores)
        ):
            write_to_pipe(table, file)
        else:
            _TABLE_WRITERS[extension](table.schema, table.batches(), file)

    formats = REPORT_FORMATS if isinstance(table, _HasPage) else TABLE_FORMATS
    check_writable(path, EDITION_FORMATS if isinstance(table, _HasTei) else formats)
    return Output(path, write)


def write_to_pipe(table: Batches, file: BinaryIO) -> None:
    """JSON Lines: the rows, or one object if the result has scores besides."""
    if isinstance(table, _HasScores):
        file.write(tables.json_lines([table.json()]))
    elif isinstance(table, DocumentTable):
        file.writelines(map(tables.json_lines, table.records()))
    else:
        tables.write_json_lines(table.schema, table.batches(), file)


def check_writable(path: Path, extensions: Sequence[str]) -> None:
    """Fails now, rather than after the work, if `path` could not be written."""
    if extension_of(local_only(path).name)[0] not in extensions:
        raise SettingsError(f"{path}: the extension picks the format: {', '.join(extensions)}.")
    with _blaming(path):
        if path.is_dir():
            raise OutputError(f"{path}: cannot write: it is a folder. Name a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OutputError(f"{path}: cannot write: it is read-only. Name another file.")
        with _draft_of(path) as draft:
            draft.touch()


def write_files(outputs: Sequence[Output]) -> None:
    """Every file is complete before any takes its place."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(_draft_of(output.path)) for output in outputs]
        for (path, write), draft in zip(outputs, drafts, strict=True):
            report_progress(f"Writing {path.name}")
            extension, compression = extension_of(path.name)
            with (
                _blaming(path),
                draft.open("xb") as raw,
                open_compressed(raw, compression, "wb")
                if compression
                else nullcontext(raw) as file,
            ):
                write(extension, file)
        for (path, _), draft in zip(outputs, drafts, strict=True):
            with _blaming(path):
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path.resolve())


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A hidden name on the same file system, so that renaming is atomic."""
    draft = path.resolve().with_name(f".retold-{secrets.token_hex(6)}.part")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise OutputError(f"{path}: cannot write: there is no folder {path.parent}.") from None
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}.") from None
