"""PAIR's limits under another preset: passages are cut down to the pairs that meet them."""

import numpy as np

from retold.model.arrays import Records
from retold.passages.field import INSIDE_DOCUMENTS, STRETCH, Scope
from retold.passages.presets import PAIR, Growth, Seeding
from retold.passages.search import Search
from retold.passages.symbols import words_of
from retold.runtime.workers import Workers
from retold.text.tokeniser import Tokens


def cut_to_limits(
    tokens: Tokens, passages: Records, limits: Growth, max_copies: int, workers: Workers
) -> Records:
    """Each passage is searched as if its two sides were the stretches of one document."""
    stretches = np.empty((len(passages), 2), STRETCH)
    stretches["document"] = stretches["series"] = np.arange(len(passages))[:, None]
    for column, side in enumerate("ba"):
        stretches["start"][:, column] = passages[f"{side}_start"]
        stretches["end"][:, column] = passages[f"{side}_end"]
    seeding = Seeding(limits.shingle, limits.shingle, 0.0)
    preset = PAIR._replace(seeding=seeding, growth=limits, overmatch=None)
    search = Search(preset, max_copies, symmetric=False)
    pairs = search.run(
        words_of(tokens), [Scope(stretches.ravel(), INSIDE_DOCUMENTS)], workers
    ).pieces
    whole, across = passages[pairs["a"]], np.ones(len(pairs), np.bool_)
    for side in "ab":
        start, end = f"{side}_start", f"{side}_end"
        across &= (whole[start] <= pairs[start]) & (pairs[end] <= whole[end])
        pairs[side] = whole[side]
    return pairs[across]
