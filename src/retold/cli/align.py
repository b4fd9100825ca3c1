"""`retold align`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.flags import command, paths_argument
from retold.writers.extensions import REPORT_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("ALIGN", writes=REPORT_FORMATS)
@paths_argument
def align(call: Invocation, paths: Sequence[str]) -> None:
    """Find the passages that documents share.

    PATH is a file, folder, glob or URL, or - for standard input.

    Example: retold align books -o report.html -o passages.jsonl
    """
    from retold.api import align as job
    from retold.cli.invocation import last_use_of

    inputs = call.inputs(paths, read_once=True)
    with call.progress():
        result = job.align(inputs, **call.options)
    with last_use_of(result.passages.job):
        with call.progress("Writing"):
            call.write_files(result, call.outputs_of(duplicates=result.duplicates))
        call.write_standard_output(result, "passages.terminal:show_alignment")
        notes, headline = result.notes, result.headline()
    call.summarise(notes, headline, call.written() if len(result) else result.advice())
