"""What the functions on two texts share: their text options, and how arguments become symbols."""

import functools
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

from retold.api.options import Options, WordOptions
from retold.classic.preprocessors import ClassicRules, Preprocessor
from retold.classic.sequences import Reading, Sequences, from_texts, from_tokens
from retold.model.errors import InputError, SettingsError
from retold.readers.collection import only_document
from retold.readers.document import ReadSettings
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

Text: TypeAlias = str | os.PathLike[str]
TextOrTokens: TypeAlias = Text | Iterable[Hashable]


class PairOptions(WordOptions, total=False):
    unit: Literal["word", "char"]
    preprocess: Preprocessor
    tokenizer: Literal["word", "character", "xml"]


class _Choice(msgspec.Struct):
    unit: Literal["word", "char"] = "word"
    preprocess: Preprocessor | None = None
    tokenizer: Literal["word", "character", "xml"] | None = None


def reading_of(options: Mapping[str, Any], whole: bool, trimmed: bool = False) -> Reading:
    """retold's own words; or ShingleCloud's, if `preprocess` or `tokenizer` is given."""
    if not options:
        return Reading(default_rules(), trimmed=trimmed)
    given = Options(options, None, PairOptions.__annotations__)
    choice, text = given.settings(_Choice), given.settings(TextSettings)
    by_character = choice.unit == "char" or choice.tokenizer == "character"
    if choice.preprocess is None and choice.tokenizer is None:
        return Reading(WordRules(text), by_character, trimmed)
    if others := given.values.keys() - {*_Choice.__struct_fields__, "stop_words"}:
        raise SettingsError(f"{min(others)} cannot be combined with preprocess or tokenizer.")
    stop_words = text.stop_words if "stop_words" in given.values else None
    rules = ClassicRules(choice.preprocess or "none", whole, stop_words, by_character)
    return Reading(rules, by_character, trimmed)


def text_of(value: Any) -> Any:
    """A path's text. Anything else stays as it is."""
    if isinstance(value, os.PathLike):
        return only_document(Path(value), str(value), ReadSettings()).text
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise InputError(f"Pass a text, a Path or a list of tokens, not {type(value).__name__}.")
    return value


def are_texts(sides: Sequence[Any]) -> bool:
    kinds = {isinstance(side, str) for side in sides}
    if len(kinds) > 1:
        raise InputError("Pass two texts or two lists of tokens, not one of each.")
    return kinds.pop()


def sequences_of(sides: Sequence[Any], reading: Reading) -> Sequences:
    return from_texts(sides, reading) if are_texts(sides) else from_tokens(sides)


def share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0


@functools.cache
def default_rules(delete_punctuation: bool = False) -> WordRules:
    return WordRules(TextSettings(delete_punctuation=delete_punctuation))
