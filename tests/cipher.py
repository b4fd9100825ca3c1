"""A made-up language, and a quick stand-in for a model that understands it."""

import re
import zlib

import numpy as np


def sentences(prose, count):
    return [f"{prose(prose.random.randint(12, 20)).capitalize()}." for _ in range(count)]


def translated(text):
    return re.sub(r"\w+", lambda word: f"{word[0]}xq", text)


class Bilingual:
    """A sentence is the sum of its longer words, in either language."""

    def __init__(self, seed=0):
        self.seed, self.read = seed, []

    def encode(self, texts):
        self.read += texts
        return [sum(map(self._word, re.findall(r"\w+", text)), np.zeros(128)) for text in texts]

    def _word(self, word):
        plain = word.lower().removesuffix("xq")
        vector = np.random.default_rng([self.seed, zlib.crc32(plain.encode())]).normal(size=128)
        return vector * (1 if len(plain) > 2 else 0.1)
