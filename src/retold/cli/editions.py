"""The commands under `retold editions`. Their docstrings are their `--help`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import retold
from retold.cli.flags import Commands, command
from retold.writers.extensions import EDITION_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation

_VIEW = "editions.terminal:show_editions"


@command("LINK_EDITIONS", writes=EDITION_FORMATS)
@click.argument("a")
@click.argument("b")
def link(call: Invocation, a: str, b: str) -> None:
    """Link the matching paragraphs of two editions, A and B.

    What is linked is called a unit: a paragraph of a text, a row of a table, or an XML element
    named by --element.

    Example: retold editions link 1577.xml 1587.xml --project holinshed -o report.html
    """
    sides = [call.inputs([name], read_once=True) for name in (a, b)]
    with call.progress():
        result = retold.link_editions(*sides, **call.options)
    project = call.given["project"]
    ending = f"{call.written()} Next: retold editions review {project}".strip()
    call.report(result, _VIEW, _missing_id_notes(result, call), [ending] if project else [])


@command("REVIEW")
@click.argument("folder", metavar="DIR")
def review(call: Invocation, folder: str) -> None:
    """Confirm, reject and annotate a project's links in a browser.

    DIR is the folder given to retold editions link --project. The server runs until Ctrl-C.
    """
    retold.review_editions(folder, **call.options)


@command("EXPORT", writes=EDITION_FORMATS)
@click.argument("folder", metavar="DIR")
def export(call: Invocation, folder: str) -> None:
    """Write a project's links and notes as TEI, a report or a table.

    DIR is the folder given to retold editions link --project. The editions' files are never
    changed.

    Example: retold editions export holinshed -o links.xml --copies with-ids
    """
    result = retold.EditionProject(folder).export(*call.reports, **call.options)
    call.write_standard_output(result, _VIEW)
    notes = result.notes + _missing_id_notes(result, call)
    notes += [f"Copied with its ids: {path}" for path in result.copies.values()]
    if call.given["copies"] and not result.copies:
        notes.append("No id was generated, so no copy is needed.")
    call.summarise(notes, result.headline(), call.written())


@click.group(cls=Commands, commands=[link, review, export])
def editions() -> None:
    """Link two editions paragraph by paragraph, review the links, and export them."""


def _missing_id_notes(result: retold.EditionLinks, call: Invocation) -> list[str]:
    """Warn of each edition whose file lacks the ids that a TEI output points to."""
    is_tei = any(".xml" in map(str.lower, path.suffixes) for path in call.reports)
    return [
        f"The TEI points to ids that were generated, and {edition.name} lacks them. "
        "`retold editions export --copies DIR` writes a copy that has them."
        for side, edition in enumerate(result.collation.editions)
        if is_tei and edition.has_generated_ids and side not in result.copies
    ]
