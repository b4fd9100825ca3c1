"""Lists all that programs may rely on: names, arguments, fields and flags.

`make reference` pins an addition in `surface.txt`. Nothing may ever leave that file.
"""

import inspect
import re
from functools import partial
from pathlib import Path

import retold
from retold.cli.app import app
from retold.results.base import Result

MADE_BY_USERS = ("Document", "EditionProject", "Index")
"""Only retold makes instances of the other classes."""
_MANUAL = "".join(page.read_text("utf-8") for page in Path(__file__).parents[1].glob("docs/*.md"))


def commands(group=app, name="retold"):
    for own in group.commands.values():
        if hasattr(own, "commands"):
            yield from commands(own, f"{name} {own.name}")
        else:
            yield f"{name} {own.name}", own


def _flags():
    for name, command in commands():
        flags = [flag for option in command.flags.values() for flag in option.opts]
        yield f"{name}: {' '.join(sorted(flags))}"


def _arguments(function):
    """Those that may go by position, in order; then those that go only by name."""
    in_order, by_name = [], []
    for own in inspect.signature(function).parameters.values():
        if own.kind is own.KEYWORD_ONLY:
            by_name.append(own.name)
        elif own.name != "self":
            in_order.append(str(own.replace(annotation=own.empty)))
    return f"({', '.join([*in_order, *(f'{name}=' for name in sorted(by_name))])})"


def _members(kind):
    for base in kind.__mro__:
        if base.__module__.startswith("retold"):
            own = {*vars(base), *vars(base).get("__annotations__", ())}
            yield from (name for name in own if not name.startswith("_"))


def _is_promised(kind, member):
    """A result's other members serve retold's own views, and may change."""
    return not issubclass(kind, Result) or re.search(rf"`\w*\.{member}[`(]", _MANUAL)


def public():
    for module in (retold, retold.mail):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def _names():
    for name, thing in public():
        if inspect.isfunction(thing) or thing.__name__ in MADE_BY_USERS:
            yield name + _arguments(thing)
        if inspect.isclass(thing):
            members = sorted(filter(partial(_is_promised, thing), set(_members(thing))))
            methods = [own for own in members if inspect.isfunction(getattr(thing, own, None))]
            yield f"{name}: {' '.join(own for own in members if own not in methods)}".strip()
            yield from (f"{name}.{own}{_arguments(getattr(thing, own))}" for own in methods)


def surface():
    return "".join(f"{line}\n" for line in [*_flags(), *_names()])


if __name__ == "__main__":
    print(surface(), end="")
