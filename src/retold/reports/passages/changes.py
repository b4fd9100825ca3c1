"""The changed words of passages, as ranges of code points for a view to mark."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retold.passages.aligner import Passages
from retold.passages.similarity import runs, twins


class Excerpt(NamedTuple):
    """One side of a passage as alternating stretches: unchanged, changed, unchanged and so on."""

    parts: list[str]
    clipped: bool


def changed_lengths(passages: Passages) -> dict[str, list[list[int]]]:
    """By side and passage, the lengths of its stretches, as in `Excerpt`, without the last."""
    (tokens, spans), result = passages.corpus.tokens_of(passages.spans), {}
    for side, side_twins in zip("ab", twins(tokens, spans), strict=True):
        passage, firsts, stops = runs(side_twins, has_twin=False)
        origin = spans[f"{side}_start"][passage]
        starts, ends = tokens.starts[origin + firsts], tokens.ends[origin + stops - 1]
        opens_passage = np.diff(passage, prepend=-1) != 0
        previous = np.where(opens_passage, tokens.starts[origin], np.roll(ends, 1))
        lengths = np.column_stack([starts - previous, ends - starts]).ravel().tolist()
        bounds = 2 * np.searchsorted(passage, np.arange(len(passages) + 1))
        result[side] = [lengths[first:stop] for first, stop in pairwise(bounds.tolist())]
    return result


def excerpts(passages: Passages, most_characters: int) -> list[tuple[Excerpt, Excerpt]]:
    sides = []
    for side, changes in changed_lengths(passages).items():
        starts, ends = passages.offsets(side)
        documents = [passages.corpus.documents[number] for number in passages.spans[side]]
        sides.append(
            [
                _excerpt(document.text[start:end], lengths, most_characters)
                for document, start, end, lengths in zip(
                    documents, starts, ends, changes, strict=True
                )
            ]
        )
    return list(zip(*sides, strict=True))


def _excerpt(text: str, lengths: list[int], most_characters: int) -> Excerpt:
    stop = len(text)
    if stop > most_characters:
        last_space = text.rfind(" ", most_characters // 2, most_characters)
        stop = last_space if last_space > 0 else most_characters
    cuts = [cut for cut in np.cumsum(lengths, dtype=np.int64).tolist() if cut < stop]
    return Excerpt([text[i:j] for i, j in pairwise([0, *cuts, stop])], stop < len(text))
