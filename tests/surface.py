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
    for command in group.commands.values():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {command.name}")
        else:
            yield f"{name} {command.name}", command


def _flags():
    for name, command in commands():
        flags = [flag for option in command.flags.values() for flag in option.opts]
        yield f"{name}: {' '.join(sorted(flags))}"


def _arguments(function):
    """Return a signature: the positional arguments in order, then the keyword-only ones sorted."""
    in_order, by_name = [], []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY:
            by_name.append(parameter.name)
        elif parameter.name != "self":
            in_order.append(str(parameter.replace(annotation=parameter.empty)))
    return f"({', '.join([*in_order, *(f'{name}=' for name in sorted(by_name))])})"


def _members(kind):
    for base in kind.__mro__:
        if base.__module__.startswith("retold"):
            declared = {*vars(base), *vars(base).get("__annotations__", ())}
            yield from (name for name in declared if not name.startswith("_"))


def _is_promised(kind, member):
    """Whether a member is public. A result's member is only if the manual names it."""
    return not issubclass(kind, Result) or re.search(rf"`\w*\.{member}[`(]", _MANUAL)


def public_members(kind):
    return sorted(filter(partial(_is_promised, kind), set(_members(kind))))


def public():
    for module in (retold, retold.mail):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def _names():
    for name, thing in public():
        if inspect.isfunction(thing) or thing.__name__ in MADE_BY_USERS:
            yield name + _arguments(thing)
        if inspect.isclass(thing):
            members = public_members(thing)
            methods = [
                member for member in members if inspect.isfunction(getattr(thing, member, None))
            ]
            yield f"{name}: {' '.join(each for each in members if each not in methods)}".strip()
            yield from (
                f"{name}.{member}{_arguments(getattr(thing, member))}" for member in methods
            )


def surface():
    return "".join(f"{line}\n" for line in [*_flags(), *_names()])


if __name__ == "__main__":
    print(surface(), end="")
