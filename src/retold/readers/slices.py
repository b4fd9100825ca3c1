"""Cuts a job's files into slices that can be read separately, in threads or on other machines.

Small files are grouped. Large JSON Lines files are cut between lines, and Parquet files between row
groups. Any other file is read whole, as is one that is compressed.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from retold.model.arrays import partition
from retold.readers.document import Portion, UnreadableError
from retold.readers.files import Entry, Files
from retold.readers.formats import extension_of, named_format
from retold.readers.paths import InputFile
from retold.readers.remote import RemoteFile

_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


class Span(NamedTuple):
    """A range of bytes of the one file in `files`."""

    files: Files
    start: int
    stop: int


class LineCount(NamedTuple):
    """The number of lines, and of lines that are not blank, that start in a span."""

    start: int
    """The offset of the first such line. Negative if the file must be read whole."""
    lines: int = 0
    records: int = 0


class Slicer:
    """Plans the slices. Call `count_lines` on each of `spans`, and pass the counts to `slices`."""

    def __init__(self, sets: Sequence[Files], size: int) -> None:
        """A slice is to hold about `size` bytes of text."""
        self._size = size
        self._groups = [group for files in sets for group in self._grouped(files)]
        self._spans = list(map(self._spans_of, self._groups))

    @property
    def spans(self) -> list[Span]:
        """The ranges of large JSON Lines files whose lines must be counted first.

        Rows are numbered, so each slice has to know how many come before it.
        """
        return [span for spans in self._spans for span in spans]

    def slices(self, counts: Sequence[LineCount]) -> Iterator[Files]:
        remaining = iter(counts)
        for files, spans in zip(self._groups, self._spans, strict=True):
            counted = [next(remaining) for _ in spans]
            portions = (
                _line_portions(counted, spans[-1].stop)
                if spans
                else self._row_group_portions(files)
            )
            yield from [replace(files, portion=portion) for portion in portions] or [files]

    def _grouped(self, files: Files) -> Iterator[Files]:
        """Yield groups of consecutive files. A large file is alone in its group.

        Each group records the working folder, so that another process can resolve its paths.
        """
        entries, settings = files.entries(), msgspec.structs.replace(files.settings, threads=1)
        sizes = np.array(list(map(files.estimated_size, entries)), np.int64)
        large = np.flatnonzero(sizes > self._size).tolist()
        edges = {len(entries), *large, *(cut.start for cut in partition(sizes, self._size))}
        for first, stop in pairwise(sorted(edges)):
            yield Files((), settings, folder=Path.cwd(), _listing=entries[first:stop])

    def _large_file(self, files: Files, format_name: str) -> InputFile | RemoteFile | None:
        """Return the group's only file, if it is large, uncompressed and in this format."""
        entry: Entry = files.entries()[0]
        if not isinstance(entry, InputFile | RemoteFile) or extension_of(entry.file_name)[1]:
            return None
        is_large = files.estimated_size(entry) > self._size and len(files.entries()) == 1
        is_named = named_format(entry.file_name, files.settings) == format_name
        return entry if is_large and is_named else None

    def _spans_of(self, files: Files) -> list[Span]:
        """Divide a large JSON Lines file into equal ranges of bytes. Other groups have none."""
        entry = None if files.settings.encoding else self._large_file(files, "jsonl")
        size = files.estimated_size(entry) if entry else 0
        edges = np.linspace(0, size, -(-size // self._size) + 1).astype(np.int64).tolist()
        return [Span(files, *bounds) for bounds in pairwise(edges)]

    def _row_group_portions(self, files: Files) -> list[Portion]:
        """Divide a large local Parquet file between its row groups. Other groups give nothing."""
        if not isinstance(entry := self._large_file(files, "parquet"), InputFile):
            return []
        import pyarrow as pa
        from pyarrow import parquet

        with suppress(OSError, ValueError, pa.ArrowException):  # the reader will say what is wrong
            footer = parquet.read_metadata(entry.path)
            groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
            rows = np.cumsum([0, *(group.num_rows for group in groups)]).tolist()
            cuts = partition(np.array([g.total_byte_size for g in groups], np.int64), self._size)
            return [Portion(cut.start, cut.stop, 0, rows[cut.start]) for cut in cuts]
        return []


def count_lines(span: Span) -> LineCount:
    """Count the lines that start in a span, reading past its end to finish the last one."""
    before, entry = max(span.start - 1, 0), span.files.entries()[0]
    assert isinstance(entry, InputFile | RemoteFile)
    with suppress(OSError, UnreadableError), span.files.open(entry, before) as file:
        # Reading from one byte before the span to the next line end finds the first line that
        # starts in the span.
        start = before + len(file.readline(span.stop - before)) if span.start else 0
        data = file.read(span.stop - start)
        if data and not data.endswith(b"\n"):
            max_bytes = span.files.settings.max_document_bytes
            data += (rest := file.readline(max_bytes))
            if len(rest) == max_bytes:
                return LineCount(-1)
        if start or _RECORD_START.match(data):
            lines = data.removeprefix(b"" if start else b"\xef\xbb\xbf").splitlines()
            blank = sum(not line or line.isspace() for line in lines)
            return LineCount(start, len(lines), len(lines) - blank)
    return LineCount(-1)


def _line_portions(counts: list[LineCount], size: int) -> list[Portion]:
    """Turn the counts of a file's spans into portions, or into none if it must be read whole."""
    if min(count.start for count in counts) < 0:
        return []
    counts = [count for count in counts if count.lines]
    portions, lines, records = [], 0, 0
    for count, stop in zip(counts, [*(count.start for count in counts[1:]), size], strict=True):
        portions.append(Portion(count.start, stop, lines, records))
        lines, records = lines + count.lines, records + count.records
    return portions
