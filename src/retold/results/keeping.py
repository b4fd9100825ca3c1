"""Writes the records that a job keeps: to one file, or to a folder that mirrors the input files."""

import os
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from retold.model.arrays import Flags
from retold.model.errors import SettingsError
from retold.model.option import output_path
from retold.model.problems import Option
from retold.readers.collection import Documents
from retold.readers.document import Skipped
from retold.readers.fields import partition_of
from retold.readers.files import Entry, Files, relative_path
from retold.readers.formats import extension_of, named_format
from retold.readers.streams import decompressed
from retold.results.sources import Cursor, Sources, Verdicts, would_lose
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.outputs import Output, check_kept, is_folder, protect, write_files
from retold.writers.record_batches import Records
from retold.writers.records import write_records


class KeptWriter:
    """Gives `write_kept` to a result that decides which inputs to keep."""

    sources: Sources

    @property
    def keep_mask(self) -> Flags:
        raise NotImplementedError

    def verdicts(self) -> Verdicts:
        return Verdicts(self.keep_mask)

    def write_kept(self, path: str | os.PathLike[str]) -> None:
        """Write the records that are kept, with all their columns. This reads the inputs again.

        A folder, such as `"clean/"`, gets one file for each input file.
        """
        write_files(self.kept_outputs(output_path(path)))

    def kept_outputs(self, path: Path) -> list[Output]:
        check_kept(path)
        sources, verdicts = self.sources, self.verdicts()
        if is_folder(path):
            outputs = list(_FolderWriter(sources, verdicts).outputs(path))
        else:
            records = partial(sources.kept_records, verdicts)
            outputs = [Output(path, partial(write_records, records))]
        sets = filter(None, [sources.inputs, sources.references])
        protect(chain.from_iterable(each.local_files() for each in sets), [o.path for o in outputs])
        return outputs


def places_in(folder: Path, entries: Iterable[Entry]) -> list[Path]:
    """Return the path in `folder` of each input file's output, and refuse two that are the same."""
    taken = dict[Path, str]()
    for entry in entries:
        if isinstance(entry, Skipped):
            raise would_lose(entry)
        if (relative := relative_path(entry)) is None:
            raise _needs_files()
        _reserve(taken, Path(folder, relative), entry.name)
    return list(taken)


def _reserve(taken: dict[Path, str], path: Path, name: str) -> None:
    if path in taken:
        raise SettingsError(
            f"{taken[path]} and {name} would both be written to {path}. "
            "Name a folder that holds both, or rename one."
        )
    taken[path] = name


def _needs_files() -> SettingsError:
    return SettingsError(
        "A folder for ", Option("keep"), " needs inputs that are files. Name one file instead."
    )


class _FolderWriter:
    """Makes one output for each input file.

    Documents are numbered on from one file to the next, so the outputs must be written in order.
    """

    def __init__(self, sources: Sources, verdicts: Verdicts) -> None:
        self._sources, self._verdicts, self._cursor = sources, verdicts, Cursor()

    def outputs(self, folder: Path) -> Iterator[Output]:
        """Yield the output for each input file.

        A table keeps its format, and another file of several documents becomes JSON Lines. A file
        that is one document is copied, left out if dropped, or written as text if it has cuts.
        """
        if (listed := self._sources.inputs.each_file()) is None:
            raise _needs_files()
        entries = [files.entries()[0] for files in listed]
        formats = [
            f".{named_format(entry.file_name, files.settings)}"
            for files, entry in zip(listed, entries, strict=True)
        ]
        others = {e.name for e, f in zip(entries, formats, strict=True) if f not in TABLE_FORMATS}
        ids, inputs = self._sources.corpus.ids, self._sources.corpus.inputs
        # The files that are one document each, with that document's number.
        whole = {ids[n]: n for n in inputs if ids[n] in others} if others else {}
        self._whole, taken = set(whole.values()), dict[Path, str]()
        for files, entry, kind, path in zip(
            listed, entries, formats, places_in(folder, entries), strict=True
        ):
            documents, number = self._sources.inputs.with_files(files), whole.get(entry.name)
            if number is None:
                if kind not in TABLE_FORMATS:
                    kind, path = ".jsonl", Path(f"{path}.jsonl")
                inner = partition_of(str(path.relative_to(folder)))
                write = partial(self._write_table, documents, kind, set(inner))
            elif not self._verdicts.keep[number]:
                _expect_absent(path)
                continue
            elif self._verdicts.cuts(number):
                if kind not in (".text", ".None"):
                    _expect_absent(path)
                    path = Path(f"{path}.txt")
                write = partial(self._write_text, documents, number)
            else:
                write = partial(self._copy, files, documents, number)
            _reserve(taken, path, entry.name)
            yield Output(path, write, makes_folder=True)

    def _write_table(
        self, documents: Documents, kind: str, in_path: set[str], _: str, file: BinaryIO
    ) -> None:
        first = self._cursor.number
        while first in self._whole:
            first += 1

        def batches() -> Iterator[Records]:
            for batch in self._sources.kept_of(documents, cursor := Cursor(first), self._verdicts):
                rest = {k: v for k, v in batch.partition.items() if k not in in_path}
                # A partition value that the output's path already gives needs no column.
                yield batch._replace(partition=rest)
            self._cursor = cursor

        write_records(batches, kind, file)

    def _write_text(self, documents: Documents, number: int, _: str, file: BinaryIO) -> None:
        [batch] = self._sources.kept_of(documents, Cursor(number), self._verdicts)
        file.write(batch.data[0]["text"].encode())

    def _copy(
        self, files: Files, documents: Documents, number: int, _: str, file: BinaryIO
    ) -> None:
        # Reading the document again raises an error if it has changed since the job.
        list(self._sources.kept_of(documents, Cursor(number), self._verdicts))
        [entry] = files.entries()
        assert not isinstance(entry, Skipped)
        with files.open(entry) as stream:
            compression = extension_of(entry.file_name)[1]
            shutil.copyfileobj(decompressed(stream, compression) if compression else stream, file)


def _expect_absent(path: Path) -> None:
    if path.exists():
        raise SettingsError(
            f"{path} is in the way: it would pass for a file that was kept as it is. "
            "Name an empty folder."
        )
