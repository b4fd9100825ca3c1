"""Seeded filler for tests: words with a natural spread of frequencies, and no reuse by chance."""

import itertools
import random

_SYLLABLES = [c + v for c in "bdfghklmnprstvz" for v in "aeiou"]
_WORDS = [
    *_SYLLABLES[:40],
    *map("".join, itertools.islice(itertools.product(_SYLLABLES, repeat=2), 0, 3000, 3)),
    *map("".join, itertools.islice(itertools.product(_SYLLABLES, repeat=3), 0, None, 23)),
]
_CUMULATIVE = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(_WORDS))))


class Prose:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def words(self, count):
        return self.random.choices(_WORDS, cum_weights=_CUMULATIVE, k=count)

    def __call__(self, count):
        return " ".join(self.words(count))

    def reworded(self, text, share):
        """With about `share` of the inner words replaced, dropped or doubled up."""
        first, *inner, last = text.split()
        edited = [
            self(self.random.choice([0, 1, 1, 2])) if self.random.random() < share else word
            for word in inner
        ]
        return " ".join([first, *filter(None, edited), last])

    def misread(self, text, share):
        """With about `share` of the letters wrong, and some words split or joined."""
        pieces = []
        for character in text:
            roll = self.random.random()
            if character == " ":
                pieces.append("" if roll < share / 2 else " ")
            elif roll < share:
                pieces.append(self.random.choice("abcdefghijklmnopqrstuvwxyz"))
            else:
                pieces.append(f"{character} " if roll < 1.1 * share else character)
        return "".join(pieces)


def between(mark, passage, prose, before=150, after=150):
    """A document around a passage. The word `mark` on each side rules out a longer match."""
    return f"{prose(before)} {mark}opens {passage} {mark}closes {prose(after)}"
