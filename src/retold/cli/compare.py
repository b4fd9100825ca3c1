"""`retold compare`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from retold.cli.flags import command
from retold.model.errors import SettingsError
from retold.model.problems import Message
from retold.writers.extensions import REPORT_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("COMPARE", writes=REPORT_FORMATS)
@click.argument("a")
@click.argument("b")
def compare(call: Invocation, a: str, b: str) -> None:
    """Show what two texts share, and how much of each that is.

    Example: retold compare essay.txt source.txt --method tiles -o pair.html
    """
    from retold.api import compare as job
    from retold.api.jobs import NOT_CONTAINED

    least, as_texts = call.given["min_containment"] or 0, call.given["text"]
    if not 0 <= least <= 1:
        raise SettingsError(f"Cannot use min_containment = {least!r}. Give a share from 0 to 1.")
    sides = [side if as_texts else call.files([side], read_once=True) for side in (a, b)]
    call.find_other_inputs(read_once=True)
    with call.progress():
        result = job.compare(sides[0], sides[1], **call.options)
        call.write_files(result)
    contained = result.containments[0] >= least
    try:
        call.write_standard_output(result, "passages.terminal:show_comparison")
    except BrokenPipeError:
        if contained:  # otherwise the answer "no" must outlive a reader that left early
            raise
    verdict = "" if contained else f"That is under --min-containment {least:g}. "
    ending = Message(verdict, call.written(), " ", "" if len(result) else result.advice())
    call.summarise(result.notes, result.headline(), ending)
    sys.exit(0 if contained else NOT_CONTAINED)
