"""Reads a job's inputs a second time, to get the texts and records that it did not keep in memory.

A document whose id or length has changed since the job is an error.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from retold.duplicates.corpus import Corpus
from retold.model.arrays import Flags
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.readers.collection import Documents
from retold.readers.document import Skipped
from retold.readers.editing import Stretches, text_without
from retold.readers.rows import Rows
from retold.writers.edited_records import rows_without
from retold.writers.record_batches import Records, batch_from_dicts, chosen_records

_DOCUMENTS_PER_BATCH = 100
_READ_CHARACTERS = 30_000_000
"""How much text is read again to give a result's examples."""


class Verdicts(NamedTuple):
    """For each input, by its number: whether it is kept, and which ranges are cut from it."""

    keep: Flags
    cuts: Callable[[int], Stretches] = lambda _: ()


@dataclass
class Cursor:
    """The number of the next document to be read."""

    number: int = 0


@dataclass(frozen=True)
class Sources:
    """A finished job's inputs and references, and the `corpus` that numbers their documents."""

    corpus: Corpus
    inputs: Documents
    references: Documents | None

    def documents(self, numbers: Iterable[int]) -> dict[int, Document]:
        """Read the documents with these numbers."""
        numbers, found = set(numbers), {}
        corpus = self.corpus
        for source, span in [(self.inputs, corpus.inputs), (self.references, corpus.references)]:
            wanted = {corpus.ids[number]: number for number in numbers if number in (span or ())}
            for reading in source.readings(wanted=set(wanted)) if source and wanted else ():
                if isinstance(reading, Document) and reading.id in wanted:
                    self._check(reading, number := wanted.pop(reading.id))
                    found[number] = reading
                    if not wanted:
                        break
        if len(found) < len(numbers):
            raise _changed("The input")
        return found

    def within_budget(
        self, wanted: Iterable[tuple[int, ...]], budget: int = _READ_CHARACTERS
    ) -> list[tuple[int, ...]]:
        """Take distinct tuples of documents from `wanted` until `budget` characters are spent."""
        chosen = []
        for numbers in dict.fromkeys(wanted):
            if budget < 0:
                break
            budget -= sum(int(self.corpus.lengths[number]) for number in numbers)
            chosen.append(numbers)
        return chosen

    def texts(self, verdicts: Verdicts) -> Iterator[str]:
        """Yield the text of every input, with its cuts removed."""
        cursor = Cursor()
        for reading in self.inputs.with_link_targets().readings(skip_metadata=True):
            if isinstance(reading, Document):
                yield text_without(reading.text, verdicts.cuts(self._next(reading, cursor)))
        self.expect_end(cursor)

    def kept_records(self, verdicts: Verdicts) -> Iterator[Records]:
        yield from self.kept_of(self.inputs, cursor := Cursor(), verdicts)
        self.expect_end(cursor)

    def kept_of(
        self, documents: Documents, cursor: Cursor, verdicts: Verdicts
    ) -> Iterator[Records]:
        """Yield the kept records among `documents`, the first of which has the number in `cursor`.

        A document that is not a table's row becomes a record of its id, text and metadata. A row
        that could not be read was never compared, and so is kept.
        """
        whole: list[dict[str, object]] = []
        for part in documents.with_link_targets().parts(skip_metadata=False):
            if whole and (isinstance(part, Rows) or len(whole) == _DOCUMENTS_PER_BATCH):
                yield batch_from_dicts(whole)
                whole = []
            if isinstance(part, Rows):
                yield self._kept_rows(part, cursor, verdicts)
            elif isinstance(part, Skipped):
                raise would_lose(part)
            elif isinstance(part, Document) and verdicts.keep[number := self._next(part, cursor)]:
                text = text_without(part.text, verdicts.cuts(number))
                whole.append({"id": part.id, "text": text, **part.metadata})
        if whole:
            yield batch_from_dicts(whole)

    def expect_end(self, cursor: Cursor) -> None:
        if cursor.number < len(self.corpus.inputs):
            raise _changed("The input")

    def _kept_rows(self, rows: Rows, cursor: Cursor, verdicts: Verdicts) -> Records:
        chosen, cuts = [], {}
        for row, reading in enumerate(rows.documents(skip_metadata=True)):
            if isinstance(reading, Skipped):
                chosen.append(row)
            elif verdicts.keep[number := self._next(reading, cursor)]:
                chosen.append(row)
                if stretches := verdicts.cuts(number):
                    cuts[row] = stretches
        return chosen_records(rows_without(rows, cuts), chosen)

    def _next(self, document: Document, cursor: Cursor) -> int:
        """Check that `cursor` expects this document, advance it, and return the number."""
        self._check(document, cursor.number if cursor.number in self.corpus.inputs else None)
        cursor.number += 1
        return cursor.number - 1

    def _check(self, document: Document, number: int | None) -> None:
        corpus = self.corpus
        known = None if number is None else (corpus.ids[number], corpus.lengths[number])
        if (document.id, len(document.text)) != known:
            raise _changed(document.place)


def would_lose(skipped: Skipped) -> InputError:
    """Return the error for an unreadable file, which would be missing from the kept records."""
    return InputError(
        skipped, " ", Option("keep"), " would lose it. Mend it, or name the other files."
    )


def _changed(place: str) -> InputError:
    return InputError(f"{place} has changed since it was compared. Run the job again.")
