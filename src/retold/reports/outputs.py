"""Puts a result into files, which appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

import pyarrow as pa

from retold.errors import OutputError, SettingsError
from retold.execution.progress import report_progress
from retold.reports import tables


class Result(Protocol):
    @property
    def schema(self) -> pa.Schema: ...
    def batches(self) -> Iterator[pa.RecordBatch]: ...
    def html(self) -> str: ...


_TABLE_WRITERS: dict[str, Callable[..., None]] = {
    ".jsonl": tables.write_json_lines,
    ".csv": partial(tables.write_delimited, delimiter=","),
    ".tsv": partial(tables.write_delimited, delimiter="\t"),
    ".parquet": tables.write_parquet,
}
_EXTENSIONS = [*_TABLE_WRITERS, ".html"]


def check_writable(path: Path) -> None:
    """Fails now, rather than after the work, if `path` could not be written."""
    if path.suffix.lower() not in _EXTENSIONS:
        raise SettingsError(f"{path}: the extension picks the format: {', '.join(_EXTENSIONS)}.")
    with _blaming(path):
        if path.is_dir():
            raise OutputError(f"{path}: cannot write: it is a folder. Name a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OutputError(f"{path}: cannot write: it is read-only. Name another file.")
        with _draft_of(path) as draft:
            draft.touch()


def write_files(result: Result, paths: Sequence[Path]) -> None:
    """Every file is complete before any takes its place."""
    for path in paths:
        check_writable(path)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(_draft_of(path)) for path in paths}
        for path, draft in drafts.items():
            report_progress(f"Writing {path.name}")
            with _blaming(path), draft.open("xb") as file:
                _write(result, path.suffix.lower(), file)
        for path, draft in drafts.items():
            with _blaming(path):
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path.resolve())


def _write(result: Result, extension: str, file: BinaryIO) -> None:
    if extension == ".html":
        file.write(result.html().encode())
    else:
        _TABLE_WRITERS[extension](result.schema, result.batches(), file)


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
