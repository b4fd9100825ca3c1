"""Prints docs/reference.md, from the commands' own help and the docstrings: `make reference`."""

import inspect

import click
import surface

from retold.cli import flags
from retold.cli.app import app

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


def _panel(command, title):
    return {key: flag for key, flag in command.flags.items() if command.options[key].panel == title}


def _command(name, command, model):
    """A flag that is as in `model`, the command with all shared flags, is only named."""
    usage = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]])
    yield f"### `{usage}`\n\n{_summary(command.callback)}\n"
    own, links = dict(command.flags), []
    for title in flags.SHARED_PANELS:
        shared = _panel(model, title)
        if taken := [key for key in shared if key in own and own[key].help == shared[key].help]:
            link = f"[{title.lower()}](#{title.lower().replace(' ', '-')}-flags)"
            some = ", ".join(f"`{own.pop(key).opts[-1]}`" for key in taken)
            links.append(link if len(taken) == len(shared) else f"{link} ({some})")
    if own:
        yield _flag_table(own.values())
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
    model, parts = commands["retold align"], [_OPENING, "## Commands\n"]
    parts += [part for name, command in commands.items() for part in _command(name, command, model)]
    parts.append("## Shared flags\n")
    for title in flags.SHARED_PANELS:
        parts += [f"### {title} flags\n", _flag_table(_panel(model, title).values())]
    parts += ["## Python\n", "[Arguments and results](python.md) have their own page.\n", _python()]
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
