"""The benchmarks' items, laid out to be looked up by their shingles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.leaks.templates import CONTEXT, OWN, TEMPLATE, roles_of
from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt64s, bounds_of
from retold.text.rules import WordRules
from retold.text.shingles import hash_runs
from retold.text.tokeniser import locate_tokens

SHINGLE, SHORT_SHINGLE = 4, 3
_SHORT_ITEM = 12
_SURE_WORDS, _FEWEST_WITH_CHANGES = 13, 8
_COPIES_IN_AN_ITEM = 4
_FILTER_BITS_A_SEED = 6


class Items(NamedTuple):
    """Item i has the words `bounds[i]` to `bounds[i + 1]`."""

    bounds: Int64s
    words: UInt64s
    roles: UInt8s
    own: Int64s
    context: Int64s
    """With `own`, by item, how many words have that role."""
    needed: Int64s
    """How many of those a record must hold."""
    shingles: Int64s
    """By item, the length of its seeds."""


class Seeds(NamedTuple):
    """By ascending hash, the shingles that hold an own word."""

    hashes: UInt64s
    items: Int32s
    places: Int32s
    lengths: Int64s
    """The distinct ones."""
    filter: Flags
    """By its low bits, whether a hash may be among them."""


class Words(NamedTuple):
    """Of one item, in code points."""

    starts: Int32s
    ends: Int32s


def items_of(
    benchmarks: Sequence[Sequence[str]], rules: WordRules, min_share: float
) -> tuple[Items, Words]:
    sizes, words, roles, starts, ends = [], [], [], [], []
    for texts in benchmarks:
        batch = locate_tokens(texts, rules)
        sizes.append(np.diff(batch.tokens.bounds))
        origins = batch.origins[:-1].repeat(sizes[-1]).astype(np.int32)
        words.append(batch.tokens.hashes)
        roles.append(roles_of(batch))
        starts.append(batch.starts - origins)
        ends.append(batch.ends - origins)
    bounds, all_roles = bounds_of(np.concatenate(sizes)), np.concatenate(roles)
    own, context = (np.diff(bounds_of(all_roles == role)[bounds]) for role in (OWN, CONTEXT))
    counted = own + context
    shingles = np.where(counted < _SHORT_ITEM, np.minimum(counted, SHORT_SHINGLE), SHINGLE)
    needed = _needed(counted, min_share)
    items = Items(bounds, np.concatenate(words), all_roles, own, context, needed, shingles)
    return items, Words(np.concatenate(starts), np.concatenate(ends))


def _needed(counted: Int64s, min_share: float) -> Int64s:
    """A few words meet by chance, so a short item may lack half as many, and the shortest none."""
    usual, strict = (np.ceil(counted * share - 1e-9) for share in (min_share, (1 + min_share) / 2))
    needed = np.maximum(usual, np.minimum(strict, _SURE_WORDS)).astype(np.int64)
    return np.where(counted < _FEWEST_WITH_CHANGES, counted, needed)


def seeds_of(items: Items) -> Seeds:
    owner = np.arange(len(items.own)).repeat(np.diff(items.bounds))
    lengths, evidence = np.unique(items.shingles[items.own > 0]), bounds_of(items.roles == OWN)
    found = [(np.empty(0, np.uint64), np.empty(0, np.int64))]
    for length in lengths.tolist():
        hashes = hash_runs(items.words, length)
        first = owner[: len(hashes)]
        is_seed = (first == owner[length - 1 :]) & (items.shingles[first] == length)
        is_seed &= evidence[length:] > evidence[: len(hashes)]
        found.append((hashes[is_seed], np.flatnonzero(is_seed)))
    hashes, places = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((places, hashes))
    hashes, places = hashes[order], places[order]
    # A row of zeros in an item would otherwise meet each zero of a record at each of its own.
    most, is_kept = _COPIES_IN_AN_ITEM, np.ones(len(hashes), np.bool_)
    is_kept[most:] = (hashes[most:] != hashes[:-most]) | (
        owner[places[most:]] != owner[places[:-most]]
    )
    hashes, places = hashes[is_kept], places[is_kept]
    filter = np.zeros(1 << min(len(hashes).bit_length() + _FILTER_BITS_A_SEED, 27), np.bool_)
    filter[hashes & np.uint64(len(filter) - 1)] = True
    return Seeds(hashes, owner[places].astype(np.int32), places.astype(np.int32), lengths, filter)


def evidence_of(items: Items, words: Words, item: int) -> tuple[Flags, Words]:
    """Which of an item's words are not merely its template's, and where they all stand."""
    own = slice(items.bounds[item], items.bounds[item + 1])
    return items.roles[own] != TEMPLATE, Words(words.starts[own], words.ends[own])
