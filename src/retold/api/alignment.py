"""The result of `retold.align`."""

from dataclasses import dataclass

from retold.api.results import JobResult, Result
from retold.render.passages.run import AlignRun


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
    """Many documents have this text, at their starts or ends."""
    a_text: str
    b_text: str
    a_locator: str = ""
    b_locator: str = ""
    """Where each side starts in its source: a page, an XML id or a URL."""
    a_before: str = ""
    """This and the next three are filled if `context` was given."""
    a_after: str = ""
    b_before: str = ""
    b_after: str = ""


@dataclass(frozen=True, slots=True)
class Overmatch:
    """Two documents that share so much that they were flagged as duplicates, and not aligned."""

    a: str
    b: str
    shingles: int
    """The distinct shingles that both have."""
    a_share: float
    """The share of a's shingles that b has too."""
    b_share: float


class Alignment(JobResult[Passage]):
    """The passages that `align` found, ordered by their documents' dates and ids, and by place."""

    def __init__(self, run: AlignRun) -> None:
        super().__init__(run, Passage, run.intake, run.notes)
        self._run = run

    @property
    def duplicates(self) -> Result[Overmatch]:
        """Empty unless PAIR's overmatch test is on."""
        return Result(self._run.flagged, Overmatch)

    def __repr__(self) -> str:
        return f"<Alignment: {self._run.headline()}>"

    def _repr_html_(self) -> str:
        from retold.render.passages.notebook import notebook_view

        return notebook_view(self._run)
