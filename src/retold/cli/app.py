"""The entry point, which lists the commands."""

from typing import Annotated

import typer

import retold
from retold.cli.align import align

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(no_args_is_help=True)(align)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"retold {retold.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find reused text: which passages were copied, quoted or reworded from where."""


def main() -> None:
    app(prog_name="retold")
