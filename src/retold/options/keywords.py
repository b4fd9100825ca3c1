"""Adds a function's declared options to its signature and docstring, for `help()` to show."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar, get_origin

from retold.model.option import OptionSpec, Table

Function = TypeVar("Function", bound=Callable[..., Any])

_TYPE_OF_FORM = {
    "path": "str | PathLike[str]",
    "place": "str | PathLike[str]",
    "inputs": "Collection",
}


def takes(table: Table) -> Callable[[Function], Function]:
    """Decorate a function that hands its `**options` to `Options`, to list those in `table`.

    The function is changed in place and not wrapped, so the decorator checks nothing.
    """

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=type_of(option),
            )
            for name, option in keywords_of(table).items()
            if name not in signature.parameters
        ]
        described: Any = function
        described.__signature__ = signature.replace(parameters=[*named, *added])
        described.options = table
        # Its type is in a stub, which only type checkers can resolve.
        del described.__annotations__["options"]
        lines = (f"{name}: {option.explanation}" for name, option in keywords_of(table).items())
        listed = textwrap.indent("\n".join(lines), "    ")
        described.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:\n{listed}"
        return function

    return describe


def keywords_of(table: Table) -> Table:
    """Return the options that Python callers can pass, with an extra entry for each alias."""
    keywords = {name: option for name, option in table.items() if option.keyword}
    return keywords | {
        option.alias: OptionSpec(f"PAIR's name for {name}.", kind=option.kind)
        for name, option in keywords.items()
        if option.alias
    }


def type_of(option: OptionSpec) -> str:
    """Return the option's type annotation as source text, for signatures and stubs."""
    if named := option.takes or _TYPE_OF_FORM.get(option.form):
        return named
    if option.is_names:
        return "str | Sequence[str]"
    kind = option.plain_kind
    return repr(kind).removeprefix("typing.") if get_origin(kind) else kind.__name__
