"""Puts results into files, which appear whole or not at all."""

import os
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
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

_OWN_PAGE = b'<meta name="generator" content="retold '


class Output(NamedTuple):
    path: Path
    write: Callable[[str, BinaryIO], None]
    """Takes the extension, and the open file."""
    makes_folder: bool = False


def output_of(table: Table, path: Path) -> Output:
    check_writable(path, table.formats)
    return Output(path, partial(table.write_as, path))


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


def is_folder(path: Path) -> bool:
    has_format = extension_of(path.name)[0] in TABLE_FORMATS
    return isinstance(path, FolderPath) or (os.path.isdir(path) and not has_format)  # noqa: PTH112


def obstacle_to(folder: Path) -> Path | None:
    """What keeps a folder from being made or written to."""
    whole = folder.absolute()
    existing = next(filter(os.path.exists, [whole, *whole.parents]))
    return None if existing.is_dir() and os.access(existing, os.W_OK) else existing


def check_kept(path: Path) -> None:
    """Likewise for the records that are kept, which may go to a folder."""
    if not is_folder(path):
        check_writable(path, TABLE_FORMATS)
    elif obstacle := obstacle_to(local_only(path)):
        raise OutputError(f"{path}: cannot write: {obstacle} is no folder that can be written to.")


def expect_distinct(paths: Sequence[Path]) -> None:
    places = Counter(path.resolve() for path in paths)
    for path in (path for path in paths if places[path.resolve()] > 1):
        raise SettingsError(f"{path} is named for two different outputs. Name another.")


def write_files(outputs: Sequence[Output]) -> None:
    """Every file is complete before any takes its place."""
    expect_distinct([output.path for output in outputs])
    with ExitStack() as stack:
        drafts = [stack.enter_context(_draft_of(output.path)) for output in outputs]
        for (path, write, makes_folder), draft in zip(outputs, drafts, strict=True):
            report_progress(f"Writing {path.name}")
            if makes_folder:
                with _blaming(path):
                    draft.parent.mkdir(parents=True, exist_ok=True)
            extension, compression = extension_of(path.name)
            with (
                _blaming(path),
                draft.open("xb") as raw,
                open_compressed(raw, compression, "wb")
                if compression
                else nullcontext(raw) as file,
            ):
                write(extension, file)
        for (path, *_), draft in zip(outputs, drafts, strict=True):
            with _blaming(path):
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path.resolve())


def write_pages(folder: Path, pages: Mapping[str, str]) -> None:
    """By their names. They replace earlier pages of retold's, but no other file."""
    with _blaming(local_only(folder)):
        folder.mkdir(parents=True, exist_ok=True)
        for path in filter(Path.exists, map(folder.joinpath, pages)):
            if _OWN_PAGE not in path.read_bytes()[:200]:
                raise SettingsError(
                    f"{path} is no report, and would be overwritten. Name another folder."
                )
    write_files([Output(folder / name, partial(_write_text, page)) for name, page in pages.items()])


def _write_text(text: str, _: str, file: BinaryIO) -> None:
    file.write(text.encode())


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
