"""Cuts a text into the sentences that the model reads."""

from collections.abc import Iterator

import numpy as np

from retold.model.arrays import Flags, Int32s, Records, concatenated_ranges
from retold.text.sentences import sentence_starts

SENTENCE = np.dtype([("first", "i4"), ("stop", "i4"), ("start", "i4"), ("end", "i4")])
"""A sentence's range in tokens (`first`, `stop`) and in code points (`start`, `end`)."""
SHORTEST_SOUGHT = 6
"""The fewest tokens in a sentence that is searched for. A shorter one is like too many others, and
only matches beside longer ones."""
# The model reads only about 128 pieces of words, so a longer sentence is cut into equal parts.
_LONGEST = 100


def sentences_of(text: str, offsets: Int32s) -> Records:
    """The SENTENCE records of a stretch of `text`. `offsets` has each token's start and end."""
    if not len(offsets):
        return np.empty(0, SENTENCE)
    starts, origin = offsets[:, 0], int(offsets[0, 0])
    breaks = starts.searchsorted(origin + sentence_starts(text[origin : int(offsets[-1, 1])]))
    bounds = np.unique([0, *breaks.tolist(), len(starts)])
    lengths = np.diff(bounds)
    # A long sentence becomes `parts` pieces, and `part` numbers the pieces of each from 0.
    parts = -(-lengths // _LONGEST)
    part = concatenated_ranges(np.zeros_like(parts), parts)
    sentences = np.empty(len(part), SENTENCE)
    sentences["first"] = bounds[:-1].repeat(parts) + part * lengths.repeat(parts) // parts.repeat(
        parts
    )
    sentences["stop"] = np.append(sentences["first"][1:], len(starts))
    sentences["start"] = starts[sentences["first"]]
    # The end takes in one more character, the closing punctuation, unless the next sentence has it.
    limits = np.append(sentences["start"][1:], len(text))
    sentences["end"] = np.minimum(offsets[sentences["stop"] - 1, 1] + 1, limits)
    return sentences


def texts_of(text: str, sentences: Records) -> Iterator[str]:
    """Yields the text of each sentence, with white space collapsed."""
    places = zip(sentences["start"].tolist(), sentences["end"].tolist(), strict=True)
    return (" ".join(text[start:end].split()) for start, end in places)


def is_sought(sentences: Records) -> Flags:
    """For each sentence, whether it is long enough to be searched for."""
    sought: Flags = sentences["stop"] - sentences["first"] >= SHORTEST_SOUGHT
    return sought
