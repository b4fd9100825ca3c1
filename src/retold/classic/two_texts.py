"""Interprets the arguments that the two-text functions share: the texts, and their word options."""

import functools
import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from retold.classic.preprocessors import ClassicRules
from retold.classic.sequences import Reading, Sequences, from_texts, from_tokens
from retold.classic.settings import TOKENS, TokenSettings
from retold.model.errors import InputError, SettingsError
from retold.options.given import Options
from retold.options.shared import WORDS
from retold.readers.collection import only_document
from retold.readers.document import ReadSettings
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

Text: TypeAlias = str | os.PathLike[str]
TextOrTokens: TypeAlias = Text | Iterable[Hashable]
ONLY_TEXTS = "applies to texts, not to lists of tokens. Leave it out"


def reading_of(
    given: Options,
    sides: Sequence[Any],
    whole: bool = False,
    trimmed: bool = False,
    delete_punctuation: bool = False,
) -> Reading:
    """Returns the word rules: retold's, or ShingleCloud's if `preprocess` or `tokenizer` is given.

    Raises `SettingsError` for options that contradict each other, or do not apply to tokens.
    """
    if not (named := given.values.keys() & TOKENS.keys()):
        return Reading(_default_rules(delete_punctuation), trimmed=trimmed)
    if not are_texts(sides):  # of ready tokens, only ShingleCloud's preprocessors change any
        classic = {"preprocess", "tokenizer"}
        given.refuse(named - classic - {"stop_words"} if named & classic else named, ONLY_TEXTS)
    choice = given.settings(TokenSettings)
    text = given.settings(TextSettings, delete_punctuation=delete_punctuation)
    by_character = choice.unit == "char" or choice.tokenizer == "character"
    if choice.preprocess is None and choice.tokenizer is None:
        return Reading(WordRules(text), by_character, trimmed)
    if others := named & WORDS.keys() - {"stop_words"}:
        raise SettingsError(f"{min(others)} cannot be combined with preprocess or tokenizer.")
    if choice.tokenizer == ("word" if choice.unit == "char" else "character"):
        given.refuse(["unit"], "contradicts tokenizer. Give one")
    stop_words = text.stop_words if "stop_words" in named else None
    rules = ClassicRules(choice.preprocess or "none", whole, stop_words, by_character)
    return Reading(rules, by_character, trimmed)


def text_of(value: Any) -> Any:
    """Returns the text of a path. A string or a list of tokens is returned as it is."""
    if isinstance(value, os.PathLike):
        return only_document(Path(value), str(value), ReadSettings()).text
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise InputError(f"Pass a text, a Path or a list of tokens, not {type(value).__name__}.")
    return value


def are_texts(sides: Sequence[Any]) -> bool:
    """Whether the sides are texts rather than lists of tokens. A mixture is an error."""
    kinds = {isinstance(side, str) for side in sides}
    if len(kinds) > 1:
        raise InputError("Pass two texts or two lists of tokens, not one of each.")
    return kinds.pop()


def sequences_of(sides: Sequence[Any], reading: Reading) -> Sequences:
    if are_texts(sides):
        return from_texts(sides, reading)
    rules = reading.rules
    return from_tokens(sides, rules if isinstance(rules, ClassicRules) else None)


@functools.cache
def _default_rules(delete_punctuation: bool) -> WordRules:
    return WordRules(TextSettings(delete_punctuation=delete_punctuation))
