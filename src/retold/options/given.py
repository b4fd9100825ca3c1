"""Checks keyword arguments and settings files, and builds each stage's settings from them.

A job makes one `Options`, by convention called `given`, and asks it for a settings struct or for a
single value.
"""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec, Table, output_path, without
from retold.model.problems import Message, Option
from retold.model.urls import Url
from retold.options.shared import PAIR_PARAMETERS, READING
from retold.readers.lists import read_lemmas, read_stop_words, read_text
from retold.readers.remote import location
from retold.runtime.workers import Workers, usable_cores

if TYPE_CHECKING:
    from retold.readers.collection import Documents

Settings = TypeVar("Settings", bound=msgspec.Struct)

_UNUSED_READING_OPTION = (
    "applies to none of these inputs: texts need no reading, and retold.read() takes its own "
    "options. Leave it out, or give it there"
)
_LIST_READERS = {"stop_words": read_stop_words, "lemmas": read_lemmas}
# Only commands write `output`. It is declared here so that a function accepts a command's settings
# file, and can suggest `write()` to a caller who passes the keyword.
OUTPUT = {"output": OptionSpec("", form="paths", keyword=False, instead="write()")}


class FileValues(dict[str, Any]):
    """The values read from a settings file. `config` accepts this in place of a path."""


class Options:
    """The options of one call: its arguments, which override the settings file in `config`.

    `arguments` and `from_file` hold the two sources, and `values` their merger. An argument of None
    counts as not given. Names are checked at once, and values when they are asked for.
    """

    def __init__(self, arguments: Mapping[str, Any], table: Table, shared: Table = OUTPUT) -> None:
        """`table` declares the options that the call takes.

        `shared` declares further options that the settings file may hold and that this call
        ignores, because one file can serve several jobs.
        """
        arguments, self.table = dict(arguments), table
        has_file = "config" in table or isinstance(arguments.get("config"), FileValues)
        config = arguments.pop("config", None) if has_file else None
        if config is not None and not isinstance(config, FileValues):
            config = _load(Path(config), without(PAIR_PARAMETERS | shared | table, ["config"]))
        self.from_file = FileValues(config or {})
        self.arguments = _checked(arguments, table)
        taken = {k: v for k, v in self.from_file.items() if k in table and table[k].keyword}
        self.values = taken | self.arguments

    def __getitem__(self, name: str) -> Any:
        """Return one option's checked value, or its default if it was not given."""
        option = self.table[name]
        return self._converted(name, option.kind) if name in self.values else option.default

    def settings(self, kind: type[Settings], **defaults: Any) -> Settings:
        """Build a settings struct of this `kind`. Given values override `defaults`."""
        fields = kind.__annotations__
        given = {
            name: self._converted(name, fields[name]) for name in self.values if name in fields
        }
        return kind(**defaults | given)

    def workers(self) -> Workers:
        return Workers(self["threads"] or usable_cores())

    def arguments_for(self, table: Table) -> dict[str, Any]:
        """Return keyword arguments that pass these options on to a function which takes `table`."""
        arguments = {k: v for k, v in self.arguments.items() if k in table and table[k].keyword}
        return arguments | {"config": self.from_file}

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Raise `SettingsError` if one of `names` was given as an argument.

        The same option in a settings file is allowed, since one file serves calls of many kinds.
        """
        if given := self.arguments.keys() & names:
            raise SettingsError(Option(min(given), is_subject=True), " ", reason, ".")

    def refuse_unused_reading(self, *sets: "Documents | None") -> None:
        """Refuse a reading option that affects none of `sets`, such as `encoding` for strings."""
        for name in self.arguments.keys() & READING.keys():
            # `uses_option` gives None for an empty set, which counts neither way.
            if {documents.uses_option(name) for documents in sets if documents} - {None} == {False}:
                self.refuse([name], _UNUSED_READING_OPTION)

    def _converted(self, name: str, kind: Any) -> Any:
        option = self.table[name]
        value = _plain_value(name, self.values[name], option)
        try:
            return value if kind is Any else msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise SettingsError(
                _explain(error, name, value, option, name in self.arguments)
            ) from None


def _load(path: Path, table: Table) -> FileValues:
    """Read a TOML settings file. Relative paths in it start from the file's folder."""
    try:
        loaded = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}.") from None
    values = _checked({key.replace("-", "_"): v for key, v in loaded.items()}, table, path)
    for key, value in values.items():
        form = table[key].form
        if key == "document_queue":
            values[key] = _document_queue(path, value)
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
    return FileValues(values)


class _QueueEntry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    file: str


def _document_queue(config: Path, entries: object) -> list[tuple[str, Path | Url]]:
    try:
        queue = msgspec.convert(entries, list[_QueueEntry])
    except msgspec.ValidationError:
        example = '[{ name = "Second Inaugural", file = "1865.xml" }]'
        raise SettingsError(f"{config}: document_queue must look like {example}.") from None
    return [(entry.name, _from_folder(config.parent, entry.file)) for entry in queue]


def _from_folder(folder: Path, name: str, may_be_url: bool = True) -> Path | Url:
    place = location(name) if may_be_url else name
    return place if isinstance(place, Url) else folder / place


def _checked(values: Mapping[str, Any], table: Table, file: Path | None = None) -> dict[str, Any]:
    """Return the values that are not None, with each alias replaced by the option's name.

    An unknown name is an error. `file` is the settings file that they come from, if any.
    """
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
    """Convert the convenient forms of a value to what msgspec expects.

    The path of a word list becomes its contents, and a single name becomes a list of one.
    """
    if name in _LIST_READERS:
        if isinstance(value, str):
            raise SettingsError(f"{name}: a str is always text. For a file, pass Path({value!r}).")
        if isinstance(value, os.PathLike):
            return _LIST_READERS[name](Path(value))
        return list(value) if name == "stop_words" and isinstance(value, Iterable) else value
    if isinstance(value, os.PathLike) and option.plain_kind is str:
        return os.fspath(value) if option.form == "path" else value
    if isinstance(value, str):
        return [value] if option.is_names else value
    # A NumPy number, such as a threshold from `linspace`.
    return value.item() if option.kind is not Any and getattr(value, "ndim", None) == 0 else value


def _explain(
    error: msgspec.ValidationError, name: str, value: Any, option: OptionSpec, is_argument: bool
) -> str:
    """Reword msgspec's "Expected `str` - at `$[1]`" to start with the option and its value.

    An argument is named in its front end's terms, and a settings file's key as it is written.
    """
    problem, _, inner = str(error).partition(" - at `$")
    if problem.startswith("Invalid enum value"):
        problem = f"Choose from: {', '.join(option.choices)}"
    shown = f"{name}{inner.removesuffix('`')}" if inner else f"{name} = {value!r}"
    is_plain = is_argument and not inner and isinstance(value, str | int | float)
    named = Option(name, value, is_subject=True) if is_plain else shown
    return Message("Cannot use ", named, f". {problem.replace('`', '')}.")
