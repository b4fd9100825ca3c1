"""`retold editions` and its commands."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from retold.cli.flags import Commands, command
from retold.writers.extensions import EDITION_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation
    from retold.results.editions import EditionLinks


@command("LINK_EDITIONS", writes=EDITION_FORMATS)
@click.argument("a")
@click.argument("b")
def link(call: Invocation, a: str, b: str) -> None:
    """Link the units of edition A with those of edition B.

    The units are an XML file's chosen elements, a text's paragraphs, or a table's rows.

    Example: retold editions link 1577.xml 1587.xml --project holinshed -o report.html
    """
    from retold.api import editions as job

    sides = [call.inputs([name], read_once=True) for name in (a, b)]
    with call.progress():
        result = job.link_editions(*sides, **call.options)
        call.write_files(result)
    call.write_standard_output(result, "editions.terminal:show_editions")
    project = call.given["project"]
    ending = f"{call.written()} Next: retold editions review {project}".strip()
    notes = result.notes + _unresolved(result) * _is_tei(call.reports)
    call.summarise(notes, result.headline(), ending if project else call.written())


@command("REVIEW")
@click.argument("folder", metavar="DIR")
def review(call: Invocation, folder: str) -> None:
    """Review a project's links in a browser, until Ctrl-C."""
    from retold.web.review import review_editions

    review_editions(folder, **call.options)


@command("EXPORT", writes=EDITION_FORMATS)
@click.argument("folder", metavar="DIR")
def export(call: Invocation, folder: str) -> None:
    """Write a project's links and notes. The editions' own files are never changed.

    Example: retold editions export holinshed -o links.xml --copies with-ids
    """
    from retold.api.editions import EditionProject

    result = EditionProject(folder).export(*call.reports, **call.options)
    call.write_standard_output(result, "editions.terminal:show_editions")
    notes = result.notes + _unresolved(result) * _is_tei(call.reports)
    notes += [f"Copied with its ids: {path}" for path in result.copies.values()]
    if call.given["copies"] and not result.copies:
        notes.append("No id was generated, so no copy is needed.")
    call.summarise(notes, result.headline(), call.written())


@click.group(cls=Commands, commands=[link, review, export])
def editions() -> None:
    """Link two editions paragraph by paragraph, review the links, and export them."""


def _is_tei(paths: list[Path]) -> bool:
    return any(".xml" in map(str.lower, path.suffixes) for path in paths)


def _unresolved(result: EditionLinks) -> list[str]:
    return [
        f"The TEI points to ids that were generated, and {edition.name} lacks them. "
        "`retold editions export --copies DIR` writes a copy that has them."
        for side, edition in enumerate(result.collation.editions)
        if edition.has_generated_ids and side not in result.copies
    ]
