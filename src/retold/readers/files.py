"""Documents from files and folders, with the policy for those that cannot be read."""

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
from retold.readers.formats import ONE_DOCUMENT, named_format, read_file, text_a_byte
from retold.readers.intake import Intake
from retold.readers.paths import STANDARD_INPUT, InputFile, expand
from retold.readers.remote import RemoteFile, expand_url
from retold.readers.rows import Part, flattened
from retold.readers.sidecar import with_metadata
from retold.readers.streams import Recording, limited, pulled
from retold.runtime.processes import ProcessDiedError, Processes
from retold.runtime.workers import Workers, usable_cores

Entry = InputFile | RemoteFile | Member | Skipped

_MARKUP = {"xml", "tei", "alto", "page", "abbyy"} | (ONE_DOCUMENT - {"text", "pdf", "emlx"})
# Starting helper processes takes about as long as reading this much.
_BYTES_WORTH_HELPERS = 8_000_000


@dataclass(frozen=True)
class Files:
    """The documents under some paths. They are read anew each time that they are iterated."""

    paths: tuple[Path | Url, ...]
    settings: ReadSettings
    left_out: frozenset[Path] = frozenset()
    """Files in the folders that are no input, such as the last run's report."""
    read_once: bool = False
    """If so, a pipe need not be recorded."""
    folder: Path = Path()
    """What relative paths start from."""
    portion: Portion | None = None
    """Of the only file."""
    _listing: list[Entry] | None = field(default=None, repr=False)
    _recordings: dict[Path, Recording] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator[Document]:
        return self.documents(Intake(warns_of_notices=True))

    def documents(self, intake: Intake | None) -> Iterator[Document]:
        """Without `intake`, as for a second reading, nothing is checked or reported."""
        readings = with_metadata(flattened(parts_of([self], lean=False), False), self.settings)
        return intake.admit(readings) if intake else (r for r in readings if type(r) is Document)

    def pinned(self, outside: Path | None = None) -> "Files":
        """The files that are there now, whatever is added later; none found in `outside`."""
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
        if self._listing is not None:
            return self._listing
        listing: list[Entry] = []
        for path in self.paths:
            for entry in expand_url(path) if isinstance(path, Url) else expand(path):
                if isinstance(entry, InputFile) and self._is_no_input(entry.path):
                    continue
                if isinstance(entry, Skipped) or not is_archive(entry.file_name):
                    listing.append(entry)
                else:
                    listing += members_of(entry, self.folder, self.settings)
        return listing

    def _is_no_input(self, path: Path) -> bool:
        table = self.settings.metadata and Path(self.settings.metadata)
        is_table = table and path.name == table.name and path.resolve() == table.resolve()
        return bool(is_table) or path in self.left_out

    def estimated_size(self, entry: Entry) -> int:
        """In bytes of text."""
        size = status[0] if (status := entry.status) else 0
        return int(size * text_a_byte(entry.file_name, self.settings))

    def open(
        self, entry: InputFile | RemoteFile | Member, start: int = 0
    ) -> AbstractContextManager[io.BufferedReader]:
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
                return nullcontext(pulled(pipe.read, "cannot be read"))
            self._recordings[path] = Recording(pipe)
        return self._recordings[path].from_start()


def local_size(entry: Entry) -> int | None:
    """Of a file that a helper process can open by its path."""
    return status[0] if isinstance(entry, InputFile) and (status := entry.status) else None


def relative_path(entry: InputFile | RemoteFile | Member) -> Path | None:
    """From the folder that was given, or a pattern's first wildcard. None for standard input."""
    if isinstance(entry, Member):
        inner = (step for step in PurePath(entry.path).parts if step.strip("./\\"))
        return (archive := relative_path(entry.archive.file)) and Path(archive, *inner)
    if isinstance(entry, InputFile) and entry.path == STANDARD_INPUT:
        return None
    if isinstance(entry, RemoteFile):
        steps, given = (
            PurePath(str(n).partition("?")[0]).parts for n in (entry.name, entry.argument)
        )
    else:
        steps, given = entry.path.parts, entry.argument.parts
    if steps[: len(given)] != given:
        given = tuple(takewhile(lambda step: not glob.has_magic(step), given))
    return Path(*(step for step in steps[len(given) :] or steps[-1:] if step != ".."))


def _is_found_in(entry: Entry, inside: Callable[[Path], bool]) -> bool:
    if isinstance(entry, Skipped):
        return inside(Path(entry.place))
    return isinstance(entry, InputFile) and not entry.named_directly and inside(entry.path.parent)


class _File(NamedTuple):
    files: Files
    entry: Entry
    format: str | None

    @property
    def strict(self) -> bool:
        return self.entry.named_directly or self.files.settings.strict

    @property
    def markup_bytes(self) -> int:
        """Its size, if it is a local file whose parser holds the GIL."""
        return (local_size(self.entry) or 0) if self.format in _MARKUP else 0

    def by(self, helpers: Processes) -> list[Part]:
        try:
            return helpers.call(_all_parts, self._replace(files=Files((), self.files.settings)))
        except ProcessDiedError:
            return [Skipped(self.entry.name, "the process that was reading it ended")]

    def parts(self, processes: Processes, lean: bool) -> Iterator[Part]:
        files, entry, _ = self
        if isinstance(entry, Skipped):
            yield entry
            return
        settings = files.settings
        if self.strict:
            settings = msgspec.structs.replace(settings, strict=True)
        try:
            in_bytes = files.portion if self.format == "jsonl" else None
            with files.open(entry, in_bytes.start if in_bytes else 0) as file:
                stream = limited(file, in_bytes.stop - in_bytes.start) if in_bytes else file
                source = Source(entry.name, stream, lean, processes, files.portion)
                yield from read_file(entry.file_name, source, settings)
        except UnreadableError as error:
            yield Skipped(entry.name, str(error))
        except OSError as error:
            yield Skipped(entry.name, error.strerror or str(error))


def _all_parts(file: _File) -> list[Part]:
    return list(file.parts(Processes(1), lean=False))


def parts_of(
    sets: Sequence[Files], lean: bool, wanted: Container[str] | None = None
) -> Iterator[Part]:
    """Given `wanted` ids, a file that can only be another document is not opened."""
    # Listed first, so that a mistyped last argument fails before any long work.
    listed = []
    for files in sets:
        for entry in files.entries():
            named = (
                None if type(entry) is Skipped else named_format(entry.file_name, files.settings)
            )
            if wanted is None or named not in ONE_DOCUMENT or entry.name in wanted:
                listed.append(_File(files, entry, named))
    cores = sets[0].settings.threads or usable_cores()
    sizes = [file.markup_bytes for file in listed] if cores > 1 else []
    in_helpers = sum(sizes) - max(sizes, default=0) > _BYTES_WORTH_HELPERS
    ahead = [f.format == "pdf" or (in_helpers and sizes[n] > 0) for n, f in enumerate(listed)]
    # Two pools, because a PDF leaves its process under a memory limit.
    with closing(Processes(cores)) as processes, closing(Processes(cores)) as helpers:

        def read(file: _File) -> list[Part]:
            return list(file.parts(processes, lean)) if file.format == "pdf" else file.by(helpers)

        read_ahead = Workers(cores).stream(read, compress(listed, ahead))
        for file, is_ahead in zip(listed, ahead, strict=True):
            strict = file.strict
            for part in next(read_ahead) if is_ahead else file.parts(processes, lean):
                stops = file.files.settings.strict if type(part) is Malformed else strict
                if stops and isinstance(part, Skipped):
                    raise refusal(part)
                yield part
