"""Builds Click commands, with a flag for each declared option of their job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from retold.model.option import OptionSpec, Table, output_path
from retold.model.urls import redacted

SHARED_PANELS = ("General", "Text", "Reading", "Large jobs")
"""The headings of options that many commands share. They come last in a command's help."""
_WITHOUT_OUTPUT = "Without this flag, a terminal gets a readable view and a pipe gets JSON Lines."

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


class Command(click.Command):
    """A command that builds its flags on first use, so that `retold --help` imports no settings."""

    load_options: Callable[[], Table]

    @cached_property
    def options(self) -> Table:
        return self.load_options()

    @cached_property
    def flags(self) -> dict[str, click.Option]:
        return {name: _flag(name, option) for name, option in self.options.items() if option.flag}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.flags.values(), *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        panels: dict[str, list[Any]] = {}
        for name, flag in self.flags.items():
            panels.setdefault(self.options[name].panel, []).append(flag.get_help_record(ctx))
        specific = [title for title in panels if title not in SHARED_PANELS]
        for title in [*specific, *filter(panels.get, SHARED_PANELS)]:
            with formatter.section(title):
                formatter.write_dl(panels[title])


class Commands(click.Group):
    """A group that lists its commands in the order given, and with their whole summaries."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:  # it may quote a misplaced argument
            error.message = redacted(error.message)  # type: ignore[misc]
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [
            (name, subcommand.get_short_help_str(200)) for name, subcommand in self.commands.items()
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def command(
    *tables: str,
    writes: Sequence[str] = (),
    otherwise: str = _WITHOUT_OUTPUT,
    file: str = "",
    module: str = "retold.api.jobs",
    name: str | None = None,
) -> Callable[[Callable[..., None]], Command]:
    """Make a command from a function that receives an `Invocation`, and then its arguments.

    Args:
        tables: The names, in `module`, of the tables of its options.
        writes: The extensions that -o takes. Without any, the command has no -o.
        otherwise: The last sentence of the help for -o, which says how to get standard output.
        file: The name of a table of further options that its settings file may hold.
    """

    def load(names: Sequence[str]) -> Table:
        found = (getattr(import_module(module), name) for name in names if name)
        return {name: option for table in found for name, option in table.items()}

    def load_options() -> Table:
        help = f"Write the result to this file. Its extension sets the format: {', '.join(writes)}."
        output = {
            "output": OptionSpec(
                f"{help} {otherwise}", form="paths", keyword=False, panel="General"
            )
        }
        return (output if writes else {}) | load(tables)

    def declare(function: Callable[..., None]) -> Command:
        @wraps(function)
        def run(**values: Any) -> None:
            # Imported late, so that --help and usage errors do not wait for the readers.
            from retold.cli.console import running

            with running() as summarise:
                from retold.cli.invocation import Invocation

                flags = {name: values.pop(name) for name in declared.flags}
                call = Invocation(flags, declared.options, load([file]), writes, summarise)
                function(call, **values)

        declared: Command = click.command(name, cls=Command, no_args_is_help=True)(run)
        declared.load_options = load_options
        return declared

    return declare


def _flag(name: str, option: OptionSpec) -> click.Option:
    """Build an option's flag. Its default is None, so that a settings file can supply the value."""
    from retold.cli.console import in_flags
    from retold.model.problems import worded

    option = replace(option, help=worded(option.help, in_flags))
    is_repeatable = option.is_names or option.form in ("paths", "inputs")
    kind = option.plain_kind if option.plain_kind in (bool, int, float) else str

    def given_or_none(ctx: click.Context, flag: click.Parameter, value: Any) -> Any:
        return (list(value) or None) if is_repeatable else value

    if option.form in ("path", "paths", "value or file"):
        kind = output_path if name == "keep" else Path

    return click.Option(
        [*["-o"] * (option.form == "paths"), "--" + name.replace("_", "-")],
        type=kind,
        is_flag=kind is bool or None,
        default=None,
        multiple=is_repeatable,
        metavar=option.placeholder or None,
        help=option.explanation + " Repeatable." * is_repeatable,
        callback=given_or_none,
    )
