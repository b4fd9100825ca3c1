"""Shows a function's options in its signature and its docstring."""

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
    """For a function that hands its `**options` to `Options`. It is not wrapped."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=own.default, annotation=type_of(own)
            )
            for name, own in keywords_of(table).items()
            if name not in signature.parameters
        ]
        described: Any = function
        described.__signature__ = signature.replace(parameters=[*named, *added])
        described.options = table
        # Its type is in a stub, which only type checkers can resolve.
        del described.__annotations__["options"]
        lines = (f"{name}: {own.explanation}" for name, own in keywords_of(table).items())
        listed = textwrap.indent("\n".join(lines), "    ")
        described.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:\n{listed}"
        return function

    return describe


def keywords_of(table: Table) -> Table:
    keywords = {name: option for name, option in table.items() if option.keyword}
    return keywords | {
        own.alias: OptionSpec(f"PAIR's name for {name}.", kind=own.kind)
        for name, own in keywords.items()
        if own.alias
    }


def type_of(option: OptionSpec) -> str:
    if named := option.takes or _TYPE_OF_FORM.get(option.form):
        return named
    if option.is_names:
        return "str | Sequence[str]"
    kind = option.plain_kind
    return repr(kind).removeprefix("typing.") if get_origin(kind) else kind.__name__
