"""`retold images`."""

from collections.abc import Sequence
from typing import Any

from retold.cli.dedup import DUPLICATES
from retold.cli.flags import GENERAL, READING, Flag, Panel, command, paths_argument

_PICTURES = Panel(
    "Pictures",
    {
        "against": DUPLICATES.flags["against"]._replace(
            help="Compare with this reference set only."
        ),
        "pairs": DUPLICATES.flags["pairs"],
        "max_pairs": Flag(int, "N", "Refuse to write more pairs. Default: a million."),
        "threshold": Flag(float, "X", "The least share in which two copies agree. Default: 0.7."),
        "max_megapixels": Flag(int, "N", "The largest picture to decode. Default: 100."),
        "strict": READING.flags["strict"],
    },
)


@command(_PICTURES, GENERAL)
@paths_argument
def images(paths: Sequence[str], **flags: Any) -> None:
    """Find copies of pictures, also cropped, framed, mirrored or rotated. No file is changed.

    Example: retold images photos -o gallery.html
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import images as job
        from retold.cli.invocation import Invocation
        from retold.render.outputs import output_of

        call = Invocation(flags, job.OPTION_NAMES, tables=["pairs"])
        inputs = call.inputs(paths, read_once=False)
        with progress_bar():
            run = job.dedup_images(inputs, **call.options)._run
            further = [output_of(run.pair_table, path) for path in call.tables.values()]
        call.write_table(
            run, ("group", "id", "similarity", "differences", "width", "height"), further
        )
        summarise(run.notes(), run.headline(), call.written())
