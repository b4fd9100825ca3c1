"""Reads the inputs a second time, for what a job does not hold: texts and whole records."""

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
from retold.writers.record_batches import Records, chosen_records, records_of

_DOCUMENTS_A_BATCH = 100


class Verdicts(NamedTuple):
    """By input, whether it is kept, and what is cut from it."""

    keep: Flags
    cuts: Callable[[int], Stretches] = lambda _: ()


@dataclass
class Cursor:
    """The number of the next document to be read."""

    number: int = 0


@dataclass(frozen=True)
class Sources:
    corpus: Corpus
    inputs: Documents
    references: Documents | None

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

    def affordable(self, wanted: Iterable[tuple[int, ...]], room: int) -> list[tuple[int, ...]]:
        """The first of these documents or pairs, as far as there is room for their characters."""
        chosen = []
        for numbers in dict.fromkeys(wanted):
            if room < 0:
                break
            room -= sum(int(self.corpus.lengths[number]) for number in numbers)
            chosen.append(numbers)
        return chosen

    def texts(self, verdicts: Verdicts) -> Iterator[str]:
        """Of all inputs, without their cuts."""
        cursor = Cursor()
        for reading in self.inputs.readings(lean=True):
            if isinstance(reading, Document):
                yield text_without(reading.text, verdicts.cuts(self._next(reading, cursor)))
        self.expect_end(cursor)

    def kept_records(self, verdicts: Verdicts) -> Iterator[Records]:
        yield from self.kept_of(self.inputs, cursor := Cursor(), verdicts)
        self.expect_end(cursor)

    def kept_of(self, some: Documents, cursor: Cursor, verdicts: Verdicts) -> Iterator[Records]:
        """A document that is not a table's row becomes one of its id, text and metadata.

        A row that could not be read was never compared, and so survives.
        """
        whole: list[dict[str, object]] = []
        for part in some.parts(lean=False):
            if whole and (isinstance(part, Rows) or len(whole) == _DOCUMENTS_A_BATCH):
                yield records_of(whole)
                whole = []
            if isinstance(part, Rows):
                yield self._kept_rows(part, cursor, verdicts)
            elif isinstance(part, Skipped):
                raise would_lose(part)
            elif isinstance(part, Document) and verdicts.keep[number := self._next(part, cursor)]:
                text = text_without(part.text, verdicts.cuts(number))
                whole.append({"id": part.id, "text": text, **part.metadata})
        if whole:
            yield records_of(whole)

    def expect_end(self, cursor: Cursor) -> None:
        if cursor.number < len(self.corpus.inputs):
            raise _changed("The input")

    def _kept_rows(self, rows: Rows, cursor: Cursor, verdicts: Verdicts) -> Records:
        chosen, cuts = [], {}
        for row, reading in enumerate(rows.documents(lean=True)):
            if isinstance(reading, Skipped):
                chosen.append(row)
            elif verdicts.keep[number := self._next(reading, cursor)]:
                chosen.append(row)
                if own := verdicts.cuts(number):
                    cuts[row] = own
        return chosen_records(rows_without(rows, cuts), chosen)

    def _next(self, document: Document, cursor: Cursor) -> int:
        self._check(document, cursor.number if cursor.number in self.corpus.inputs else None)
        cursor.number += 1
        return cursor.number - 1

    def _check(self, document: Document, number: int | None) -> None:
        corpus = self.corpus
        known = None if number is None else (corpus.ids[number], corpus.lengths[number])
        if (document.id, len(document.text)) != known:
            raise _changed(document.place)


def would_lose(skipped: Skipped) -> InputError:
    return InputError(
        skipped, " ", Option("keep"), " would lose it. Mend it, or name the other files."
    )


def _changed(place: str) -> InputError:
    return InputError(f"{place} has changed since it was compared. Run the job again.")
