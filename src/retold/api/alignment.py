"""The result of `retold.align`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import overload

import pyarrow as pa

from retold.reports.outputs import write_files
from retold.reports.run import AlignRun


@dataclass(frozen=True, slots=True)
class Passage:
    """A range of document `a` that matches one of document `b`.

    Ranges are half-open and count code points, so `text[a_start:a_end] == a_text`.
    """

    a: str
    a_start: int
    a_end: int
    b: str
    b_start: int
    b_end: int
    words: int
    """The shorter side's token count."""
    similarity: float
    """Dice's coefficient of the two sides' tokens, counted with repeats."""
    family: int
    """The same number for one passage in all its reprints."""
    boilerplate: bool
    """The family is in many documents and keeps to their starts or ends."""
    a_text: str
    b_text: str
    a_before: str = ""
    """This and the next three are filled if `context` was given."""
    a_after: str = ""
    b_before: str = ""
    b_after: str = ""


class Alignment(Sequence[Passage]):
    """The passages that `align` found, ordered by their documents' ids and then by place."""

    def __init__(self, run: AlignRun) -> None:
        self._run = run

    @property
    def skipped(self) -> dict[str, str]:
        """The files and records that could not be read, each with the reason."""
        return {entry.place: entry.reason for entry in self._run.intake.skipped}

    @property
    def notes(self) -> list[str]:
        """What a reader should know: inputs skipped, encodings guessed, limits met."""
        return self._run.notes()

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_batches(self._run.batches(), self._run.schema)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write .jsonl, .csv, .tsv, .parquet or .html. The file appears whole or not at all."""
        write_files(self._run, [Path(path)])

    def __len__(self) -> int:
        return len(self._run.passages)

    def __iter__(self) -> Iterator[Passage]:
        for batch in self._run.batches():
            yield from (Passage(**row) for row in batch.to_pylist())

    @overload
    def __getitem__(self, index: int) -> Passage: ...
    @overload
    def __getitem__(self, index: slice) -> list[Passage]: ...
    def __getitem__(self, index: int | slice) -> Passage | list[Passage]:
        chosen = range(len(self))[index]
        rows = self._run.rows([chosen] if isinstance(chosen, int) else chosen).to_pylist()
        passages = [Passage(**row) for row in rows]
        return passages[0] if isinstance(chosen, int) else passages

    def __repr__(self) -> str:
        return f"<Alignment: {self._run.headline()}>"

    def _repr_html_(self) -> str:
        from retold.reports.notebook import notebook_view

        return notebook_view(self._run)
