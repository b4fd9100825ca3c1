"""Tells the words that are specific to an item from its benchmark's template.

The template is what many items repeat, such as instructions and the labels of answer choices. A
record that holds only that has leaked nothing.

Words are a template's if five items of a file share them. In a file of under ten items, half of
them suffice, but at least two.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt8s
from retold.text.characters import code_points
from retold.text.hashing import intern
from retold.text.sentences import sentence_starts_in
from retold.text.shingles import hash_runs
from retold.text.splitting import SEPARATOR
from retold.text.tokeniser import Located

TEMPLATE, SPECIFIC, CONTEXT = range(3)
"""A word's role. CONTEXT belongs to the template, but counts, because an item has too few SPECIFIC
words to be known by them alone."""
# A phrase of `_SHINGLE` words is template once `_MANY` items have it, or fewer in a tiny benchmark.
_SHINGLE, _MANY = 4, 5
# An item with fewer specific words than the first number gets context, up to the second in all.
_FEWEST_SPECIFIC, _WITH_CONTEXT = 3, 8


def roles_of(batch: Located) -> UInt8s:
    """Returns the role of each token, for the items of one benchmark."""
    bounds, is_counted = batch.tokens.bounds, _distinct_items(batch)
    items = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    item_counts = _item_counts(batch, items, is_counted)
    fewest = np.full(len(is_counted), len(is_counted))
    np.minimum.at(fewest, items, item_counts)
    many = min(_MANY, max(math.ceil(is_counted.sum() / 2), 2))
    # An item that is all put together from common parts is known by the rarest of them.
    is_specific = item_counts < np.where(fewest < many, many, 2 * fewest)[items]
    roles = np.where(is_specific, SPECIFIC, TEMPLATE).astype(np.uint8)
    specific = np.bincount(items[is_specific], minlength=len(is_counted))
    if len(sparse := np.flatnonzero((specific > 0) & (specific < _FEWEST_SPECIFIC))):
        breaks = sentence_starts_in(batch.codes, batch.origins[:-1], batch.origins[1:] - 1)
        sentences = breaks.searchsorted(batch.starts, "right")
        for first, stop in zip(bounds[sparse], bounds[sparse + 1], strict=True):
            _add_context(roles[first:stop], sentences[first:stop])
    return roles


def _distinct_items(batch: Located) -> Flags:
    """Returns a flag for each item, which is set for just one of those with equal words."""
    words, bounds = batch.tokens.hashes, batch.tokens.bounds.tolist()
    numbers = {words[i:j].tobytes(): n for n, (i, j) in enumerate(pairwise(bounds))}
    return np.isin(np.arange(len(bounds) - 1), list(numbers.values()))


def _item_counts(batch: Located, items: Int64s, is_counted: Flags) -> Int64s:
    """Returns, for each token, the most items that share one of the phrases that it is in.

    `items` has each token's item, and only those that `is_counted` flags add to a count.
    """
    item_counts = np.zeros(len(items), np.int64)
    for length, starts in _phrases(batch, items):
        numbers, firsts = intern(hash_runs(batch.tokens.hashes, length)[starts], len(starts))
        # Each phrase is packed above its item, so its distinct pairs are the items that have it.
        pairs = np.sort((numbers.astype(np.int64) << 32 | items[starts])[is_counted[items[starts]]])
        counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(firsts))
        for places in (starts + step for step in range(length)):
            item_counts[places] = np.maximum(item_counts[places], counts[numbers])
    return item_counts


def _phrases(batch: Located, items: Int64s) -> Iterator[tuple[int, Int64s]]:
    """Yields each length of phrase, with the tokens at which those phrases start.

    The phrases are all shingles within an item, and shorter labels such as "Answer:" and "B)".
    """
    yield _SHINGLE, np.flatnonzero(items[: 1 - _SHINGLE] == items[_SHINGLE - 1 :])
    codes = batch.codes
    is_end = np.isin(codes[:-1], code_points(".:?!)")) & (codes[1:] == ord(" "))
    ends = np.flatnonzero(is_end | np.isin(codes[:-1], code_points(f"\n{SEPARATOR}")))
    # A label starts at each token that has more such ends before it than the last token had.
    starts = np.flatnonzero(np.diff(ends.searchsorted(batch.starts), prepend=-1))
    lengths = np.diff(starts, append=len(items))
    yield from ((length, starts[lengths == length]) for length in range(1, _SHINGLE))


def _add_context(roles: UInt8s, sentences: Int64s) -> None:
    """Gives the role CONTEXT to the words nearest to an item's few specific ones, in place.

    In "What is the capital of Peru?", among a hundred such questions, "Peru" alone is no evidence.
    Context is taken only from the sentences with specific words, if those have enough.
    """
    specific = np.flatnonzero(roles == SPECIFIC)
    distances = np.abs(np.arange(len(roles))[:, None] - specific).min(axis=1)
    is_beside = np.isin(sentences, sentences[specific])
    if is_beside.sum() >= _FEWEST_SPECIFIC + len(specific):
        distances[~is_beside] = len(roles)
    nearest = np.argsort(distances, kind="stable")[len(specific) : _WITH_CONTEXT]
    roles[nearest[distances[nearest] < len(roles)]] = CONTEXT
