"""The word rules, which decide when two words count as the same: case, spelling, stems and so on.

They run in plain Python, once for each distinct word of a batch.
"""

import copy
import functools
import re
from collections.abc import Callable, Iterable
from itertools import pairwise

import Stemmer

from retold.text import spelling
from retold.text.characters import classifier_for
from retold.text.settings import TextSettings

DROPPED = ""
"""The key of a word that is left out, such as a stop word."""
# Frequent words come early, so there is little to gain from a cache that forgets.
_REMEMBERED_WORDS = 100_000


class WordRules:
    """Turns words as written into keys: the forms in which they are compared.

    Args:
        signs: Whether signs and emoji are tokens too. A `word_pattern` has the last say on that.
        by_script: Whether to apply the rules for particular scripts: look-alikes, fillers, Thai
            and kana tokens, Arabic variants and Turkish i. Stored signatures are made without.
        splits_long_words: Whether each letter of a very long word, such as DNA, is a token.
    """

    def __init__(
        self,
        settings: TextSettings,
        signs: bool = False,
        by_script: bool = True,
        splits_long_words: bool = False,
    ) -> None:
        self.settings, self.splits_long_words = settings, splits_long_words
        default_words = settings.word_pattern is None
        self._allows_signs = default_words and not settings.delete_punctuation
        self.finds_signs = signs and self._allows_signs
        self.joins_unspaced = by_script and default_words
        self.restores_lookalikes = by_script and settings.normalize != "none"
        self.classifier = classifier_for(
            settings.word_pattern, settings.delete_punctuation, skip_fillers=by_script
        )
        self._break_before = [re.compile(pattern) for pattern in settings.break_before_patterns]
        self._break_after = [re.compile(pattern) for pattern in settings.break_after_patterns]
        self.breaks_words = bool(self._break_before or self._break_after)
        self._folds = _folds(settings, by_script)
        self._known_folds: dict[str, str] = {}
        # The lists are folded as the text is, so that their own case and spelling do not matter.
        self._stop_words = set(map(self._respell, self.folded(settings.stop_words)))
        forms = map(self._respell, self.folded(settings.lemmas))
        self._lemmas = dict(zip(forms, self.folded(settings.lemmas.values()), strict=True))

    @property
    def keeps_ascii_words(self) -> bool:
        """Whether an ASCII word is `folded` to just that word, perhaps in lower case."""
        settings = self.settings
        return not (
            self.breaks_words
            or settings.word_pattern is not None
            or settings.delete_punctuation
            or settings.replacement_patterns
            or settings.omit_numerals
        )

    @property
    def reduces_words(self) -> bool:
        """Whether `reduced` changes or drops any word."""
        settings = self.settings
        return bool(
            settings.normalize == "early-modern"
            or settings.stop_words
            or settings.min_word_length > 1
            or settings.lemmas
            or settings.stem_language
        )

    def with_signs(self) -> "WordRules":
        """Returns a copy of these rules, as if `signs` had been given."""
        rules = copy.copy(self)
        rules.finds_signs = self._allows_signs
        return rules

    def pieces(self, word: str) -> list[tuple[int, int]]:
        """Returns the ranges into which the break patterns cut a word."""
        cuts = {0, len(word)}
        cuts.update(match.start() for rule in self._break_before for match in rule.finditer(word))
        cuts.update(match.end() for rule in self._break_after for match in rule.finditer(word))
        return list(pairwise(sorted(cuts)))

    def keys(self, words: Iterable[str]) -> list[str]:
        """Returns the key of each word, or DROPPED."""
        return self.reduced(self.folded(words))

    def reduced(self, keys: list[str]) -> list[str]:
        """Returns the keys of folded words, after stop words, lemmas, stems and old spelling."""
        settings = self.settings
        if self._stop_words:
            keys = [DROPPED if self._respell(key) in self._stop_words else key for key in keys]
        if settings.min_word_length > 1:
            keys = [key if len(key) >= settings.min_word_length else DROPPED for key in keys]
        if self._lemmas:
            keys = [key and self._lemmas.get(self._respell(key), key) for key in keys]
        if settings.stem_language:
            # Threads cannot share a stemmer, and its cache would only slow distinct words.
            stems = Stemmer.Stemmer(settings.stem_language, 0).stemWords(keys)
            keys = [stem or key for stem, key in zip(stems, keys, strict=True)]
        # Last, because stemmers and length limits expect real spelling.
        return list(map(self._respell, keys)) if settings.normalize == "early-modern" else keys

    def folded(self, words: Iterable[str]) -> list[str]:
        """Applies the folds to each word.

        A plain ASCII word mostly needs no more than lower case.
        """
        settings = self.settings
        if settings.replacement_patterns or settings.omit_numerals:
            return list(map(self._fold_fully, words))
        fold_ascii = str.lower if settings.folds_case else str
        return [
            fold_ascii(w) if w.isascii() and w.isalnum() else self._fold_fully(w) for w in words
        ]

    def _fold_fully(self, word: str) -> str:
        if (folded := self._known_folds.get(word)) is None:
            folded = word
            for fold in self._folds:
                folded = fold(folded)
            if len(self._known_folds) < _REMEMBERED_WORDS:
                self._known_folds[word] = folded
        return folded

    def _respell(self, key: str) -> str:
        return spelling.fold_early_modern(key) if self.settings.normalize == "early-modern" else key


def _folds(settings: TextSettings, by_script: bool) -> list[Callable[[str], str]]:
    """Returns the steps that normalise a word under these settings, in the order they apply."""
    folds: list[Callable[[str], str]] = [spelling.as_one_word]
    if by_script:
        folds.append(spelling.close_up)
    if settings.delete_punctuation:
        folds.append(spelling.remove_punctuation)
    folds += [
        functools.partial(re.compile(pattern).sub, replacement)
        for pattern, replacement in settings.replacement_patterns
    ]
    if settings.normalize != "none":
        folds.append(spelling.standardise)
    if settings.folds_case:
        folds.append(str.casefold if settings.normalize == "none" else spelling.fold_case)
    if by_script and settings.normalize != "none":
        folds.append(spelling.fold_arabic_variants)
        if settings.folds_case:
            folds.append(spelling.fold_turkish_i)
    if settings.fold_marks:
        folds.append(spelling.fold_marks)
    if settings.omit_numerals:
        folds.append(functools.partial(re.compile(r"\d+").sub, ""))
    return folds
