"""`retold align`."""

from pathlib import Path
from typing import Any

from retold.cli.flags import GENERAL, READING, TEXT, Flag, Panel, Paths, taking

_PASSAGES = Panel(
    "Passages",
    {
        "against": Flag(list[str], "PATH", "Compare with this reference set only; repeatable."),
        "only_pairs": Flag(Path, "FILE", "Compare only these: two ids or file names a line."),
        "preset": Flag(str, "NAME", "default (quotation, light editing), paraphrase or ocr."),
        "min_words": Flag(int, "N", "The shortest passage. Default: 7, or 25 for paraphrase."),
        "context": Flag(int, "N", "Add this many characters before and after each side."),
        "ignore": Flag(list[str], "PATH", "Template text that never counts; repeatable."),
        "series": Flag(str, "FIELD", "Skip pairs with the same value in this field."),
        "within": Flag(bool, "", "Also find repeats inside one document."),
        "max_copies": Flag(
            int, "N", "Link all copies up to this many, and beyond it each to a few. Default: 30."
        ),
    },
)


@taking(GENERAL, _PASSAGES, TEXT, READING)
def align(paths: Paths, **flags: Any) -> None:
    """Find the passages that documents share.

    Example: retold align books -o report.html -o passages.jsonl
    """
    # Imported late, so that --help and usage errors do not wait for Numba.
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import align as job
        from retold.cli.invocation import Invocation
        from retold.reports.passages.terminal import show_alignment

        call = Invocation(flags, job.OPTION_NAMES)
        inputs = call.inputs(paths, read_once=True)
        with progress_bar():
            run = job.align(inputs, **call.options)._run
            call.write_files(run)
        call.write_standard_output(run, lambda console: show_alignment(run, console))
        summarise(run.notes(), run.headline(), call.written() if len(run) else run.advice())
