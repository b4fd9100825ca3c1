"""Keyword arguments and settings files, checked and sorted into the settings of each stage."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar

import msgspec

from retold.model.errors import SettingsError
from retold.model.urls import Url
from retold.readers.document import FormatName, ReadSettings
from retold.readers.lists import read_lemmas, read_stop_words, read_text
from retold.readers.remote import location
from retold.runtime.workers import Workers, usable_cores

Settings = TypeVar("Settings", bound=msgspec.Struct)

_ALIASES = {"shingle_size": "ngram", "shingle_server_port": "port"}
# In a settings file, a string under these keys is a path, taken from the file's own folder.
_ONE_PATH = ("stop_words", "lemmas", "metadata", "only_pairs")
_ALWAYS_A_PATH = ("pairs", "keep", "duplicates", "data_directory", "query_docs", "project")
# Where results go is the command's business, but a function may be given the same file.
_COMMAND_ONLY = {
    "output": "write()",
    "pairs": "pairs",
    "keep": "write_kept()",
    "duplicates": "duplicates",
}
"""Each with the member of a result that serves instead."""
_MANY_PATHS = ("against", "ignore", "output")
SCALE_OPTIONS = ("memory", "work_dir", "cluster")


class ReadOptions(TypedDict, total=False):
    text_field: str | Sequence[str]
    id_field: str
    format: FormatName
    encoding: str
    strict: bool
    max_document_mb: int
    max_archive_mb: int
    max_depth: int
    split: str
    notes: bool
    all_text: bool
    metadata: Path
    start_tags: Sequence[str]
    omit_tags: Sequence[Mapping[str, str]]
    threads: int


class WordOptions(TypedDict, total=False):
    normalize: Literal["none", "standard", "early-modern"]
    stem: str
    lemmas: Path | Mapping[str, str]
    fold_marks: bool
    stop_words: Path | Iterable[str]
    # PAIR's word rules
    word_pattern: str
    replacement_patterns: Sequence[tuple[str, str]]
    break_before_patterns: Sequence[str]
    break_after_patterns: Sequence[str]
    min_word_length: int
    normalize_case: bool
    omit_numerals: bool
    start_tags: Sequence[str]
    omit_tags: Sequence[Mapping[str, str]]


class TextOptions(WordOptions, total=False):
    unit: Literal["word", "char"]
    ngram: int
    shingle_size: int


class JobOptions(ReadOptions, TextOptions, total=False):
    """What every job that reads and tokenises a collection takes."""


class PairOptions(TypedDict, total=False):
    min_bilateral_overlap: float
    min_unilateral_overlap: float
    max_gap: int
    min_pair_shingles: int
    check_overmatch: bool
    max_doc_shingles_matches: int
    max_doc_percent_matches: float
    min_doc_length_match_test: int


class AlignOptions(JobOptions, PairOptions, total=False):
    """What every job that finds passages takes."""


class TableOptions(TypedDict, total=False):
    num_shingle_buckets: int
    bloom_capacity: int
    bloom_error: float


# One file of PAIR's parameters serves every job, and each takes those that it has a use for.
_OF_PAIR = {
    *PairOptions.__annotations__,
    *TableOptions.__annotations__,
    *SCALE_OPTIONS,
    *("data_directory", "document_queue", "keep_queries", "query_docs"),
    *("host", "port", "token", "read_only", "max_upload_mb"),
}


class Options:
    """Arguments on top of a settings file. None means that an argument was not given."""

    def __init__(
        self, arguments: Mapping[str, Any], config: os.PathLike[str] | None, known: Iterable[str]
    ) -> None:
        known = set(known)
        self.values: dict[str, Any] = {}
        if config is not None:
            values = _checked(
                load_config(Path(config)), known | _COMMAND_ONLY.keys() | _OF_PAIR, f"{config}: "
            )
            self.values = {name: value for name, value in values.items() if name in known}
        self.values |= _checked(arguments, known, "")

    def settings(self, kind: type[Settings]) -> Settings:
        given = {
            name: _plain_value(name, self.values[name])
            for name in kind.__struct_fields__
            if name in self.values
        }
        try:
            return msgspec.convert(given, kind)
        except msgspec.ValidationError as error:
            raise SettingsError(_explain(error, kind, given)) from None

    def workers(self) -> Workers:
        return Workers(self.settings(ReadSettings).threads or usable_cores())


def settings_from(kind: type[Settings], **arguments: Any) -> Settings:
    try:
        return msgspec.convert(arguments, kind)
    except msgspec.ValidationError:  # the long way explains the error, or mends it
        return Options(arguments, None, arguments).settings(kind)


def load_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}.") from None
    values = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in values.items():
        if key in _ONE_PATH + _ALWAYS_A_PATH and isinstance(value, str):
            values[key] = path.parent / value
        elif key in _ALWAYS_A_PATH:
            raise SettingsError(f"{path}: {key} must be a path.")
        elif key == "work_dir" and isinstance(value, str):
            values[key] = _from_folder(path.parent, value)
        elif key == "document_queue":
            values[key] = _queued(path, value)
        elif key in _MANY_PATHS:
            names = value if isinstance(value, list) else [value]
            if not all(isinstance(name, str) for name in names):
                raise SettingsError(f"{path}: {key} must be a path or a list of paths.")
            values[key] = [
                path.parent / name if key == "output" else _from_folder(path.parent, name)
                for name in names
            ]
    return values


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


def _from_folder(folder: Path, name: str) -> Path | Url:
    place = location(name)
    return place if isinstance(place, Url) else folder / place


def _checked(values: Mapping[str, Any], known: set[str], origin: str) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for name, value in values.items():
        if name not in known and _ALIASES.get(name) not in known:
            similar = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {similar[0]!r}?" if similar else "Remove it."
            if name in _COMMAND_ONLY:
                hint = f"Use the result's .{_COMMAND_ONLY[name]}."
            raise SettingsError(f"{origin}unknown option {name!r}. {hint}")
        if value is not None and checked.setdefault(_ALIASES.get(name, name), value) is not value:
            alias = next(a for a, own in _ALIASES.items() if name in (a, own))
            raise SettingsError(
                f"{origin}{_ALIASES[alias]} and {alias} are the same option. Give one."
            )
    return checked


def _plain_value(name: str, value: Any) -> Any:
    """Reads the files that stand for lists, and allows one name where several may be given."""
    if isinstance(value, os.PathLike) and name in ("stop_words", "lemmas"):
        return (read_lemmas if name == "lemmas" else read_stop_words)(Path(value))
    if isinstance(value, os.PathLike) and name == "metadata":
        return os.fspath(value)
    if isinstance(value, str):
        if name in ("stop_words", "lemmas"):
            raise SettingsError(f"{name}: a str is always text. For a file, pass Path({value!r}).")
        return [value] if name in ("text_field", "start_tags", "element") else value
    if name == "stop_words" and isinstance(value, Iterable):
        return list(value)
    # A NumPy number, such as a threshold from `linspace`.
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _explain(error: msgspec.ValidationError, kind: type[msgspec.Struct], given: Any) -> str:
    """Rewords "Expected `int` >= 1 - at `$.ngram`" to lead with the option and its value."""
    found = re.fullmatch(r"(.*) - at `\$\.(\w+)(.*)`", str(error), re.DOTALL)
    if not found:
        return str(error)
    problem, name, inner = found.groups()
    if problem.startswith("Invalid enum value"):
        choices = re.findall(r"'([^']+)'", str(kind.__annotations__[name]))
        problem = f"Choose from: {', '.join(choices)}"
    shown = f"{name}{inner}" if inner else f"{name} = {given[name]!r}"
    return f"Cannot use {shown}. {problem.replace('`', '')}."
