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
UNIT = OptionSpec("Compare texts word by word, or character by character.")
NGRAM = OptionSpec(
    "How many words or characters in a row to compare as one shingle.", alias="shingle_size"
)


def _rule(help: str, takes: str = "") -> OptionSpec:
    """Declares one of PAIR's word rules, which are keywords and settings but have no flags."""
    return OptionSpec(help, takes=takes, flag=False)


class TextSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The word rules, which apply in the order of these fields.

    Lists are held by value rather than as paths, so that they can be stored.
    """

    start_tags: StartTags = ()
    omit_tags: OmitTags = ()
    word_pattern: Annotated[str | None, _rule("Define a word by this regular expression.")] = None
    delete_punctuation: bool = False
    """Deleting leaves no space: `don't` becomes `dont`. Approximate intersection needs this."""
    break_before_patterns: Annotated[
        tuple[str, ...], _rule("Split words before each match of these patterns.")
    ] = ()
    break_after_patterns: Annotated[
        tuple[str, ...], _rule("Split words after each match of these patterns.")
    ] = ()
    replacement_patterns: Annotated[
        tuple[tuple[str, str], ...],
        _rule(
            "Rewrite each word by these pairs of pattern and replacement.",
            "Sequence[tuple[str, str]]",
        ),
    ] = ()
    normalize: Annotated[
        Literal["none", "standard", "early-modern"],
        OptionSpec(
            "Which differences to ignore: none, standard (case and Unicode forms) or "
            "early-modern (old spelling too).",
            "MODE",
        ),
    ] = "standard"
    normalize_case: Annotated[
        bool | None, _rule("Ignore case. Default: unless normalize is none.")
    ] = None
    fold_marks: Annotated[bool, OptionSpec("Ignore accents and vowel points.")] = False
    omit_numerals: Annotated[bool, _rule("Ignore digits.")] = False
    stop_words: Annotated[
        tuple[str, ...],
        OptionSpec(
            "Ignore these words when comparing.", form="value or file", takes="Path | Iterable[str]"
        ),
    ] = ()
    min_word_length: Annotated[int, Meta(ge=0), _rule("Ignore words shorter than this.")] = 1
    lemmas: Annotated[
        dict[str, str],
        OptionSpec(
            "Compare words by their lemmas, from this list of forms and lemmas.",
            form="value or file",
            takes="Path | Mapping[str, str]",
        ),
    ] = msgspec.field(default_factory=dict)
    stem: Annotated[
        str | None,
        OptionSpec(
            "Ignore word endings, with the stemmer for english, german, … or none.", "LANGUAGE"
        ),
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
        """The size of a batch: small enough for the next one to reuse the memory of its arrays."""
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
