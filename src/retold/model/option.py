"""How an option is declared. Its flag, keyword, settings key and help are derived from that.

Most options annotate a field of a settings struct, which gives their name, limits and default:

    max_copies: Annotated[int, Meta(ge=2), OptionSpec("Link all copies up to this many.")] = 30
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

Form = Literal["value", "value or file", "path", "paths", "place", "inputs"]
"""How a string from a flag or a settings file is interpreted. A "place" is a path or a URL, and
"inputs" are several places."""

Value = TypeVar("Value")
_SHORT_METAVAR = 16


class FolderPath(type(Path())):  # type: ignore[misc]
    """A path that was written with a trailing slash. A plain `Path` would drop the slash."""


def output_path(written: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The path `written`, relative to `folder`. It is a `FolderPath` if it ends with a slash."""
    is_folder = isinstance(written, FolderPath) or os.fspath(written).endswith(("/", os.sep))
    path: Path = (FolderPath if is_folder else Path)(folder, written)
    return path


@dataclass(frozen=True)
class OptionSpec:
    """The declaration of one option."""

    help: str
    metavar: str = ""
    form: Form = "value"
    takes: str = ""
    """The type that Python callers may pass, as text, if it is wider than `kind`."""
    flag: bool = True
    """Whether the command line has a flag for it."""
    keyword: bool = True
    """Whether the Python functions have a keyword for it."""
    instead: str = ""
    """For a flag that has no keyword: the member of the result that serves in Python."""
    alias: str = ""
    kind: Any = Any
    default: Any = None
    """For an option on a struct's field, `declared` fills in this and `kind` from the field."""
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
        """Whether it takes a list of strings, which may also be one string or a repeated flag."""
        kind = self.plain_kind
        return self.form == "value" and get_origin(kind) is tuple and plain(kind.__args__[0]) is str

    @property
    def placeholder(self) -> str:
        """What stands for the value in `--help`, such as N or FILE."""
        choices = "|".join(self.choices)
        named = choices if 0 < len(choices) <= _SHORT_METAVAR else "NAME"
        usual = {bool: "", int: "N", float: "X"}.get(self.plain_kind, named)
        return self.metavar or {"value": usual, "inputs": "PATH"}.get(self.form, "FILE")

    @property
    def explanation(self) -> str:
        """The full help text: `help`, then the choices unless it names them all, then the
        default."""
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
    """The options declared on a settings struct's fields. Other fields are set by retold itself."""
    defaults = settings()
    return {
        name: replace(spec, kind=kind, default=getattr(defaults, name), panel=title)
        for name, kind in settings.__annotations__.items()
        for spec in getattr(kind, "__metadata__", ())
        if isinstance(spec, OptionSpec)
    }


def panel(title: str, table: Table | None = None, /, **options: OptionSpec) -> Table:
    """The options of `table` and `options`, listed under the heading `title` in `--help`."""
    return {name: replace(spec, panel=title) for name, spec in ((table or {}) | options).items()}


def only(table: Table, *names: str) -> Table:
    return {name: table[name] for name in names}


def without(table: dict[str, Value], names: Iterable[str]) -> dict[str, Value]:
    return {name: option for name, option in table.items() if name not in names}


def unflagged(table: Table) -> Table:
    """The same options, without flags on the command line."""
    return {name: replace(option, flag=False) for name, option in table.items()}


def plain(kind: Any) -> Any:
    """The bare type: `Annotated[int, Meta(ge=1)] | None` gives `int`."""
    if get_origin(kind) is Annotated:
        return plain(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        others = [member for member in get_args(kind) if member is not NoneType]
        return plain(others[0]) if len(others) == 1 else kind
    return kind
