"""Tells an item's own words from the instructions and answer choices that its benchmark repeats."""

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

TEMPLATE, OWN, CONTEXT = range(3)
"""A word's role. Context is of the template, but is needed to tell what the own words mean."""
_SHINGLE, _MANY = 4, 5
_FEWEST_OWN, _WITH_CONTEXT = 3, 8


def roles_of(batch: Located) -> UInt8s:
    """By token, for the items of one benchmark."""
    bounds, is_counted = batch.tokens.bounds, _distinct_items(batch)
    items = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    holders, fewest = _holders(batch, items, is_counted), np.full(len(is_counted), len(is_counted))
    np.minimum.at(fewest, items, holders)
    many = min(_MANY, max(math.ceil(is_counted.sum() / 2), 2))
    # An item that is all put together from common parts is known by the rarest of them.
    is_own = holders < np.where(fewest < many, many, 2 * fewest)[items]
    roles = np.where(is_own, OWN, TEMPLATE).astype(np.uint8)
    own = np.bincount(items[is_own], minlength=len(is_counted))
    if len(sparse := np.flatnonzero((own > 0) & (own < _FEWEST_OWN))):
        breaks = sentence_starts_in(batch.codes, batch.origins[:-1], batch.origins[1:] - 1)
        sentences = breaks.searchsorted(batch.starts, "right")
        for first, stop in zip(bounds[sparse], bounds[sparse + 1], strict=True):
            _add_context(roles[first:stop], sentences[first:stop])
    return roles


def _distinct_items(batch: Located) -> Flags:
    """One of each set of copies."""
    words, bounds = batch.tokens.hashes, batch.tokens.bounds.tolist()
    numbers = {words[i:j].tobytes(): n for n, (i, j) in enumerate(pairwise(bounds))}
    return np.isin(np.arange(len(bounds) - 1), list(numbers.values()))


def _holders(batch: Located, items: Int64s, is_counted: Flags) -> Int64s:
    """By token, the most items that hold one of its phrases."""
    holders = np.zeros(len(items), np.int64)
    for length, starts in _phrases(batch, items):
        numbers, firsts = intern(hash_runs(batch.tokens.hashes, length)[starts], len(starts))
        pairs = np.sort((numbers.astype(np.int64) << 32 | items[starts])[is_counted[items[starts]]])
        counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(firsts))
        for places in (starts + step for step in range(length)):
            holders[places] = np.maximum(holders[places], counts[numbers])
    return holders


def _phrases(batch: Located, items: Int64s) -> Iterator[tuple[int, Int64s]]:
    """Lengths and starts: of all shingles, and of shorter labels such as "Answer:" and "B)"."""
    yield _SHINGLE, np.flatnonzero(items[: 1 - _SHINGLE] == items[_SHINGLE - 1 :])
    codes = batch.codes
    is_end = np.isin(codes[:-1], code_points(".:?!)")) & (codes[1:] == ord(" "))
    ends = np.flatnonzero(is_end | np.isin(codes[:-1], code_points(f"\n{SEPARATOR}")))
    starts = np.flatnonzero(np.diff(ends.searchsorted(batch.starts), prepend=-1))
    lengths = np.diff(starts, append=len(items))
    yield from ((length, starts[lengths == length]) for length in range(1, _SHINGLE))


def _add_context(roles: UInt8s, sentences: Int64s) -> None:
    """Of "What is the capital of Peru?" among a hundred such, "Peru" alone is no evidence."""
    own = np.flatnonzero(roles == OWN)
    distances = np.abs(np.arange(len(roles))[:, None] - own).min(axis=1)
    is_beside = np.isin(sentences, sentences[own])
    if is_beside.sum() >= _FEWEST_OWN + len(own):
        distances[~is_beside] = len(roles)
    nearest = np.argsort(distances, kind="stable")[len(own) : _WITH_CONTEXT]
    roles[nearest[distances[nearest] < len(roles)]] = CONTEXT
