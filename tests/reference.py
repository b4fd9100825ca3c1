"""Prints docs/reference.md, from the commands' own help and the docstrings: `make reference`."""

import inspect

import click
import surface

from retold.cli import flags
from retold.cli.app import app

_SHARED = [flags.GENERAL, flags.TEXT, flags.READING, flags.SCALE]
_OPENING = """# Reference

`retold COMMAND --help` and Python's `help()` say the same. `make reference` writes this page.
"""


def _table(heading, rows):
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [heading, ["---"] * len(heading), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _flag_table(options):
    records = [option.get_help_record(click.Context(app)) for option in options]
    return _table(["Flag", "Effect"], [(f"`{flag}`", effect) for flag, effect in records])


def _summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def _command(name, command):
    options = [own for own in command.params if isinstance(own, click.Option)]
    panels = getattr(command, "panels", ())
    titles = {panel.title for panel in _SHARED}
    shared = {key for panel in panels if panel.title in titles for key in panel.flags}
    usage = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]])
    yield f"### `{usage}`\n\n{_summary(command.callback)}\n"
    if own := [option for option in options if option.name not in shared]:
        yield _flag_table(own)
    links = []
    for panel in _SHARED:
        if taken := [key for key in panel.flags if key in shared]:
            link = f"[{panel.title.lower()}](#{panel.title.lower().replace(' ', '-')}-flags)"
            some = ", ".join(f"`--{key.replace('_', '-')}`" for key in taken)
            links.append(link if len(taken) == len(panel.flags) else f"{link} ({some})")
    if links:
        yield f"Shared flags: {', '.join(links)}.\n"


def _python():
    rows = []
    for name, thing in surface.public():
        if inspect.isfunction(thing) or name.rpartition(".")[2] in [
            *surface.MADE_BY_USERS,
            "Store",
        ]:
            rows.append((f"`{name}`", _summary(thing)))
        if inspect.isclass(thing) and name.endswith(("Index", "EditionProject", "Store")):
            methods = [(n, m) for n, m in vars(thing).items() if inspect.isfunction(m)]
            rows += [(f"`{thing.__name__}.{n}`", _summary(m)) for n, m in methods if n[0] != "_"]
    return _table(["Name", "What it does"], rows)


def reference():
    commands = dict(surface.commands())
    parts = [_OPENING, "## Commands\n"]
    parts += [part for name, command in commands.items() for part in _command(name, command)]
    parts.append("## Shared flags\n")
    for panel in _SHARED:
        options = [own for own in commands["retold align"].params if own.name in panel.flags]
        parts += [f"### {panel.title} flags\n", _flag_table(options)]
    parts += ["## Python\n", "[Arguments and results](python.md) have their own page.\n", _python()]
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
