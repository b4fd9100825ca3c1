"""Lists, opens and reads the files under some paths, and decides what an unreadable one means.

A file that the user named must be readable. One that was only found in a folder is skipped and
reported, unless `strict` is set.

PDFium is not thread-safe, and the HTML and XML parsers hold the GIL. So PDFs are always read in
helper processes (`runtime/processes.py`), and markup is too if there is over 8 MB of it besides the
largest file. A helper process also contains a crash.
"""

import glob
import io
import os
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

import msgspec

from retold.model.document import Document
from retold.model.errors import refusal
from retold.model.urls import Url
from retold.readers.archives import Member, is_archive, members_of
from retold.readers.document import (
    Malformed,
    Portion,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import ONE_DOCUMENT, named_format, read_file, text_per_byte
from retold.readers.intake import Intake
from retold.readers.paths import STANDARD_INPUT, InputFile, expand
from retold.readers.remote import RemoteFile, expand_url
from retold.readers.rows import Part, flattened
from retold.readers.sidecar import with_metadata
from retold.readers.streams import Recording, limited, stream_from
from retold.runtime.processes import ProcessDiedError, Processes
from retold.runtime.workers import Workers, usable_cores

Entry = InputFile | RemoteFile | Member | Skipped
"""One item in a listing of files."""

_MARKUP = {"xml", "tei", "alto", "page", "abbyy"} | (ONE_DOCUMENT - {"text", "pdf", "emlx"})
"""The formats whose parsers hold the GIL."""
# Starting helper processes takes about as long as reading this much.
_MIN_BYTES_FOR_HELPERS = 8_000_000


@dataclass(frozen=True)
class Files:
    """The documents under some paths. They are read anew each time that they are iterated."""

    paths: tuple[Path | Url, ...]
    settings: ReadSettings
    left_out: frozenset[Path] = frozenset()
    """Files in the folders that are not input, such as the last run's report."""
    read_once: bool = False
    """Whether the files are read only once, so that a pipe need not be copied to disk."""
    folder: Path = Path()
    """The folder that relative paths start from."""
    portion: Portion | None = None
    """The range to read, if this is a slice of one large file."""
    _listing: list[Entry] | None = field(default=None, repr=False)
    _recordings: dict[Path, Recording] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator[Document]:
        return self.documents(Intake(warns_of_notices=True))

    def documents(self, intake: Intake | None) -> Iterator[Document]:
        """Yield the documents.

        Without an `intake`, ids are not checked and nothing is reported, which suits a second pass.
        """
        readings = with_metadata(
            flattened(parts_of([self], skip_metadata=False), False), self.settings
        )
        return intake.admit(readings) if intake else (r for r in readings if type(r) is Document)

    def pinned(self, outside: Path | None = None) -> "Files":
        """Return a copy that lists the files that exist now, and ignores any added later.

        Files that were found by walking into the folder `outside` are left out.
        """
        listing = self.entries()
        if outside and os.path.isdir(outside):  # noqa: PTH112 - unlike Path's, it never raises
            inside = cache(lambda folder: folder.resolve().is_relative_to(outside.resolve()))
            listing = [entry for entry in listing if not _is_found_in(entry, inside)]
        return self.with_entries(listing)

    def with_entries(self, entries: Iterable[Entry]) -> "Files":
        return replace(self, _listing=list(entries))

    def local_files(self) -> Iterator[Path]:
        files = (e.outermost if isinstance(e, Member) else e for e in self.entries())
        return (file.path for file in dict.fromkeys(files) if isinstance(file, InputFile))

    def entries(self) -> list[Entry]:
        """List the files, with each archive replaced by its members."""
        if self._listing is not None:
            return self._listing
        listing: list[Entry] = []
        for path in self.paths:
            for entry in expand_url(path) if isinstance(path, Url) else expand(path):
                if isinstance(entry, InputFile) and self._is_excluded(entry.path):
                    continue
                if isinstance(entry, Skipped) or not is_archive(entry.file_name):
                    listing.append(entry)
                else:
                    listing += members_of(entry, self.folder, self.settings)
        return listing

    def _is_excluded(self, path: Path) -> bool:
        """Return whether a file is the `--metadata` table, or one of `left_out`."""
        table = self.settings.metadata and Path(self.settings.metadata)
        is_table = table and path.name == table.name and path.resolve() == table.resolve()
        return bool(is_table) or path in self.left_out

    def estimated_size(self, entry: Entry) -> int:
        """Estimate the bytes of text in a file."""
        size = status[0] if (status := entry.status) else 0
        return int(size * text_per_byte(entry.file_name, self.settings))

    def open(
        self, entry: InputFile | RemoteFile | Member, start: int = 0
    ) -> AbstractContextManager[io.BufferedReader]:
        """Open a file at the byte `start`. A pipe is recorded so that it can be opened again."""
        if isinstance(entry, RemoteFile):
            return entry.open(start)
        if isinstance(entry, Member):
            return entry.open()
        path = self.folder / entry.path
        if path not in self._recordings:
            if path != STANDARD_INPUT and (self.read_once or os.path.isfile(path)):  # noqa: PTH113
                file = path.open("rb")
                if start:
                    file.seek(start)
                return file
            pipe = sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb")
            if self.read_once:
                return nullcontext(stream_from(pipe.read, "cannot be read"))
            self._recordings[path] = Recording(pipe)
        return self._recordings[path].from_start()


def local_size(entry: Entry) -> int | None:
    """Return the size of a file that a helper process can open by its path, or else None."""
    return status[0] if isinstance(entry, InputFile) and (status := entry.status) else None


def relative_path(entry: InputFile | RemoteFile | Member) -> Path | None:
    """Return a file's path below the folder that the user gave, or None for standard input.

    If they gave a pattern, the path starts at the component with the first wildcard.
    """
    if isinstance(entry, Member):
        inner = (part for part in PurePath(entry.path).parts if part.strip("./\\"))
        return (archive := relative_path(entry.archive.file)) and Path(archive, *inner)
    if isinstance(entry, InputFile) and entry.path == STANDARD_INPUT:
        return None
    if isinstance(entry, RemoteFile):
        parts, given = (
            PurePath(str(n).partition("?")[0]).parts for n in (entry.name, entry.argument)
        )
    else:
        parts, given = entry.path.parts, entry.argument.parts
    if parts[: len(given)] != given:
        given = tuple(takewhile(lambda part: not glob.has_magic(part), given))
    return Path(*(part for part in parts[len(given) :] or parts[-1:] if part != ".."))


def _is_found_in(entry: Entry, inside: Callable[[Path], bool]) -> bool:
    """Return whether an entry was found, rather than named, in a folder that `inside` accepts."""
    if isinstance(entry, Skipped):
        return inside(Path(entry.place))
    return isinstance(entry, InputFile) and not entry.named_directly and inside(entry.path.parent)


class _File(NamedTuple):
    """One file to read, with the format that its name or the settings give it."""

    files: Files
    entry: Entry
    format: str | None

    @property
    def strict(self) -> bool:
        return self.entry.named_directly or self.files.settings.strict

    @property
    def markup_bytes(self) -> int:
        """Its size if it is a local file whose parser holds the GIL, and otherwise 0."""
        return (local_size(self.entry) or 0) if self.format in _MARKUP else 0

    def parts_from_helper(self, helpers: Processes) -> list[Part]:
        """Read the whole file in a helper process."""
        try:
            return helpers.call(_all_parts, self._replace(files=Files((), self.files.settings)))
        except ProcessDiedError:
            return [Skipped(self.entry.name, "the process that was reading it ended")]

    def parts(self, processes: Processes, skip_metadata: bool) -> Iterator[Part]:
        """Read the file in this process. An error ends it with a `Skipped`."""
        files, entry, _ = self
        if isinstance(entry, Skipped):
            yield entry
            return
        settings = files.settings
        if self.strict:
            settings = msgspec.structs.replace(settings, strict=True)
        try:
            byte_range = files.portion if self.format == "jsonl" else None
            with files.open(entry, byte_range.start if byte_range else 0) as file:
                stream = limited(file, byte_range.stop - byte_range.start) if byte_range else file
                source = Source(entry.name, stream, skip_metadata, processes, files.portion)
                yield from read_file(entry.file_name, source, settings)
        except UnreadableError as error:
            yield Skipped(entry.name, str(error))
        except OSError as error:
            yield Skipped(entry.name, error.strerror or str(error))


def _all_parts(file: _File) -> list[Part]:
    return list(file.parts(Processes(1), skip_metadata=False))


def parts_of(
    sets: Sequence[Files], skip_metadata: bool, wanted: Container[str] | None = None
) -> Iterator[Part]:
    """Read the files in order. PDFs and large amounts of markup are read ahead, in parallel.

    If `wanted` ids are given, a file that holds one document with another id is not opened.
    """
    # All files are listed first, so that a mistyped last argument fails before any long work.
    listed = []
    for files in sets:
        for entry in files.entries():
            format_name = (
                None if type(entry) is Skipped else named_format(entry.file_name, files.settings)
            )
            if wanted is None or format_name not in ONE_DOCUMENT or entry.name in wanted:
                listed.append(_File(files, entry, format_name))
    cores = sets[0].settings.threads or usable_cores()
    sizes = [file.markup_bytes for file in listed] if cores > 1 else []
    # The largest file does not count, since a single file gains nothing from a helper.
    in_helpers = sum(sizes) - max(sizes, default=0) > _MIN_BYTES_FOR_HELPERS
    is_read_ahead = [
        f.format == "pdf" or (in_helpers and sizes[n] > 0) for n, f in enumerate(listed)
    ]
    # Two pools, because a PDF leaves its process under a memory limit.
    with closing(Processes(cores)) as processes, closing(Processes(cores)) as helpers:

        def read(file: _File) -> list[Part]:
            return (
                list(file.parts(processes, skip_metadata))
                if file.format == "pdf"
                else file.parts_from_helper(helpers)
            )

        read_ahead = Workers(cores).stream(read, compress(listed, is_read_ahead))
        for file, is_ahead in zip(listed, is_read_ahead, strict=True):
            strict = file.strict
            for part in next(read_ahead) if is_ahead else file.parts(processes, skip_metadata):
                stops = file.files.settings.strict if type(part) is Malformed else strict
                if stops and isinstance(part, Skipped):
                    raise refusal(part)
                yield part
