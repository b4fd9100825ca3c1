"""Documents from files and folders, with the policy for those that cannot be read."""

import io
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from retold.errors import InputError
from retold.readers.document import (
    Document,
    Reading,
    ReadSettings,
    Skipped,
    Source,
    UnreadableError,
)
from retold.readers.formats import reader_for
from retold.readers.intake import Intake
from retold.readers.paths import STANDARD_INPUT, InputFile, expand

_OPENS_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


@dataclass(frozen=True)
class Files:
    """The documents under some paths. They are read anew each time that they are iterated."""

    paths: tuple[Path, ...]
    settings: ReadSettings
    left_out: frozenset[Path] = frozenset()
    """Files in the folders that are no input, such as the last run's report."""

    def __iter__(self) -> Iterator[Document]:
        return Intake().admit(self.readings())

    def readings(self) -> Iterator[Reading]:
        # Expanded first, so that a mistyped last argument fails before any long work.
        entries = [entry for path in self.paths for entry in expand(path)]
        for entry in entries:
            if isinstance(entry, InputFile) and entry.path in self.left_out:
                continue
            fatal = self.settings.strict or (isinstance(entry, InputFile) and entry.named_directly)
            for reading in [entry] if isinstance(entry, Skipped) else self._read(entry.path):
                if fatal and isinstance(reading, Skipped):
                    raise InputError(f"{reading.place}: {reading.reason}.")
                yield reading

    def _read(self, path: Path) -> Iterator[Reading]:
        # A file's name need not be valid Unicode, but an id must.
        name = os.fsencode(path).decode("utf-8", "backslashreplace")
        try:
            if path == STANDARD_INPUT:
                yield from self._read_standard_input()
            else:
                reader = reader_for(name)
                with path.open("rb") as stream:
                    yield from reader(Source(name, stream), self.settings)
        except UnreadableError as error:
            yield Skipped(name, str(error))
        except OSError as error:
            yield Skipped(name, error.strerror or str(error))

    def _read_standard_input(self) -> Iterator[Reading]:
        """With no extension to go by, it is JSON Lines if it opens like an object."""
        stream = io.BufferedReader(cast("Any", sys.stdin.buffer))
        reader = reader_for("-.jsonl" if _OPENS_JSON_OBJECT.match(stream.peek()) else "-.txt")
        yield from reader(Source("-", stream), self.settings)
