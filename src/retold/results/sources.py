"""Reads the inputs a second time, for what `dedup` does not hold: texts and whole records."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from retold.duplicates.corpus import Corpus
from retold.model.arrays import Flags
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.readers.collection import Documents
from retold.readers.document import Skipped
from retold.readers.rows import Rows
from retold.writers.record_batches import Records, chosen_records, records_of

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
                    if path.samefile(file):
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
        """A document that is not a table's row becomes one of its id, text and metadata.

        A row that could not be read was never compared, and so survives.
        """
        number = 0

        def is_kept(document: Document) -> bool:
            nonlocal number
            self._check(document, number if number < len(keep) else None)
            number += 1
            return bool(keep[number - 1])

        whole: list[dict[str, object]] = []
        for part in self.inputs.parts(lean=False):
            if whole and (isinstance(part, Rows) or len(whole) == _DOCUMENTS_A_BATCH):
                yield records_of(whole)
                whole = []
            if isinstance(part, Rows):
                readings = enumerate(part.documents(lean=True))
                yield chosen_records(
                    part, [n for n, r in readings if isinstance(r, Skipped) or is_kept(r)]
                )
            elif isinstance(part, Skipped):
                raise InputError(
                    part, " ", Option("keep"), " would lose it. Mend it, or name the other files."
                )
            elif isinstance(part, Document) and is_kept(part):
                whole.append({"id": part.id, "text": part.text, **part.metadata})
        if whole:
            yield records_of(whole)
        if number < len(keep):
            raise _changed("The input")

    def _check(self, document: Document, number: int | None) -> None:
        corpus = self.corpus
        known = None if number is None else (corpus.ids[number], corpus.lengths[number])
        if (document.id, len(document.text)) != known:
            raise _changed(document.place)


def _changed(place: str) -> InputError:
    return InputError(f"{place} has changed since it was compared. Run dedup again.")
