"""The result of `retold.compare`."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from retold.api.alignment import OfPassages
from retold.render.passages.comparison import CompareRun
from retold.writers.tables import json_lines


@dataclass(frozen=True, slots=True)
class Match:
    """A range of text `a` that matches one of text `b`. The fields are those of a `Passage`."""

    a: str
    a_start: int
    a_end: int
    b: str
    b_start: int
    b_end: int
    words: int
    similarity: float
    a_text: str
    b_text: str
    a_locator: str = ""
    b_locator: str = ""


class Comparison(OfPassages[Match]):
    """What two texts share, in the order of text `a`."""

    row_type = Match
    _run: CompareRun

    @property
    def containment_a(self) -> float:
        """The share of a's tokens that is matched in b."""
        return self._run.containments[0]

    @property
    def containment_b(self) -> float:
        return self._run.containments[1]

    def write_as(self, path: Path, extension: str, file: BinaryIO) -> None:
        if extension == ".json":
            self.write_to_pipe(file)
        else:
            super().write_as(path, extension, file)

    def write_to_pipe(self, file: BinaryIO) -> None:
        """One object, since there are scores besides the rows."""
        file.write(json_lines([self._run.json()]))
