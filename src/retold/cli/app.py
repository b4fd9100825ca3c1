"""The entry point, which lists the commands."""

import gc
import sys
from typing import Annotated

import typer

from retold.cli.align import align
from retold.cli.dedup import dedup
from retold.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (align, dedup):
    app.command(no_args_is_help=True)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"retold {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find reused text: which passages were copied, quoted or reworded from where."""


def main() -> None:
    # Jobs make few reference cycles, and searching Numba's many objects for them slows the start.
    gc.set_threshold(200_000)
    # After each kernel a worker waits this long for the reading thread to yield the GIL.
    sys.setswitchinterval(0.0005)
    try:
        app(prog_name="retold")
    finally:
        gc.freeze()
