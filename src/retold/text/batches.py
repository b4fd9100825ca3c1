"""Cuts a stream of documents into batches for the tokeniser, and joins their tokens again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from retold.model.arrays import bounds_of
from retold.text.tokeniser import Tokens, Vocabulary

# Word rules run once for each distinct word of a batch, so larger batches repeat less work.
BATCH_CHARACTERS = 3_000_000
# What each text adds to a batch's size, in characters. Even an empty text has rows of its own, such
# as a MinHash signature.
COST_OF_A_TEXT = 100


def batches(texts: Iterable[str], size: int = BATCH_CHARACTERS) -> Iterator[list[str]]:
    """Yields consecutive texts in lists of about `size` characters.

    There is always at least one batch, so that an empty corpus needs no case of its own.
    """
    batch: list[str] = []
    characters = 0
    for text in texts:
        if batch and characters + len(text) > size:
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += len(text) + COST_OF_A_TEXT
    yield batch


def concatenate(parts: Sequence[Tokens]) -> Tokens:
    """Returns the batches' tokens end to end, with their words renumbered into one vocabulary."""
    if len(parts) == 1:
        return parts[0]
    vocabulary, numbers = Vocabulary.of(
        [key for part in parts for key in part.vocabulary.keys],
        np.concatenate([part.vocabulary.hashes for part in parts]),
    )
    # The new number of word w of part n is `numbers[origins[n] + w]`.
    origins = bounds_of([len(part.vocabulary.keys) for part in parts])
    return Tokens(
        vocabulary,
        bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])),
        np.concatenate([numbers[origins[n] :].take(part.words) for n, part in enumerate(parts)]),
        np.concatenate([part.starts for part in parts]),
        np.concatenate([part.ends for part in parts]),
    )
