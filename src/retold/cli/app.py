"""The entry point of the `retold` command: lists the subcommands, and sets up the process."""

import gc
import os
import sys
from contextlib import suppress

import click

from retold.cli.classic import gst, shinglecloud
from retold.cli.commands import (
    align,
    check,
    compare,
    decontaminate,
    dedup,
    images,
    read,
    serve,
    trace,
    trim,
)
from retold.cli.editions import editions
from retold.cli.flags import Commands
from retold.cli.index import index
from retold.cli.mail import mail
from retold.runtime.exiting import exit_at_once
from retold.version import __version__


@click.group(
    cls=Commands,
    commands=[
        align,
        check,
        trace,
        dedup,
        trim,
        decontaminate,
        images,
        compare,
        index,
        serve,
        editions,
        mail,
        read,
        shinglecloud,
        gst,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="retold %(version)s")
def app() -> None:
    """Find reused text: copied, quoted or reworded passages, and near-duplicate documents."""


def _stand_in_for_closed_streams() -> None:
    """Open the null device in place of any standard stream that is closed.

    Otherwise the next file to be opened would take the stream's descriptor, and get its output.
    """
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        if getattr(sys, name) is None:
            # Opened the wrong way round, so that reading texts or writing results is an error.
            access = os.O_RDONLY if name == "stdout" else os.O_WRONLY
            os.dup2(os.open(os.devnull, access), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", encoding="utf-8"))


def main() -> None:
    # Jobs make few reference cycles, and searching Numba's many objects for them slows the start.
    gc.set_threshold(200_000)
    # After each kernel, a worker waits this long for the reading thread to yield the GIL.
    sys.setswitchinterval(0.0001)
    # retold does no linear algebra, and NumPy would start a thread for each core to do it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Dask logs tracebacks for a lost connection, which then reaches us as an error.
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
    _stand_in_for_closed_streams()
    try:
        app(prog_name="retold")
    except SystemExit as ending:
        # Skip Python's shutdown: unloading Numba's modules would add a tenth to a short job.
        with suppress(OSError):
            sys.stdout.flush()
        exit_at_once(ending.code if isinstance(ending.code, int) else 1)
