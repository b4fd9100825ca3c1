"""`retold dedup`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.flags import command, paths_argument
from retold.render.extensions import REPORT_FORMATS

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
    from retold.cli.console import progress_bar
    from retold.cli.invocation import last_use_of
    from retold.render.outputs import output_of
    from retold.render.wording import counted

    pairs, keep = call.tables.get("pairs"), call.tables.get("keep")
    inputs = call.inputs(paths, read_once=not (keep or call.shows_texts))
    with progress_bar():
        run = job.dedup(inputs, **call.options)._run
    with last_use_of(run.job):
        with progress_bar("Writing"):
            further = [output_of(run.pair_table, pairs)] if pairs else []
            call.write_files(run, [*further, *([run.kept_output(keep)] if keep else [])])
        call.write_standard_output(run, run.show)
    notes = run.notes()
    if keep and run.intake.skipped:
        skipped = counted(len(run.intake.skipped), "skipped record")
        notes.append(f"{keep} also holds the {skipped}, not compared.")
    call.summarise(notes, run.headline(), f"{call.written()} {'' if len(run) else run.advice()}")
