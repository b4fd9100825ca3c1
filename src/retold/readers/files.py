"""Documents from files and folders, with the policy for those that cannot be read."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from retold.errors import InputError
from retold.readers.document import (
    Document,
    FormatName,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import extension_of, format_of, reader_for
from retold.readers.intake import Intake
from retold.readers.paths import STANDARD_INPUT, InputFile, expand
from retold.readers.remote import RemoteFile, Url, expand_url
from retold.readers.rows import Part, flattened
from retold.readers.streams import Recording, decompressed, pulled

_OPENS_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(?P<array>\[\s*)?\{\s*"')


@dataclass(frozen=True)
class Files:
    """The documents under some paths. They are read anew each time that they are iterated."""

    paths: tuple[Path | Url, ...]
    settings: ReadSettings
    left_out: frozenset[Path] = frozenset()
    """Files in the folders that are no input, such as the last run's report."""
    read_once: bool = False
    """If so, a pipe need not be recorded."""
    _listing: list[InputFile | RemoteFile | Skipped] | None = field(default=None, repr=False)
    _recordings: dict[Path, Recording] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator[Document]:
        return Intake().admit(flattened(self.parts(lean=False), lean=False))

    def pinned(self) -> "Files":
        """The files that are there now, whatever is added later."""
        return replace(self, _listing=self._entries())

    def local_files(self) -> Iterator[Path]:
        return (entry.path for entry in self._entries() if isinstance(entry, InputFile))

    def _entries(self) -> list[InputFile | RemoteFile | Skipped]:
        return self._listing or [
            entry
            for path in self.paths
            for entry in (expand_url(path) if isinstance(path, Url) else expand(path))
            if not (isinstance(entry, InputFile) and entry.path in self.left_out)
        ]

    def parts(self, lean: bool) -> Iterator[Part]:
        strictly = msgspec.structs.replace(self.settings, strict=True)
        # Listed first, so that a mistyped last argument fails before any long work.
        for entry in self._entries():
            named = not isinstance(entry, Skipped) and entry.named_directly
            settings = strictly if named else self.settings
            for part in (
                [entry] if isinstance(entry, Skipped) else self._read(entry, settings, lean)
            ):
                if settings.strict and isinstance(part, Skipped):
                    raise InputError(str(part))
                yield part

    def _read(
        self, entry: InputFile | RemoteFile, settings: ReadSettings, lean: bool
    ) -> Iterator[Part]:
        extension, compression = extension_of(entry.file_name)
        try:
            format_name = settings.format or format_of(extension)
            with self._open(entry) as raw:
                stream = decompressed(raw, compression) if compression else raw
                reader = reader_for(_format_by_opening(stream, format_name, extension))
                yield from reader(Source(entry.name, stream, lean), settings)
        except UnreadableError as error:
            yield Skipped(entry.name, str(error))
        except OSError as error:
            yield Skipped(entry.name, error.strerror or str(error))

    def _open(self, entry: InputFile | RemoteFile) -> AbstractContextManager[io.BufferedReader]:
        if isinstance(entry, RemoteFile):
            return entry.open()
        path = entry.path
        if path not in self._recordings:
            if path != STANDARD_INPUT and (self.read_once or os.path.isfile(path)):  # noqa: PTH113
                return path.open("rb")
            pipe = sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb")
            if self.read_once:
                return nullcontext(pulled(pipe.read, "cannot be read"))
            self._recordings[path] = Recording(pipe)
        return self._recordings[path].from_start()


def _format_by_opening(
    stream: io.BufferedReader, named: FormatName | None, extension: str
) -> FormatName:
    """A pipe has no extension to go by, and people call a JSON array JSON Lines."""
    is_pipe = not named and not extension and not stream.seekable()
    if (is_pipe or named == "jsonl") and (opening := _OPENS_JSON.match(stream.peek())):
        return "json" if opening["array"] else "jsonl"
    return named or "text"
