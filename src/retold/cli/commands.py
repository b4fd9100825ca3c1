"""The top-level commands. Their docstrings are their `--help`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import retold
from retold.cli.flags import command, paths_argument
from retold.results.wording import counted
from retold.writers.extensions import REPORT_FORMATS, TABLE_FORMATS, TRACE_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("ALIGN", writes=REPORT_FORMATS)
@paths_argument
def align(call: Invocation, paths: Sequence[str]) -> None:
    """Find the passages that documents share: copied, quoted or reworded.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold align books -o report.html -o passages.jsonl
    """
    inputs = call.inputs(paths, read_once=True)
    with call.progress():
        result = retold.align(inputs, **call.options)
    ending = [] if len(result) else [result.advice()]
    call.report(result, "passages.terminal:show_alignment", ending=ending, job=result.passages.job)


@command("TRACE", writes=TRACE_FORMATS)
@paths_argument
def trace(call: Invocation, paths: Sequence[str]) -> None:
    """Find the reprints of each text, and work out which was copied from which.

    Each printing is linked to its nearest surviving source, by its date and its wording.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold trace pages.jsonl --series paper -o report.html -o trees.gexf
    """
    from retold.model.problems import Option

    if "copying" in call.tables and not call.given["series"]:
        raise retold.SettingsError(Option("copying"), " needs ", Option("series"), ".")
    inputs = call.inputs(paths, read_once=True)
    with call.progress():
        result = retold.trace(inputs, **call.options)
    ending = call.written(), " ", result.hint()
    call.report(result, "reprints.terminal:show_reprints", ending=ending, job=result.printings.job)


@command("CHECK", writes=REPORT_FORMATS)
@paths_argument
def check(call: Invocation, paths: Sequence[str]) -> None:
    """Check students' work for text from the sources or from classmates.

    PATH is a file, a folder, or a download from Moodle or Canvas.

    Example: retold check class.zip --against reading --ignore task.docx -o class.html
    """
    from retold.readers.remote import local_only

    named = call.given.values.get("reports")
    folder = None if named is None else local_only(Path(str(named)))
    inputs = call.inputs(paths, read_once=False)
    with call.progress():
        result = retold.check(inputs.pinned(outside=folder), **call.options)
        if folder:
            result.write_reports(folder)
    written = f" Wrote {counted(len(result), 'report')} into {folder}." if folder else ""
    notes = [] if call.on_terminal else result.problem_notes()
    call.report(result, "submissions.terminal:show_class", notes, [call.written(), written])


@command("DEDUP", writes=REPORT_FORMATS)
@paths_argument
def dedup(call: Invocation, paths: Sequence[str]) -> None:
    """Find near-duplicate documents, and choose one of each group to keep.

    Documents are compared by their shingles, which by default are all runs of five words.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold dedup pages.jsonl --keep clean.jsonl -o report.html
    """
    _run_cleaning_job(call, paths, retold.dedup, "duplicates.terminal:show_duplicates")


@command("TRIM", writes=REPORT_FORMATS)
@paths_argument
def trim(call: Invocation, paths: Sequence[str]) -> None:
    """Cut repeated text from a corpus, keeping the first copy of each long run of words.

    The inputs are not changed: --keep writes the trimmed records.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold trim pages.jsonl --keep trimmed.jsonl -o report.html
    """
    _run_cleaning_job(call, paths, retold.trim, "training.terminal:show_trimming")


@command("DECONTAMINATE", writes=REPORT_FORMATS)
@paths_argument
def decontaminate(call: Invocation, paths: Sequence[str]) -> None:
    """Find the training records that contain an item of a benchmark.

    The inputs are not changed: --keep writes the clean records.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold decontaminate raw --against test.jsonl --against-field question --keep clean/
    """
    _run_cleaning_job(call, paths, retold.decontaminate, "training.terminal:show_leaks")


def _run_cleaning_job(
    call: Invocation, paths: Sequence[str], job: Callable[..., Any], view: str
) -> None:
    """Run `dedup`, `trim` or `decontaminate`, which can write the records that they keep."""
    keep = call.tables.get("keep")
    reads_again = keep or call.shows_texts or "after" in call.given.values
    inputs = call.inputs(paths, read_once=not reads_again)
    with call.progress():
        result = job(inputs, **call.options)
    notes = []
    if keep and result.intake.skipped:
        skipped = counted(len(result.intake.skipped), "skipped record")
        notes.append(f"{keep} also holds the {skipped}, not compared.")
    ending = call.written(), " ", "" if len(result) else result.advice()
    call.report(result, view, notes, ending, result.job)


@command("IMAGES", writes=REPORT_FORMATS)
@paths_argument
def images(call: Invocation, paths: Sequence[str]) -> None:
    """Find copies of pictures, even if cropped, framed, mirrored or rotated.

    PATH is a picture, a folder or a glob. No file is changed.

    Example: retold images photos -o gallery.html
    """
    inputs = call.inputs(paths, read_once=False)
    with call.progress():
        result = retold.dedup_images(inputs, **call.options)
    call.report(result, only=("group", "id", "similarity", "differences", "width", "height"))


@command("COMPARE", writes=REPORT_FORMATS)
@click.argument("a")
@click.argument("b")
def compare(call: Invocation, a: str, b: str) -> None:
    """Show what two texts share, and how much of each text that covers.

    A and B are files, unless --text is given.

    Example: retold compare essay.txt source.txt --method tiles -o pair.html
    """
    from retold.api.jobs import NOT_CONTAINED

    least, as_texts = call.given["min_containment"] or 0, call.given["text"]
    if not 0 <= least <= 1:
        raise retold.SettingsError(
            f"Cannot use min_containment = {least!r}. Give a share from 0 to 1."
        )
    sides = [side if as_texts else call.files([side], read_once=True) for side in (a, b)]
    call.find_other_inputs(read_once=True)
    with call.progress():
        result = retold.compare(sides[0], sides[1], **call.options)
        call.write_files(result)
    contained = result.containments[0] >= least
    try:
        call.write_standard_output(result, "passages.terminal:show_comparison")
    except BrokenPipeError:
        if contained:  # otherwise the exit status must report the failure, pipe or not
            raise
    verdict = "" if contained else f"That is under --min-containment {least:g}. "
    ending = verdict, call.written(), " ", "" if len(result) else result.advice()
    call.summarise(result.notes, result.headline(), *ending)
    sys.exit(0 if contained else NOT_CONTAINED)


@command("CONFIG", "READ", writes=TABLE_FORMATS, file="READ_FILE")
@paths_argument
def read(call: Invocation, paths: Sequence[str]) -> None:
    """Show the text that retold extracts from documents.

    The offsets in all results refer to this text.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold read edition.xml essay.pdf -o texts.jsonl
    """
    from retold.readers.intake import Intake
    from retold.results.documents import DocumentTable
    from retold.results.notes import reading_notes

    inputs = call.inputs(paths, read_once="output" not in call.given.values)
    intake, lengths = Intake(), list[int]()

    def documents() -> Iterator[retold.Document]:
        """Read the inputs. Each output reads them again, but only the first counts and warns."""
        first = not lengths
        for document in inputs.documents(intake if first else None):
            lengths.extend([len(document.text)] * first)
            yield document

    table = DocumentTable(documents)
    call.write_files(table)
    call.write_standard_output(table, "terminal:show_documents")
    headline = f"{counted(len(lengths), 'document')}, {counted(sum(lengths), 'character')}"
    call.summarise(reading_notes(intake), headline, call.written())


@command("SERVE", file="INDEX")
@click.argument("folder", metavar="DIR", required=False)
def serve(call: Invocation, folder: str | None) -> None:
    """Search an index from a browser or over HTTP.

    DIR is the folder of an index, as made by retold index add. The server runs until Ctrl-C.

    Example: retold serve library.retold
    """
    retold.serve(folder, **call.options)
