"""What `retold.link_editions` and `retold.EditionProject` return."""

import os
from dataclasses import dataclass
from pathlib import Path

from retold.api.results import JobResult
from retold.render.editions.export import refuse_overwriting
from retold.render.editions.run import EditionsRun
from retold.render.outputs import output_of, write_files


@dataclass(frozen=True, slots=True)
class Link:
    """Two units that share text; or, with one id None, a unit that was dropped or added."""

    a: str | None
    b: str | None
    similarity: float
    kind: str
    """One of same, revised, split, merged, dropped and added."""
    moved: bool
    certainty: float | None
    """From 0 to 1, for the links that the linker found. It ranks them, and is no probability."""
    confirmed_by: str | None
    confirmed_at: str | None
    note: str | None
    a_note: str | None
    b_note: str | None


@dataclass(frozen=True, slots=True)
class Proposal:
    """Two units that are not linked, and might be."""

    a: str
    b: str
    similarity: float


@dataclass(frozen=True, slots=True)
class Decision:
    number: int
    action: str
    """One of confirmed, rejected, noted and undid."""
    a: str | None
    b: str | None
    note: str | None
    who: str
    when: str
    """ISO 8601, in UTC."""
    stands: bool
    """Whether it has been neither undone nor overruled."""


class EditionLinks(JobResult[Link]):
    """In the order of edition a. `write` also takes .xml, for TEI stand-off."""

    def __init__(self, run: EditionsRun) -> None:
        super().__init__(run, Link, run.intake, run.notes)
        self._run = run

    def write(self, path: str | os.PathLike[str]) -> None:
        """The extension picks the format. The file appears whole or not at all."""
        outputs = [output_of(self._run, Path(path))]
        refuse_overwriting(self._run.collation, outputs)
        write_files(outputs)

    def texts(self, link: Link | Proposal) -> tuple[str | None, str | None]:
        """Those of the link's two units."""
        texts_of = self._run.collation.texts_of
        return link.a and texts_of(link.a, "")[0], link.b and texts_of("", link.b)[0]

    def __repr__(self) -> str:
        return f"<EditionLinks: {self._run.headline()}>"

    def _repr_html_(self) -> str:
        from retold.render.notebook import table_view

        advice = '.write("report.html") shows the editions in parallel.'
        return table_view(self._run, self._run.headline(), advice, self.notes)
