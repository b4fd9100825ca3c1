"""`retold compare`."""

import sys
from typing import Any

import click

from retold.cli.flags import GENERAL, READING, TEXT, Flag, Panel, command

NOT_CONTAINED = 3

_COMPARISON = Panel(
    "Comparison",
    {
        "method": Flag(str, "NAME", "passages (the default), shingles, tiles or regions."),
        "text": Flag(bool, "", "A and B are the texts themselves, not files."),
        "min_containment": Flag(
            float, "X", f"Exit with status {NOT_CONTAINED} if less than this share of A is in B."
        ),
        "preset": Flag(str, "NAME", "For passages: default, paraphrase, ocr or pair."),
        "min_words": Flag(int, "N", "For passages: the shortest. Default: 7."),
        "ignore": Flag(str, "PATH", "For passages: template text to leave out.", repeatable=True),
        "min_ones": Flag(int, "N", "For shingles: the fewest in a match. Default: 3."),
        "max_zeros": Flag(int, "N", "For shingles: the most missing in a row. Default: 1."),
        "min_tile": Flag(int, "N", "For tiles: the shortest. Default: 3."),
        "num_mismatches": Flag(int, "N", "For regions: the most misses in a row. Default: 3."),
        "continuous_pairs": Flag(int, "N", "For regions: how stable they must be. Default: 2."),
    },
)


@command(_COMPARISON, GENERAL, TEXT, READING)
@click.argument("a")
@click.argument("b")
def compare(a: str, b: str, **flags: Any) -> None:
    """Show what two texts share, and how much of each that is.

    Example: retold compare essay.txt source.txt --method tiles -o pair.html
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import compare as job
        from retold.cli.invocation import Invocation
        from retold.model.errors import SettingsError

        call = Invocation(flags, {*job.OPTION_NAMES, "text", "min_containment"})
        least = call.options.pop("min_containment", 0)
        if not isinstance(least, int | float) or not 0 <= least <= 1:
            raise SettingsError(
                f"Cannot use min_containment = {least!r}. Give a share from 0 to 1."
            )
        as_texts = call.options.pop("text", False)
        sides = [side if as_texts else call.files([side], read_once=True) for side in (a, b)]
        call.find_other_inputs(read_once=True)
        with progress_bar():
            run = job.compare(sides[0], sides[1], **call.options)._run
            call.write_files(run)
        contained = run.containments[0] >= least
        try:
            call.write_standard_output(run, run.show)
        except BrokenPipeError:
            if contained:  # otherwise the answer "no" must outlive a reader that left early
                raise
        verdict = "" if contained else f"That is under --min-containment {least:g}. "
        ending = f"{verdict}{call.written()} {'' if len(run) else run.advice()}"
        summarise(run.notes(), run.headline(), ending)
        sys.exit(0 if contained else NOT_CONTAINED)
