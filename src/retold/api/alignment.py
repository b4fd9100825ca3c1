"""The result of `retold.align`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from retold.render.notebook import PLAIN
from retold.render.passages.run import AlignRun
from retold.render.passages.run import Overmatch as Overmatch
from retold.results.base import Listing, Result, Row
from retold.writers.tables import Columns, Schema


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


class OfPassages(Result[Row]):
    def __init__(self, run: AlignRun) -> None:
        views = PLAIN._replace(notebook=_notebook, files={".html": _page})
        super().__init__(views=views, intake=run.intake)
        self._run = run

    @property
    def schema(self) -> Schema:
        return self._run.schema

    @property
    def notes(self) -> list[str]:
        return self._run.notes

    def __len__(self) -> int:
        return len(self._run)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._run.rows(numbers)

    def batches(self) -> Iterator[Columns]:
        return self._run.batches()

    def headline(self) -> str:
        return self._run.headline()


class Alignment(OfPassages[Passage]):
    """The passages that `align` found, ordered by their documents' dates and ids, and by place."""

    row_type = Passage

    @property
    def duplicates(self) -> Listing[Overmatch]:
        """Empty unless PAIR's overmatch test is on."""
        return self._run.flagged


def _notebook(result: Alignment) -> str:
    from retold.render.passages.notebook import notebook_view

    return notebook_view(result._run)


def _page(result: Alignment, path: Path) -> str:
    from retold.render.passages.page import align_page

    return align_page(result._run)
