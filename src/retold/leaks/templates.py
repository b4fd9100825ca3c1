"""Tells an item's own words from the instructions and answer choices that its benchmark repeats."""

import math

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt8s, UInt64s
from retold.text.hashing import intern
from retold.text.sentences import sentence_starts_in
from retold.text.shingles import hash_runs
from retold.text.tokeniser import Located

TEMPLATE, OWN, CONTEXT = range(3)
"""A word's role. Context is of the template, but is needed to tell what the own words mean."""
_SHINGLE, _MANY = 4, 5
_FEWEST_OWN, _WITH_CONTEXT = 3, 8


def roles_of(batch: Located) -> UInt8s:
    """By token, for the items of one benchmark."""
    bounds, words = batch.tokens
    items = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    roles = np.where(_in_template(words, bounds, items), TEMPLATE, OWN).astype(np.uint8)
    own = np.bincount(items[roles == OWN], minlength=len(bounds) - 1)
    roles[own[items] == 0] = OWN
    if len(sparse := np.flatnonzero((own > 0) & (own < _FEWEST_OWN))):
        breaks = sentence_starts_in(batch.codes, batch.origins[:-1], batch.origins[1:] - 1)
        sentences = breaks.searchsorted(batch.starts, "right")
        for first, stop in zip(bounds[sparse], bounds[sparse + 1], strict=True):
            _add_context(roles[first:stop], sentences[first:stop])
    return roles


def _in_template(words: UInt64s, bounds: Int64s, items: Int64s) -> Flags:
    """The words of shingles that many items hold. Copies of an item count once."""
    texts = [words[bounds[n] : bounds[n + 1]].tobytes() for n in range(len(bounds) - 1)]
    counts_once = np.zeros(len(texts), np.bool_)
    counts_once[list({text: n for n, text in enumerate(texts)}.values())] = True
    many = min(_MANY, max(math.ceil(counts_once.sum() / 2), 2))
    hashes = hash_runs(words, _SHINGLE)
    starts = np.flatnonzero(items[: len(hashes)] == items[_SHINGLE - 1 :])
    numbers, firsts = intern(hashes[starts], len(starts))
    holders = np.unique(
        (numbers.astype(np.int64) << 32 | items[starts])[counts_once[items[starts]]]
    )
    shared = starts[np.bincount(holders >> 32, minlength=len(firsts))[numbers] >= many]
    covered = np.zeros(len(words), np.bool_)
    covered[(shared[:, None] + np.arange(_SHINGLE)).ravel()] = True
    return covered


def _add_context(roles: UInt8s, sentences: Int64s) -> None:
    """Of "What is the capital of Peru?" among a hundred such, "Peru" alone is no evidence."""
    own = np.flatnonzero(roles == OWN)
    distances = np.abs(np.arange(len(roles))[:, None] - own).min(axis=1)
    is_beside = np.isin(sentences, sentences[own])
    if is_beside.sum() >= _FEWEST_OWN + len(own):
        distances[~is_beside] = len(roles)
    nearest = np.argsort(distances, kind="stable")[len(own) : _WITH_CONTEXT]
    roles[nearest[distances[nearest] < len(roles)]] = CONTEXT
