"""The ShingleCloud library's preprocessors, as word rules for the tokeniser."""

import re
from collections.abc import Iterable

import numpy as np

from retold.classic.settings import Preprocessor
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import Tokens

_BETWEEN_SPACES = r"\S+"
# Applied to a whole text, these preprocessors turn all other characters into spaces. So the
# patterns find the words of the preprocessed text in the original.
_WORDS_OF_WHOLE_TEXT = {
    "simple": "[a-zA-Z0-9äöüßÄÖÜẞ.,]+",
    "simple+stop": "[a-zA-Z0-9äöüßÄÖÜẞ.,]+",
    "eebo": "[a-zA-Z0-9ſ~|&]+",
}
_NOT_SIMPLE = re.compile("[^a-z0-9äöüß]+")
_NOT_EEBO = re.compile("[^a-z0-9]")
_LONE_LETTER = re.compile(" [a-z0-9] ")
_EEBO_SIGNS = [("ſ", "s"), ("vv", "w"), ("~", "n"), ("|", ""), ("&", "and")]
_EEBO_VOWELS = str.maketrans("u", "v", "aeioy")
_EEBO_CONSONANTS = [
    *((2 * letter, letter) for letter in "tpsrnm"),
    *[("sc", "s"), ("lsl", "l"), ("ll", "l"), ("dd", "d"), ("z", "s")],
]
_ENGLISH_STOP_WORDS = """
    a about above across after again against all almost along also although am among an and another
    any anybody anyone anything are aren't around as at be because been before behind being below
    beside besides between beyond both but by can cannot can't could couldn't d did didn't do does
    doesn't doing don't down during each either else enough even ever every everybody everyone
    everything few for from had hadn't has hasn't have haven't having he her here hers herself him
    himself his how however i if in into is isn't it its it's itself just ll m many may me might
    mine more moreover most much must my myself neither no nobody none nor not nothing now of off on
    once one ones only onto or other others our ours ourselves out over own re s same shall she
    should shouldn't since so some somebody someone something such t than that the their theirs them
    themselves then there therefore these they this those though through thus till to too toward
    towards under unless until up upon us ve very was wasn't we were weren't what whatever when
    where whether which while who whom whose why will with within without won't would wouldn't yet
    you your yours yourself yourselves
"""


class ClassicRules(WordRules):
    """Word rules that apply one of ShingleCloud's preprocessors.

    Applied to a `whole` text, a preprocessor also decides where words end, and drops some.
    Otherwise every token stays. One of which nothing is left equals only the same token; but when
    the tokens are characters, all punctuation equals a space.
    """

    def __init__(
        self,
        preprocess: Preprocessor,
        whole: bool,
        stop_words: Iterable[str] | None = None,
        by_character: bool = False,
    ) -> None:
        pattern = _WORDS_OF_WHOLE_TEXT.get(preprocess) if whole else None
        self.preprocess, self.whole, self._by_character = preprocess, whole, by_character
        if stop_words is None:
            stop_words = _ENGLISH_STOP_WORDS.split() if "stop" in preprocess else ()
        self._stop_list = {word if preprocess == "none" else word.lower() for word in stop_words}
        super().__init__(TextSettings(word_pattern=pattern or _BETWEEN_SPACES))

    def folded(self, words: Iterable[str]) -> list[str]:
        if self.preprocess == "none" and not self._stop_list:
            return list(words)
        if self.whole and self.preprocess == "simple" and not self._stop_list:
            # The splitter has already turned every other character into a space.
            return [word.lower().replace(".", "").replace(",", "") for word in words]
        if self.whole:
            return list(map(self.preprocessed, words))
        return [self.preprocessed(word) or self._stand_in(word) for word in words]

    def is_stop_word(self, token: object) -> bool:
        if self._by_character or not isinstance(token, str):
            return False
        return (token if self.preprocess == "none" else token.lower()) in self._stop_list

    def _stand_in(self, token: str) -> str:
        """Returns the key for a token of which the preprocessor leaves nothing."""
        return " " if self._by_character and not token.isalnum() else f"\0{token.lower()}"

    def preprocessed(self, text: str) -> str:
        if self.preprocess != "none":
            text = text.lower()
        if self.preprocess.startswith("simple"):
            text = _NOT_SIMPLE.sub(" ", text.replace(".", "").replace(",", ""))
        elif self.preprocess == "eebo":
            text = _eebo(text)
        return " ".join(word for word in text.split() if word not in self._stop_list)


def without_lone_letters(tokens: Tokens, extents: list[tuple[int, int]]) -> Tokens:
    """Drops one-letter words, which is the only rule of `eebo` that looks beyond a word.

    The library removes such a word together with the spaces on both its sides. So it stays at the
    edge of a text, or if the word before has just taken the only space between them. `extents` has
    the range of each text that counts.
    """
    is_lone = np.array([len(key) == 1 for key in tokens.vocabulary.keys], np.bool_)
    kept = np.ones(len(tokens.words), np.bool_)
    for (taken_to, end), first, stop in zip(
        extents, tokens.bounds, tokens.bounds[1:], strict=False
    ):
        lone = first + np.flatnonzero(is_lone[tokens.words[first:stop]])
        spans = zip(tokens.starts[lone].tolist(), tokens.ends[lone].tolist(), strict=True)
        for token, (word_start, word_end) in zip(lone.tolist(), spans, strict=True):
            if taken_to < word_start and word_end < end:
                kept[token], taken_to = False, word_end + 1
    return tokens.only(kept)


def _eebo(text: str) -> str:
    for old, new in _EEBO_SIGNS:
        text = text.replace(old, new)
    text = _NOT_EEBO.sub(" ", text).translate(_EEBO_VOWELS)
    for old, new in _EEBO_CONSONANTS:
        text = text.replace(old, new)
    return _LONE_LETTER.sub(" ", text)
