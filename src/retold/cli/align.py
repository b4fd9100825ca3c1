"""`retold align`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from retold.cli.flags import (
    AGAINST_FIELD,
    GENERAL,
    READING,
    SCALE,
    TEXT,
    Flag,
    Panel,
    command,
    paths_argument,
)

PASSAGES = Panel(
    "Passages",
    {
        "against": Flag(str, "PATH", "Compare with this reference set only.", repeatable=True),
        "against_field": AGAINST_FIELD,
        "only_pairs": Flag(Path, "FILE", "Compare only these: two ids or file names a line."),
        "preset": Flag(str, "NAME", "default (quotation, light editing), paraphrase, ocr or pair."),
        "min_words": Flag(int, "N", "The shortest passage. Default: 7, or 25 for paraphrase."),
        "context": Flag(int, "N", "Add this many characters before and after each side."),
        "ignore": Flag(str, "PATH", "Template text that never counts.", repeatable=True),
        "series": Flag(str, "FIELD", "Skip pairs with the same value in this field."),
        "within": Flag(bool, "", "Also find repeats inside one document."),
        "max_copies": Flag(
            int, "N", "Link all copies up to this many, and beyond it each to a few. Default: 30."
        ),
        "duplicates": Flag(Path, "FILE", "Write the pairs that PAIR's overmatch test flags."),
    },
)


@command(PASSAGES, GENERAL, TEXT, READING, SCALE)
@paths_argument
def align(paths: Sequence[str], **flags: Any) -> None:
    """Find the passages that documents share.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold align books -o report.html -o passages.jsonl
    """
    # Imported late, so that --help and usage errors do not wait for Numba.
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import align as job
        from retold.cli.invocation import Invocation, last_use_of

        call = Invocation(flags, job.OPTION_NAMES, tables=["duplicates"])
        inputs = call.inputs(paths, read_once=True)
        with progress_bar():
            run = job.align(inputs, **call.options)._run
        with last_use_of(run.job):
            with progress_bar("Writing"):
                call.write_files(run, call.outputs_of(duplicates=run.flagged))
            call.write_standard_output(run, run.show)
            notes, headline = run.notes(), run.headline()
        summarise(notes, headline, call.written() if len(run) else run.advice())
