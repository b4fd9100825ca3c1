"""`retold dedup`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.flags import command, paths_argument
from retold.model.problems import Message
from retold.writers.extensions import REPORT_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("DEDUP", writes=REPORT_FORMATS)
@paths_argument
def dedup(call: Invocation, paths: Sequence[str]) -> None:
    """Find near-duplicate documents, by their shingles of five words.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold dedup pages.jsonl --keep clean.jsonl -o report.html
    """
    from retold.api import dedup as job
    from retold.cli.invocation import last_use_of
    from retold.results.wording import counted
    from retold.writers.outputs import output_of

    pairs, keep = call.tables.get("pairs"), call.tables.get("keep")
    inputs = call.inputs(paths, read_once=not (keep or call.shows_texts))
    with call.progress():
        result = job.dedup(inputs, **call.options)
    with last_use_of(result.job):
        with call.progress("Writing"):
            further = [output_of(result.pairs, pairs)] if pairs else []
            call.write_files(result, [*further, *([result.kept_output(keep)] if keep else [])])
        call.write_standard_output(result, "duplicates.terminal:show_duplicates")
    notes = result.notes
    if keep and result.intake.skipped:
        skipped = counted(len(result.intake.skipped), "skipped record")
        notes.append(f"{keep} also holds the {skipped}, not compared.")
    call.summarise(
        notes,
        result.headline(),
        Message(call.written(), " ", "" if len(result) else result.advice()),
    )
