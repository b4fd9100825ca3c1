"""`retold dedup`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from retold.cli.flags import (
    AGAINST_FIELD,
    GENERAL,
    NO_SYMBOLS,
    READING,
    SCALE,
    TEXT,
    Flag,
    Panel,
    command,
    paths_argument,
)

DUPLICATES = Panel(
    "Near-duplicates",
    {
        "threshold": Flag(float, "X", "The least similarity, above 0 and up to 1. Default: 0.8."),
        "measure": Flag(str, "NAME", "jaccard (the default), dice or containment."),
        "against": Flag(str, "PATH", "Drop only what matches this reference set.", repeatable=True),
        "against_field": AGAINST_FIELD,
        "keep": Flag(Path, "FILE", "Write the surviving records, with all their columns."),
        "prefer": Flag(str, "first|longest", "Which document of a group to keep. Default: first."),
        "transitive": Flag(bool, "", "Let a chain of matches form one group."),
        "no_symbols": NO_SYMBOLS,
        "pairs": Flag(Path, "FILE", "Write every matching pair."),
        "max_pairs": Flag(int, "N", "Refuse to write more pairs. Default: 10 million."),
        "method": Flag(str, "exact|minhash", "Default: exact."),
    },
)


@command(DUPLICATES, GENERAL, TEXT, READING, SCALE)
@paths_argument
def dedup(paths: Sequence[str], **flags: Any) -> None:
    """Find near-duplicate documents, by their shingles of five words.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold dedup pages.jsonl --keep clean.jsonl -o report.html
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import dedup as job
        from retold.cli.invocation import Invocation, last_use_of
        from retold.render.outputs import output_of
        from retold.render.wording import counted

        call = Invocation(flags, job.OPTION_NAMES, tables=["pairs", "keep"])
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
        summarise(notes, run.headline(), f"{call.written()} {'' if len(run) else run.advice()}")
