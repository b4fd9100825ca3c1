"""`retold editions` and its commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from retold.cli.flags import GENERAL, READING, TEXT, Commands, Flag, Panel, command
from retold.cli.serve import LISTENING
from retold.render.extensions import EDITION_FORMATS

if TYPE_CHECKING:
    from retold.render.editions.run import EditionsRun

_OUTPUT = GENERAL.flags["output"]._replace(
    help=GENERAL.flags["output"].help.replace(".html,", ".html, .xml (TEI stand-off),")
)
_LINKING = Panel(
    "Editions",
    {
        "element": Flag(str, "NAME", "An XML element that is a unit. Default: p and ab.", True),
        "project": Flag(Path, "DIR", "Keep the links for review. Decisions made there are kept."),
    },
)
_EXPORTING = Panel(
    "Export",
    {
        "output": _OUTPUT,
        "copies": Flag(Path, "DIR", "Write copies of the editions that carry the generated ids."),
    },
)
_REVIEWING = Panel(
    "Review", {"who": Flag(str, "NAME", "The reviewer's name. Default: the login name.")}
)


@command(
    _LINKING,
    Panel(GENERAL.title, {**GENERAL.flags, "output": _OUTPUT}),
    TEXT.without("unit", "ngram"),
    READING.without("metadata"),
)
@click.argument("a")
@click.argument("b")
def link(a: str, b: str, **flags: Any) -> None:
    """Link the units of edition A with those of edition B.

    The units are an XML file's chosen elements, a text's paragraphs, or a table's rows.

    Example: retold editions link 1577.xml 1587.xml --project holinshed -o report.html
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import editions as job
        from retold.cli.invocation import Invocation

        wants_tei = _is_tei(flags["output"])
        call = Invocation(flags, job.OPTION_NAMES, formats=EDITION_FORMATS)
        sides = [call.inputs([name], read_once=True) for name in (a, b)]
        with progress_bar():
            run = job.link_editions(*sides, **call.options)._run
            call.write_files(run)
        call.write_standard_output(run, run.show)
        project = call.options.get("project")
        ending = f"{call.written()} Next: retold editions review {project}".strip()
        notes = run.notes() + _unresolved(run) * wants_tei
        summarise(notes, run.headline(), ending if project else call.written())


@command(_REVIEWING, LISTENING)
@click.argument("folder", metavar="DIR")
def review(folder: str, **flags: Any) -> None:
    """Review a project's links in a browser, until Ctrl-C."""
    from retold.cli.console import running

    with running():
        from retold.web.review import review_editions

        review_editions(folder, **flags)


@command(_EXPORTING)
@click.argument("folder", metavar="DIR")
def export(folder: str, copies: Path | None, output: list[Path] | None) -> None:
    """Write a project's links and notes. The editions' own files are never changed.

    Example: retold editions export holinshed -o links.xml --copies with-ids
    """
    from retold.cli.console import running

    with running() as summarise:
        from retold.api.editions import EditionProject
        from retold.cli.invocation import Invocation

        call = Invocation({"output": output, "config": None}, (), formats=EDITION_FORMATS)
        run = EditionProject(folder).export(*call.reports, copies=copies)._run
        call.write_standard_output(run, run.show)
        notes = run.notes() + _unresolved(run) * _is_tei(output)
        notes += [f"Copied with its ids: {path}" for path in run.copies.values()]
        if copies and not run.copies:
            notes.append("No id was generated, so no copy is needed.")
        summarise(notes, run.headline(), call.written())


@click.group(cls=Commands, commands=[link, review, export])
def editions() -> None:
    """Link two editions paragraph by paragraph, review the links, and export them."""


def _is_tei(paths: list[Path] | None) -> bool:
    return any(".xml" in map(str.lower, path.suffixes) for path in paths or ())


def _unresolved(run: "EditionsRun") -> list[str]:
    return [
        f"The TEI points to ids that were generated, and {edition.name} lacks them. "
        "`retold editions export --copies DIR` writes a copy that has them."
        for side, edition in enumerate(run.collation.editions)
        if edition.has_generated_ids and side not in run.copies
    ]
