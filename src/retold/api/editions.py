"""`retold.link_editions` and `retold.EditionProject`: link two editions, and review the links."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.api.models import model_for
from retold.editions.collation import Collation
from retold.editions.decisions import CONFIRMED, REJECTED, Entry, Log, Subject, login_name
from retold.editions.edition import read_editions
from retold.editions.links import find_links
from retold.editions.project import Project
from retold.editions.sources import source_changes
from retold.model.errors import SettingsError
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.editions.tei import copies_of
from retold.render.editions.views import VIEWS
from retold.render.pages import PLAIN
from retold.results.base import Listing
from retold.results.editions import Decision, EditionLinks, Proposal
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.writers.outputs import output_of

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.LINK_EDITIONS)
def link_editions(
    a: Collection, b: Collection, **options: Unpack[typed.LinkEditions]
) -> EditionLinks:
    """Link the matching paragraphs of two editions, despite moves, splits, merges and rewording.

    Returns `EditionLinks`, a sequence of `Link` rows. What is linked is called a unit.

    Args:
        a: The earlier edition. In an XML file the units are the elements named by `element`, and
            in any other single text its paragraphs. In a collection, each document is a unit.
        b: The later edition.

    Raises:
        RetoldError: An option is wrong, an edition cannot be read, or it repeats an id.
    """
    given = Options(options, jobs.LINK_EDITIONS)
    settings, reading = given.settings(TextSettings), given.settings(ReadSettings)
    elements, intake, model = given["element"], Intake(), model_for(given, given["preset"])
    project = Project(Path(given["project"])) if "project" in given.values else None
    if project and "element" not in given.values:
        elements = tuple(project.elements()) or elements
    if given.arguments.keys() & jobs.READ.keys():
        a, b = (list(side) if isinstance(side, Iterator) else side for side in (a, b))
        given.refuse_unused_reading(Documents(a, "A", reading), Documents(b, "B", reading))
    first, second = read_editions(a, b, elements, reading, intake)
    if first.markup is not None and second.markup is not None:
        given.refuse(
            ["metadata"], "does not apply to XML editions, whose headers give their titles"
        )
    linker = partial(find_links, rules=WordRules(settings), workers=given.workers())
    if project:
        project.match_units(first, second, linker)
    links = linker(first, second, model=model)
    collation = Collation(first, second, {(link.a, link.b): link for link in links}, Log())
    collation = project.store(collation, settings, elements) if project else collation
    return EditionLinks(collation, settings, intake=intake, views=VIEWS)


class EditionProject:
    """Review the saved links between two editions: confirm, reject, annotate and export them.

    `link_editions(..., project=path)` creates a project. There is nothing to close: a decision is
    on disk when its call returns. Threads, processes and the review app may share a project.

    Args:
        path: The project's folder.
        who: The name that decisions are recorded under. Default: the login name.

    Raises:
        RetoldError: There is no project, or it is damaged or too new.
    """

    def __init__(self, path: str | os.PathLike[str], *, who: str | None = None) -> None:
        self._project, self._who = Project(Path(path)), who or login_name()
        self._project.current()

    @property
    def path(self) -> Path:
        return self._project.folder

    def links(self) -> EditionLinks:
        """Return the current links, with those that reviewers added and without those rejected."""
        collation = self._project.current()
        changes = source_changes(*collation.editions)
        return EditionLinks(collation, self._project.settings, remarks=changes, views=VIEWS)

    def proposals(self, *, a: str | None = None, b: str | None = None) -> Listing[Proposal]:
        """Suggest the best few units that one unit could be linked to, and is not.

        Give the unit's id as `a` or as `b`. The first call takes longer than later ones.
        """
        if (a is None) == (b is None):
            raise SettingsError("Name one unit: a= or b=.")
        links, collation = self._project.proposals(int(a is None), a or b or "")
        rows = [(*collation.ids_of(link), link.similarity) for link in links]
        return Listing(Proposal, rows, "proposal", views=PLAIN)

    def confirm(self, a: str, b: str) -> None:
        """Confirm the link between the units with these ids, or add it if there is none."""
        self._project.decide(Subject(a, b, "verdict"), CONFIRMED, self._who)

    def reject(self, a: str, b: str) -> None:
        """Delete the link between two units. Linking the editions again will not bring it back."""
        self._project.decide(Subject(a, b, "verdict"), REJECTED, self._who)

    def note(self, text: str, *, a: str | None = None, b: str | None = None) -> None:
        """Set the note on a unit or, given both ids, on their link. An empty text removes it."""
        self._project.decide(Subject(a or "", b or "", "note"), text.strip(), self._who)

    def undo(self) -> Decision:
        """Undo this reviewer's last decision that is still in force, and return it."""
        return _decision(self._project.undo(self._who), stands=False)

    def history(self) -> Listing[Decision]:
        """List every decision, the oldest first."""
        log = self._project.current().log
        rows = [astuple(_decision(entry, log.stands(entry))) for entry in log.entries]
        return Listing(Decision, rows, "decision", views=PLAIN)

    @takes(jobs.EXPORT)
    def export(
        self, *paths: str | os.PathLike[str], **options: Unpack[typed.Export]
    ) -> EditionLinks:
        """Write the links to each path, and return them.

        The extension picks the format: .xml for TEI stand-off markup, .html for the report, or any
        table format. With `copies`, the TEI points to those copies of the editions.
        """
        copies = Options(options, jobs.EXPORT)["copies"]
        result = self.links()
        copied = {} if copies is None else copies_of(self._project, result.collation, Path(copies))
        result = replace(result, copies={side: c.path.resolve() for side, c in copied.items()})
        result.write_outputs([*(output_of(result, Path(path)) for path in paths), *copied.values()])
        return result

    def __repr__(self) -> str:
        return f"EditionProject({str(self.path)!r})"


def _decision(entry: Entry, stands: bool) -> Decision:
    note = entry.value if entry.action == "noted" else None
    ids = entry.a or None, entry.b or None
    return Decision(entry.number, entry.action, *ids, note, entry.who, entry.when, stands)
