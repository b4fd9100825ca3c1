"""`retold images`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from retold.cli.flags import command, paths_argument
from retold.writers.extensions import REPORT_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("IMAGES", writes=REPORT_FORMATS)
@paths_argument
def images(call: Invocation, paths: Sequence[str]) -> None:
    """Find copies of pictures, also cropped, framed, mirrored or rotated. No file is changed.

    Example: retold images photos -o gallery.html
    """
    from retold.api import images as job
    from retold.writers.outputs import output_of

    inputs = call.inputs(paths, read_once=False)
    with call.progress():
        result = job.dedup_images(inputs, **call.options)
        call.write_files(result, [output_of(result.pairs, path) for path in call.tables.values()])
    shown = ("group", "id", "similarity", "differences", "width", "height")
    call.write_standard_output(result, "terminal:show_table", only=shown)
    call.summarise(result.notes, result.headline(), call.written())
