"""Makes commands, with a flag for each option of their job."""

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
"""They come last in a command's help."""
_VIEWS = "Without it: a readable view on a terminal, JSON Lines in a pipe."

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


class Command(click.Command):
    """Its flags are made when they are first needed, so `retold --help` imports no settings."""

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
        own = [title for title in panels if title not in SHARED_PANELS]
        for title in [*own, *filter(panels.get, SHARED_PANELS)]:
            with formatter.section(title):
                formatter.write_dl(panels[title])


class Commands(click.Group):
    """Lists them in their own order, and wraps a summary where Click would cut it short."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:  # it may quote a misplaced argument
            error.message = redacted(error.message)  # type: ignore[misc]
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, own.get_short_help_str(200)) for name, own in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def command(
    *tables: str,
    writes: Sequence[str] = (),
    otherwise: str = _VIEWS,
    file: str = "",
    module: str = "retold.api.jobs",
    name: str | None = None,
) -> Callable[[Callable[..., None]], Command]:
    """Makes a command of a function that receives an `Invocation`, and then its arguments.

    Args:
        tables: The names in `module` of its options.
        writes: The extensions that -o takes.
        otherwise: What it does without -o.
        file: The name of the options that its settings file may hold besides.
    """

    def load(names: Sequence[str]) -> Table:
        found = (getattr(import_module(module), name) for name in names if name)
        return {name: option for table in found for name, option in table.items()}

    def load_options() -> Table:
        help = f"Write {', '.join(writes)}. {otherwise}"
        output = {"output": OptionSpec(help, form="paths", keyword=False, panel="General")}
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
    """Its default is None, so that a settings file can fill it."""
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
