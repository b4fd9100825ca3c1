"""Writes the stubs for type checkers, of keywords and of public names: `make reference`."""

import inspect
import re
from pathlib import Path

import surface

import retold
from retold.options import shared
from retold.options.keywords import keywords_of, type_of

_OPENING = """# The keywords of each function. `make reference` writes this from their declarations.

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from retold.api.images import Pictures
from retold.meaning.model import Encoder
from retold.readers.collection import Collection
"""
_BASES = {"_Reading": shared.READING, "_Words": shared.WORDS, "_PairLimits": shared.PAIR_LIMITS}


def with_options():
    """The public functions and methods that take options."""
    for _, thing in surface.public():
        members = vars(thing).values() if inspect.isclass(thing) else [thing]
        yield from (
            each for each in members if inspect.isfunction(each) and hasattr(each, "options")
        )


def _class(name, table, bases=()):
    lines = [f"    {key}: {type_of(option)} | None\n" for key, option in table.items()]
    return f"class {name}({', '.join(bases) or 'TypedDict'}, total=False):\n{''.join(lines)}"


def _keywords():
    classes = {name: _class(name, table) for name, table in _BASES.items()}
    for function in with_options():
        [name] = re.findall(r"Unpack\[typed\.(\w+)\]", inspect.getsource(function))
        by_position = function.__code__.co_varnames[: function.__code__.co_argcount]
        table = keywords_of(function.options)
        bases = [base for base, options in _BASES.items() if options.keys() <= table.keys()]
        known = {*by_position, *(key for base in bases for key in _BASES[base])}
        rest = {key: option for key, option in table.items() if key not in known}
        classes[name] = _class(name, rest, bases) if rest else f"{name} = {bases[0]}\n"
    return "\n".join([_OPENING, *classes.values()])


def _names():
    imports = [
        f"from retold.{module} import {', '.join(names)}\n"
        for module, names in retold._NAMES_IN.items()
    ]
    listed = "".join(f'    "{name}",\n' for name in retold.__all__)
    return (
        "# The public names. `make reference` writes this from `__init__.py`.\n\n"
        f"from retold import mail\n{''.join(imports)}\n__version__: str\n__all__ = [\n{listed}]\n"
    )


def stubs():
    package = Path(retold.__file__).parent
    return {package / "options/typed.pyi": _keywords(), package / "__init__.pyi": _names()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, "utf-8")
