"""Keyword arguments and settings files, checked and sorted into the settings of each stage."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec, Table, output_path, without
from retold.model.urls import Url
from retold.options.shared import OF_PAIR, READING
from retold.readers.lists import read_lemmas, read_stop_words, read_text
from retold.readers.remote import location
from retold.runtime.workers import Workers, usable_cores

if TYPE_CHECKING:
    from retold.readers.collection import Documents

Settings = TypeVar("Settings", bound=msgspec.Struct)

_UNREAD = (
    "applies to none of these inputs: texts need no reading, and retold.read() takes its own "
    "options. Leave it out, or give it there"
)
_READERS = {"stop_words": read_stop_words, "lemmas": read_lemmas}
# Where results go is the command's business, but a function may be given the same file.
OUTPUT = {"output": OptionSpec("", form="paths", keyword=False, instead="write()")}


class Filed(dict[str, Any]):
    """The values of a settings file that has been read. It may be passed on as `config`."""


class Options:
    """Arguments on top of the settings file in `config`. None means that one was not given."""

    def __init__(self, arguments: Mapping[str, Any], table: Table, shared: Table = OUTPUT) -> None:
        """`shared` is what a settings file may hold besides, for the other jobs that it serves."""
        arguments, self.table = dict(arguments), table
        has_file = "config" in table or isinstance(arguments.get("config"), Filed)
        config = arguments.pop("config", None) if has_file else None
        if config is not None and not isinstance(config, Filed):
            config = _load(Path(config), without(OF_PAIR | shared | table, ["config"]))
        self.filed = Filed(config or {})
        self.arguments = _checked(arguments, table)
        taken = {k: v for k, v in self.filed.items() if k in table and table[k].keyword}
        self.values = taken | self.arguments

    def __getitem__(self, name: str) -> Any:
        """The checked value or the default, of an option that is in no settings struct."""
        option = self.table[name]
        return self._converted(name, option.kind) if name in self.values else option.default

    def settings(self, kind: type[Settings], **defaults: Any) -> Settings:
        fields = kind.__annotations__
        given = {
            name: self._converted(name, fields[name]) for name in self.values if name in fields
        }
        return kind(**defaults | given)

    def workers(self) -> Workers:
        return Workers(self["threads"] or usable_cores())

    def passed_on(self, table: Table) -> dict[str, Any]:
        """The arguments for a function that takes these options."""
        arguments = {k: v for k, v in self.arguments.items() if k in table and table[k].keyword}
        return arguments | {"config": self.filed}

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Only arguments, since a settings file serves calls of many kinds."""
        if given := self.arguments.keys() & names:
            raise SettingsError(f"{min(given)} ", reason, ".")

    def refuse_unread(self, *sets: "Documents | None") -> None:
        """A reading option needs an input that is read by it."""
        for name in self.arguments.keys() & READING.keys():
            if {own.heeds(name) for own in sets if own} - {None} == {False}:
                self.refuse([name], _UNREAD)

    def _converted(self, name: str, kind: Any) -> Any:
        option = self.table[name]
        value = _plain_value(name, self.values[name], option)
        try:
            return value if kind is Any else msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise SettingsError(_explain(error, name, value, option)) from None


def _load(path: Path, table: Table) -> Filed:
    """Paths are taken from the file's own folder."""
    try:
        loaded = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}.") from None
    values = _checked({key.replace("-", "_"): v for key, v in loaded.items()}, table, path)
    for key, value in values.items():
        form = table[key].form
        if key == "document_queue":
            values[key] = _queued(path, value)
        elif form in ("paths", "inputs"):
            names = value if isinstance(value, list) else [value]
            if not all(isinstance(name, str) for name in names):
                raise SettingsError(f"{path}: {key} must be a path or a list of paths.")
            values[key] = [_from_folder(path.parent, name, form == "inputs") for name in names]
        elif key == "keep" and isinstance(value, str):
            values[key] = output_path(value, path.parent)
        elif form != "value" and isinstance(value, str):
            values[key] = _from_folder(path.parent, value, form == "place")
        elif form == "path":
            raise SettingsError(f"{path}: {key} must be a path.")
    return Filed(values)


class _Queued(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    file: str


def _queued(config: Path, entries: object) -> list[tuple[str, Path | Url]]:
    try:
        queue = msgspec.convert(entries, list[_Queued])
    except msgspec.ValidationError:
        example = '[{ name = "Second Inaugural", file = "1865.xml" }]'
        raise SettingsError(f"{config}: document_queue must look like {example}.") from None
    return [(entry.name, _from_folder(config.parent, entry.file)) for entry in queue]


def _from_folder(folder: Path, name: str, may_be_url: bool = True) -> Path | Url:
    place = location(name) if may_be_url else name
    return place if isinstance(place, Url) else folder / place


def _checked(values: Mapping[str, Any], table: Table, file: Path | None = None) -> dict[str, Any]:
    """By their own names rather than their aliases."""
    origin, checked = f"{file}: " if file else "", dict[str, Any]()
    for key, value in values.items():
        name = key if key in table else next((n for n in table if table[n].alias == key), key)
        if name not in table or not (file or table[name].keyword):
            similar = difflib.get_close_matches(name, table.keys() - {name}, n=1)
            hint = f"Did you mean {similar[0]!r}?" if similar else "Remove it."
            if (known := (OUTPUT | table).get(name)) and known.instead:
                hint = f"Use the result's .{known.instead}."
            raise SettingsError(f"{origin}unknown option {name!r}. {hint}")
        if value is not None and checked.setdefault(name, value) is not value:
            alias = table[name].alias
            raise SettingsError(f"{origin}{name} and {alias} are the same option. Give one.")
    return checked


def _plain_value(name: str, value: Any, option: OptionSpec) -> Any:
    """Reads the files that stand for lists, and allows one name where several may be given."""
    if name in _READERS:
        if isinstance(value, str):
            raise SettingsError(f"{name}: a str is always text. For a file, pass Path({value!r}).")
        if isinstance(value, os.PathLike):
            return _READERS[name](Path(value))
        return list(value) if name == "stop_words" and isinstance(value, Iterable) else value
    if isinstance(value, os.PathLike) and option.plain_kind is str:
        return os.fspath(value) if option.form == "path" else value
    if isinstance(value, str):
        return [value] if option.is_names else value
    # A NumPy number, such as a threshold from `linspace`.
    return value.item() if option.kind is not Any and getattr(value, "ndim", None) == 0 else value


def _explain(error: msgspec.ValidationError, name: str, value: Any, option: OptionSpec) -> str:
    """Rewords "Expected `str` - at `$[1]`" to lead with the option and its value."""
    problem, _, inner = str(error).partition(" - at `$")
    if problem.startswith("Invalid enum value"):
        problem = f"Choose from: {', '.join(option.choices)}"
    shown = f"{name}{inner.removesuffix('`')}" if inner else f"{name} = {value!r}"
    return f"Cannot use {shown}. {problem.replace('`', '')}."
