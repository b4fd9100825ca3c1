"""The result of `retold.compare`."""

from dataclasses import dataclass

from retold.api.results import JobResult
from retold.render.passages.comparison import CompareRun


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


class Comparison(JobResult[Match]):
    """What two texts share, in the order of text `a`."""

    def __init__(self, run: CompareRun) -> None:
        super().__init__(run, Match, run.intake, run.notes)
        self._run = run

    @property
    def containment_a(self) -> float:
        """The share of a's tokens that is matched in b."""
        return self._run.containments[0]

    @property
    def containment_b(self) -> float:
        return self._run.containments[1]

    def __repr__(self) -> str:
        return f"<Comparison: {self._run.headline()}>"

    def _repr_html_(self) -> str:
        from retold.render.passages.notebook import notebook_view

        return notebook_view(self._run)
