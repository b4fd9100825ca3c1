"""The options that decide what a token is and when two tokens are the same."""

import re
from typing import Annotated, Literal

import msgspec
import Stemmer

from retold.model.errors import SettingsError
from retold.readers.tags import OmittedSpan, Tag


class TextSettings(msgspec.Struct, frozen=True, kw_only=True):
    """Rules apply in the order of these fields. Lists are held by value, so they can be stored."""

    start_tags: tuple[Tag, ...] = ()
    omit_tags: tuple[OmittedSpan, ...] = ()
    word_pattern: str | None = None
    delete_punctuation: bool = False
    """It leaves no space: `don't` is `dont`. Approximate intersection reads words so."""
    break_before_patterns: tuple[str, ...] = ()
    break_after_patterns: tuple[str, ...] = ()
    replacement_patterns: tuple[tuple[str, str], ...] = ()
    normalize: Literal["none", "standard", "early-modern"] = "standard"
    normalize_case: bool | None = None
    """Left unset, case is folded unless `normalize` is "none"."""
    fold_marks: bool = False
    omit_numerals: bool = False
    stop_words: tuple[str, ...] = ()
    min_word_length: Annotated[int, msgspec.Meta(ge=0)] = 1
    lemmas: dict[str, str] = msgspec.field(default_factory=dict)
    stem: str | None = None

    def __post_init__(self) -> None:
        if self.word_pattern is not None:
            _check_pattern("word_pattern", self.word_pattern)
        for pattern in self.break_before_patterns:
            _check_pattern("break_before_patterns", pattern)
        for pattern in self.break_after_patterns:
            _check_pattern("break_after_patterns", pattern)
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
