"""The options that decide what a token is and when two tokens are the same."""

import re
from typing import Annotated, Literal

import msgspec
import Stemmer
from msgspec import Meta

from retold.model.errors import SettingsError
from retold.model.option import OptionSpec
from retold.readers.tags import OmitTags, StartTags

Unit = Literal["word", "char"]
ShingleLength = Annotated[int, Meta(ge=1, le=100)]
UNIT = OptionSpec("Match words, or their letters.")
NGRAM = OptionSpec("The words or letters in a shingle.", alias="shingle_size")


def _rule(help: str, takes: str = "") -> OptionSpec:
    """PAIR's word rules have no flags."""
    return OptionSpec(help, takes=takes, flag=False)


class TextSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Rules apply in the order of these fields. Lists are held by value, so they can be stored."""

    start_tags: StartTags = ()
    omit_tags: OmitTags = ()
    word_pattern: Annotated[str | None, _rule("The regular expression of a word.")] = None
    delete_punctuation: bool = False
    """It leaves no space: `don't` is `dont`. Approximate intersection reads words so."""
    break_before_patterns: Annotated[tuple[str, ...], _rule("Split words before these.")] = ()
    break_after_patterns: Annotated[tuple[str, ...], _rule("Split words after these.")] = ()
    replacement_patterns: Annotated[
        tuple[tuple[str, str], ...],
        _rule("Pairs of pattern and replacement, for each word.", "Sequence[tuple[str, str]]"),
    ] = ()
    normalize: Annotated[
        Literal["none", "standard", "early-modern"],
        OptionSpec("none, standard (case and Unicode forms) or early-modern.", "MODE"),
    ] = "standard"
    normalize_case: Annotated[
        bool | None, _rule("Fold case. Default: unless normalize is none.")
    ] = None
    fold_marks: Annotated[bool, OptionSpec("Ignore accents and vowel points.")] = False
    omit_numerals: Annotated[bool, _rule("Delete digits.")] = False
    stop_words: Annotated[
        tuple[str, ...],
        OptionSpec("Words to pass over.", form="value or file", takes="Path | Iterable[str]"),
    ] = ()
    min_word_length: Annotated[int, Meta(ge=0), _rule("Pass over shorter words.")] = 1
    lemmas: Annotated[
        dict[str, str],
        OptionSpec(
            "Forms and their lemmas.", form="value or file", takes="Path | Mapping[str, str]"
        ),
    ] = msgspec.field(default_factory=dict)
    stem: Annotated[
        str | None, OptionSpec("Compare stems: english, german, … or none.", "LANGUAGE")
    ] = None

    def __post_init__(self) -> None:
        if self.word_pattern is not None:
            _check_pattern("word_pattern", self.word_pattern)
        for option in ("break_before_patterns", "break_after_patterns"):
            for pattern in getattr(self, option):
                _check_pattern(option, pattern)
        for pattern, replacement in self.replacement_patterns:
            _check_pattern("replacement_patterns", pattern, replacement)
        if self.stem_language:
            _check_language(self.stem_language)

    @property
    def folds_case(self) -> bool:
        return self.normalize != "none" if self.normalize_case is None else self.normalize_case

    @property
    def stem_language(self) -> str | None:
        language = (self.stem or "none").lower()
        return None if language == "none" else language


class ShingleSettings(msgspec.Struct, frozen=True, kw_only=True):
    unit: Annotated[Unit, UNIT] = "word"
    ngram: Annotated[ShingleLength, NGRAM] = 5

    @property
    def batch_characters(self) -> int:
        """Small enough for a batch's arrays to be reused by the next."""
        return 3_000_000 if self.unit == "word" else 400_000


def _check_pattern(option: str, pattern: str, replacement: str = "") -> None:
    try:
        re.compile(pattern).sub(replacement, "")
    except (re.error, IndexError) as error:
        raise SettingsError(f"{option}: cannot use {pattern!r}: {error}.") from None


def _check_language(language: str) -> None:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        known = ", ".join(Stemmer.algorithms())
        raise SettingsError(f"No stemmer for {language!r}. Choose from: none, {known}.") from None
