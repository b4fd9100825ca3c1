"""Puts results into files, which appear whole or not at all.

Each file is written as a hidden draft beside its final path, and then renamed.
"""

import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from retold.model.errors import OutputError, SettingsError
from retold.model.option import FolderPath
from retold.readers.formats import extension_of
from retold.readers.remote import local_only
from retold.readers.streams import open_compressed
from retold.runtime.progress import report_progress
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.tables import Table

_PAGE_OPENING = re.compile(rb'<!doctype html>.{,80}<meta name="generator" content="retold ', re.S)
_STANDARD_INPUT = Path("-")


class Output(NamedTuple):
    """A file to be written."""

    path: Path
    write: Callable[[str, BinaryIO], None]
    """Writes the content. It takes the format's extension, and the open file."""
    makes_folder: bool = False
    """Whether missing folders above `path` are created."""


def output_of(table: Table, path: Path) -> Output:
    check_writable(path, table.formats)
    return Output(path, partial(table.write_as, path))


def check_writable(path: Path, extensions: Sequence[str]) -> None:
    """Raise if `path` could not be written, so that a job fails before its work and not after."""
    if extension_of(local_only(path).name)[0] not in extensions:
        raise SettingsError(f"{path}: the extension picks the format: {', '.join(extensions)}.")
    with _as_output_error(path):
        if path.is_dir():
            raise OutputError(f"{path}: cannot write: it is a folder. Name a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise OutputError(f"{path}: cannot write: it is read-only. Name another file.")
        with _draft_of(path) as draft:
            draft.touch()


def is_folder(path: Path) -> bool:
    """Return whether an output path means a folder.

    It does if it was written with a final slash, or is an existing folder without a table's
    extension.
    """
    has_format = extension_of(path.name)[0] in TABLE_FORMATS
    return isinstance(path, FolderPath) or (os.path.isdir(path) and not has_format)  # noqa: PTH112


def obstacle_to(folder: Path) -> Path | None:
    """Return the existing path that keeps a folder from being made or written to, if any."""
    absolute = folder.absolute()
    existing = next(filter(os.path.exists, [absolute, *absolute.parents]))
    return None if existing.is_dir() and os.access(existing, os.W_OK) else existing


def check_kept(path: Path) -> None:
    """Like `check_writable`, for the target of `--keep`, which may also be a folder."""
    if not is_folder(path):
        check_writable(path, TABLE_FORMATS)
    elif obstacle := obstacle_to(local_only(path)):
        raise OutputError(f"{path}: cannot write: {obstacle} is no folder that can be written to.")


def expect_distinct(paths: Sequence[Path]) -> None:
    places = Counter(path.resolve() for path in paths)
    for path in (path for path in paths if places[path.resolve()] > 1):
        raise SettingsError(f"{path} is named for two different outputs. Name another.")


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise `SettingsError` if an output is the same file as an input."""
    existing = {key: path for path in outputs if (key := file_identity(path))}
    for key in map(file_identity, inputs) if existing else ():
        if key in existing:
            raise SettingsError(
                f"{existing[key]} is an input, and would be overwritten. Name another."
            )


def file_identity(path: Path) -> tuple[int, int] | None:
    """Return a value that all paths to one file share, or None if there is no such file.

    The path `-` stands for the file that standard input is redirected from.
    """
    with suppress(OSError):
        status = os.fstat(0) if path == _STANDARD_INPUT else path.stat()
        return status.st_dev, status.st_ino
    return None


def is_own_page(opening: bytes) -> bool:
    """Return whether a file that starts with these bytes is a page that retold has written."""
    return bool(_PAGE_OPENING.match(opening))


def write_files(outputs: Sequence[Output]) -> None:
    """Write the files. All are complete before any of them replaces its target."""
    expect_distinct([output.path for output in outputs])
    with ExitStack() as stack:
        drafts = [stack.enter_context(_draft_of(output.path)) for output in outputs]
        for (path, write, makes_folder), draft in zip(outputs, drafts, strict=True):
            report_progress(f"Writing {path.name}")
            if makes_folder:
                with _as_output_error(path):
                    draft.parent.mkdir(parents=True, exist_ok=True)
            extension, compression = extension_of(path.name)
            with (
                _as_output_error(path),
                draft.open("xb") as raw,
                open_compressed(raw, compression, "wb")
                if compression
                else nullcontext(raw) as file,
            ):
                write(extension, file)
        for (path, *_), draft in zip(outputs, drafts, strict=True):
            with _as_output_error(path):
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path.resolve())


def write_pages(folder: Path, pages: Mapping[str, str]) -> None:
    """Write HTML pages, given by file name, into a folder.

    They may replace pages that retold wrote earlier, but no other file.
    """
    with _as_output_error(local_only(folder)):
        folder.mkdir(parents=True, exist_ok=True)
        for path in filter(Path.exists, map(folder.joinpath, pages)):
            if not is_own_page(path.read_bytes()):
                raise SettingsError(
                    f"{path} is no report, and would be overwritten. Name another folder."
                )
    write_files([Output(folder / name, partial(_write_text, page)) for name, page in pages.items()])


def _write_text(text: str, _: str, file: BinaryIO) -> None:
    file.write(text.encode())


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Give a hidden temporary path beside `path`, and delete whatever is left there afterwards.

    It is on the same file system, so that renaming it is atomic.
    """
    draft = path.resolve().with_name(f".retold-{secrets.token_hex(6)}.part")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `OutputError` that names `path`."""
    try:
        yield
    except FileNotFoundError:
        raise OutputError(f"{path}: cannot write: there is no folder {path.parent}.") from None
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}.") from None
