"""Reads the inputs a second time, for what `dedup` does not hold: texts and whole records."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from retold.duplicates.corpus import Corpus
from retold.errors import InputError
from retold.execution.arrays import Flags
from retold.readers.collection import Documents
from retold.readers.document import Document
from retold.readers.rows import Rows
from retold.reports.records import Records

_DOCUMENTS_A_BATCH = 100


@dataclass(frozen=True)
class Sources:
    corpus: Corpus
    inputs: Documents
    references: Documents | None

    def include(self, path: Path) -> bool:
        for source in filter(None, [self.inputs, self.references]):
            for file in source.local_files():
                with suppress(OSError):
                    if os.path.samefile(file, path):  # noqa: PTH121
                        return True
        return False

    def documents(self, numbers: Iterable[int]) -> dict[int, Document]:
        numbers, found = set(numbers), {}
        corpus = self.corpus
        for source, own in [(self.inputs, corpus.inputs), (self.references, corpus.references)]:
            wanted = {corpus.ids[number]: number for number in numbers if number in (own or ())}
            for reading in source.readings(wanted=set(wanted)) if source and wanted else ():
                if isinstance(reading, Document) and reading.id in wanted:
                    self._check(reading, number := wanted.pop(reading.id))
                    found[number] = reading
                    if not wanted:
                        break
        if len(found) < len(numbers):
            raise _changed("The input")
        return found

    def kept_records(self, keep: Flags) -> Iterator[Records]:
        """A document that is not a table's row becomes one of its id, text and metadata."""
        number = 0

        def is_kept(document: Document) -> bool:
            nonlocal number
            self._check(document, number if number < len(keep) else None)
            number += 1
            return bool(keep[number - 1])

        whole: list[dict[str, object]] = []
        for part in self.inputs.parts(lean=False):
            if whole and (isinstance(part, Rows) or len(whole) == _DOCUMENTS_A_BATCH):
                yield _records_of(whole)
                whole = []
            if isinstance(part, Rows):
                readings = enumerate(part.documents(lean=True))
                yield _chosen(
                    part, [n for n, r in readings if isinstance(r, Document) and is_kept(r)]
                )
            elif isinstance(part, Document) and is_kept(part):
                whole.append({"id": part.id, "text": part.text, **part.metadata})
        if whole:
            yield _records_of(whole)
        if number < len(keep):
            raise _changed("The input")

    def _check(self, document: Document, number: int | None) -> None:
        corpus = self.corpus
        known = None if number is None else (corpus.ids[number], corpus.lengths[number])
        if (document.id, len(document.text)) != known:
            raise _changed(document.place)


def _changed(place: str) -> InputError:
    return InputError(f"{place} has changed since it was compared. Run dedup again.")


def _records_of(rows: list[dict[str, object]]) -> Records:
    return Records(rows, _columns_of(rows))


def _columns_of(rows: list[dict[str, object]]) -> list[str]:
    return list({name: None for row in rows for name in row})


def _chosen(rows: Rows, chosen: list[int]) -> Records:
    if not isinstance(rows.data, list):
        return Records(_taken(rows.data, chosen), rows.data.schema.names)
    written = rows.written
    if written:
        written = written._replace(records=[written.records[row] for row in chosen])
    return Records([rows.data[row] for row in chosen], _columns_of(rows.data), written)


def _taken(batch: Any, chosen: list[int]) -> Any:
    """By slices, which unlike `take` work on every Arrow type."""
    import pyarrow as pa

    runs = (list(run) for _, run in groupby(enumerate(chosen), lambda pair: pair[1] - pair[0]))
    slices = [batch.slice(run[0][1], len(run)) for run in runs]
    return pa.concat_batches(slices) if slices else batch.slice(0, 0)
