"""Moves the ends of reworded passages out to a nearby sentence break.

People reword whole sentences, and the first and last words are as likely to change as any.
"""

import re

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.corpus import Corpus

_SENTENCE_BREAK = re.compile(r"[.!?…؟।]\S{0,3}\s|[。！？]|\n[ \t\r]*\n")
# An end that is verbatim for this many words was copied, not reworded, and is right as it is.
_VERBATIM_END = 8


def snap(corpus: Corpus, passages: Records, stretches: Records, reach: int) -> None:
    """Works in place, on passages measured in tokens. None leaves its stretch."""
    words = corpus.tokens.words
    # Moving the ends of a repeat inside one document could make its sides overlap.
    two_documents = passages["a"] != passages["b"]
    for end, outwards in (("start", -1), ("end", 1)):
        inside = np.arange(_VERBATIM_END) if end == "start" else -1 - np.arange(_VERBATIM_END)
        a, b = (words[_clipped(passages, side, end, inside)] for side in "ab")
        reworded = np.flatnonzero((a != b).any(axis=1) & two_documents)
        for side in "ab":
            edges, documents = passages[f"{side}_{end}"], passages[side]
            stretch = np.searchsorted(stretches["end"], passages[f"{side}_start"], "right")
            limits = stretches[end][stretch]
            for n in reworded.tolist():
                places = range(edges[n], edges[n] + outwards * (reach + 1), outwards)
                edges[n] = _first_break(corpus, documents[n], places, limits[n])


def _clipped(passages: Records, side: str, end: str, steps: Int64s) -> Int64s:
    """The places so many steps from one end, but none outside the passage."""
    starts, ends, own = (passages[f"{side}_{name}"][:, None] for name in ("start", "end", end))
    places: Int64s = np.clip(own + steps, starts, ends - 1)
    return places


def _first_break(corpus: Corpus, document: int, places: range, limit: int) -> int:
    """Place p lies between tokens p - 1 and p. Without a break, the end stays where it is."""
    tokens, text = corpus.tokens, corpus.documents[document].text
    for place in places:
        if place == limit or _SENTENCE_BREAK.search(
            text[tokens.ends[place - 1] : tokens.starts[place]]
        ):
            return place
    return places.start
