"""Separates a job's documents from the readers' remarks, and checks that their ids are unique."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar

from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Option, advice
from retold.readers.document import Decoded, Notice, Reading, Skipped

Item = TypeVar("Item")

_MAX_WARNINGS = 20
_log = logging.getLogger("retold")


@dataclass
class Intake:
    """Collects what was skipped, guessed or left out while a job's inputs were read."""

    skipped: list[Skipped] = field(default_factory=list)
    decoded: list[Decoded] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    warns_of_notices: bool = False
    """Whether notices are also logged, for callers that get no summary at the end."""
    warns_of_skips: bool = True
    """Whether skipped inputs are logged. A result that has a row for each needs no warning."""

    def admit(self, readings: Iterable[Reading], may_be_empty: bool = False) -> Iterator[Document]:
        """Yield the documents of one set, and record the other readings.

        Raise if an id is repeated within the set. Unless `may_be_empty`, also raise if inputs were
        skipped and no document is left.
        """
        places: dict[str, str] = {}
        skipped_before = len(self.skipped)
        for reading in readings:
            if not isinstance(reading, Document):
                self._note(reading)
            elif reading.id in places:
                raise repeated_id(reading.id, places[reading.id], reading.place)
            else:
                places[reading.id] = reading.place
                yield reading
        if not may_be_empty:
            self.expect_documents(len(places), skipped_before)

    def note_all(self, remarks: Iterable[Any], documents: int) -> None:
        """Record the remarks on a set that was read elsewhere, and gave this many `documents`."""
        skipped_before = len(self.skipped)
        for remark in remarks:
            self._note(remark)
        self.expect_documents(documents, skipped_before)

    def admit_items(self, readings: Iterable[Any], kind: type[Item]) -> Iterator[Item]:
        """Like `admit`, for items of any type `kind`, and without checking their ids."""
        for reading in readings:
            if isinstance(reading, kind):
                yield reading
            else:
                self._note(reading)

    def expect_documents(self, documents: int, skipped_before: int = 0) -> None:
        """Raise if a set gave no `documents` because its inputs were skipped."""
        if not documents and len(self.skipped) > skipped_before:
            raise InputError("No document could be read. ", str(self.skipped[skipped_before]))

    def _note(self, reading: Skipped | Decoded | Notice) -> None:
        if isinstance(reading, Skipped):
            self.skipped.append(reading)
            if not self.warns_of_skips:
                return
            if len(self.skipped) <= _MAX_WARNINGS:
                _log.warning("Skipped %s", reading)
            elif len(self.skipped) == _MAX_WARNINGS + 1:
                _log.warning("Further skipped inputs are counted, and listed in the HTML report.")
        elif isinstance(reading, Decoded):
            self.decoded.append(reading)
        else:
            self.notices.append(reading)
            if self.warns_of_notices and len(self.notices) <= _MAX_WARNINGS:
                _log.warning("%s", reading)


def repeated_id(identifier: str, first: str, second: str) -> InputError:
    """Return the error for an id that is used at two places, with advice that fits the cause."""
    if first == second:
        return InputError(f"{first} is given twice. Name each file or folder once.")
    if PurePath(second).name == identifier:
        return InputError(f"{first} and {second} would have one id. Name their folders instead.")
    return InputError(
        f"The id {identifier!r} is used twice: at {first} and at {second}. Make the ids unique",
        advice(", or number the rows with ", Option("id_field", "")),
        ".",
    )
