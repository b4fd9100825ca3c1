"""How an option is declared. Its flag, keyword, key in a settings file and help all follow.

Most stand in the field of a settings struct, which gives them their name, limits and default:

    max_copies: Annotated[int, Meta(ge=2), OptionSpec("Link all copies up to this many.")] = 30
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

Form = Literal["value", "value or file", "path", "paths", "place", "inputs"]
"""What a string stands for in a flag or a settings file. A place is a path or a URL, and inputs
are several of these."""

Value = TypeVar("Value")
_SHORT_METAVAR = 16


class FolderPath(type(Path())):  # type: ignore[misc]
    """One that was written with a slash at its end, which a `Path` forgets."""


def output_path(written: str | os.PathLike[str], folder: Path = Path()) -> Path:
    is_folder = isinstance(written, FolderPath) or os.fspath(written).endswith(("/", os.sep))
    path: Path = (FolderPath if is_folder else Path)(folder, written)
    return path


@dataclass(frozen=True)
class OptionSpec:
    help: str
    metavar: str = ""
    form: Form = "value"
    takes: str = ""
    """What Python callers may pass, if that is more than `kind`."""
    flag: bool = True
    keyword: bool = True
    instead: str = ""
    """For a flag that has no keyword: the member of the result that serves in Python."""
    alias: str = ""
    kind: Any = Any
    default: Any = None
    """A struct's field gives its own type and default."""
    panel: str = ""
    """Its heading in `--help`."""

    @property
    def plain_kind(self) -> Any:
        return plain(self.kind)

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.plain_kind) if get_origin(self.plain_kind) is Literal else ()

    @property
    def is_names(self) -> bool:
        """A list of strings, which may also be given as one string or a repeated flag."""
        kind = self.plain_kind
        return self.form == "value" and get_origin(kind) is tuple and plain(kind.__args__[0]) is str

    @property
    def placeholder(self) -> str:
        choices = "|".join(self.choices)
        named = choices if 0 < len(choices) <= _SHORT_METAVAR else "NAME"
        usual = {bool: "", int: "N", float: "X"}.get(self.plain_kind, named)
        return self.metavar or {"value": usual, "inputs": "PATH"}.get(self.form, "FILE")

    @property
    def explanation(self) -> str:
        """The help, with the choices that it does not name and the default."""
        unnamed = any(choice not in self.help + self.placeholder for choice in self.choices)
        choices = f" One of {', '.join(self.choices)}." if unnamed else ""
        if self.default is False or self.default in (None, "", (), {}):
            return self.help + choices
        values = self.default if isinstance(self.default, tuple) else [self.default]
        shown = (f"{value:,}" if type(value) is int and value > 9999 else value for value in values)
        default = " and ".join(map(str, shown))
        return f"{self.help}{choices} Default: {default}{'.' * default[-1].isalnum()}"


Table: TypeAlias = dict[str, OptionSpec]
"""Options by name. Tables are combined with `|`."""


def declared(settings: Any, title: str = "") -> Table:
    """The fields of a settings struct that are options. The others are for retold to set."""
    usual = settings()
    return {
        name: replace(mark, kind=kind, default=getattr(usual, name), panel=title)
        for name, kind in settings.__annotations__.items()
        for mark in getattr(kind, "__metadata__", ())
        if isinstance(mark, OptionSpec)
    }


def panel(title: str, table: Table | None = None, /, **options: OptionSpec) -> Table:
    return {name: replace(own, panel=title) for name, own in ((table or {}) | options).items()}


def only(table: Table, *names: str) -> Table:
    return {name: table[name] for name in names}


def without(table: dict[str, Value], names: Iterable[str]) -> dict[str, Value]:
    return {name: option for name, option in table.items() if name not in names}


def unflagged(table: Table) -> Table:
    return {name: replace(option, flag=False) for name, option in table.items()}


def plain(kind: Any) -> Any:
    """The type without its limits, and without None."""
    if get_origin(kind) is Annotated:
        return plain(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        others = [own for own in get_args(kind) if own is not NoneType]
        return plain(others[0]) if len(others) == 1 else kind
    return kind
