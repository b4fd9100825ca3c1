"""Prepares the benchmarks' items to be looked up by their shingles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retold.leaks.templates import CONTEXT, SPECIFIC, TEMPLATE, roles_of
from retold.model.arrays import Flags, Int32s, Int64s, UInt8s, UInt64s, bounds_of, sorted_distinct
from retold.text.rules import WordRules
from retold.text.shingles import hash_runs
from retold.text.tokeniser import locate_tokens

SHINGLE, SHORT_SHINGLE = 4, 3
# An item with fewer counted words than this is seeded by short shingles.
_SHORT_ITEM = 12
_SURE_WORDS, _FEWEST_WITH_CHANGES = 13, 8
_COPIES_IN_AN_ITEM = 4
# The filter has at least 2**6 flags for each seed, up to 2**27 in all, so few other hashes pass it.
_FILTER_SPARSENESS_BITS = 6


class Items(NamedTuple):
    """The words of all items, end to end. Item i has those from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Int64s
    words: UInt64s
    roles: UInt8s
    """For each word, its role: see `templates.py`."""
    specific: Int64s
    """For each item, how many of its words are SPECIFIC."""
    context: Int64s
    """For each item, how many are CONTEXT. Words of these two roles are the ones that count."""
    needed: Int64s
    """For each item, how many counted words a record must hold."""
    shingles: Int64s
    """For each item, the length of its seeds."""


class Seeds(NamedTuple):
    """The items' shingles that hold a specific word, sorted by hash."""

    hashes: UInt64s
    items: Int32s
    places: Int32s
    """Where each starts in `Items.words`."""
    lengths: Int64s
    """The distinct lengths that seeds have. Unlike the fields above, this is not a column."""
    filter: Flags
    """A Bloom filter with one probe: indexed by a hash's low bits, whether it may be a seed."""


class Words(NamedTuple):
    """The offsets of words in their own item's text, in code points."""

    starts: Int32s
    ends: Int32s


def items_of(
    benchmarks: Sequence[Sequence[str]], rules: WordRules, min_share: float
) -> tuple[Items, Words]:
    """Tokenises the items of each benchmark. Returns them all as one, and their words' offsets."""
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
    # A running count of a role, read at the items' bounds, gives its count in each item.
    specific, context = (
        np.diff(bounds_of(all_roles == role)[bounds]) for role in (SPECIFIC, CONTEXT)
    )
    counted = specific + context
    shingles = np.where(counted < _SHORT_ITEM, np.minimum(counted, SHORT_SHINGLE), SHINGLE)
    needed = _needed(counted, min_share)
    items = Items(bounds, np.concatenate(words), all_roles, specific, context, needed, shingles)
    return items, Words(np.concatenate(starts), np.concatenate(ends))


def _needed(counted: Int64s, min_share: float) -> Int64s:
    """Returns how many of its `counted` words each item needs for a match.

    That is `min_share` of them. But a few words agree by chance, so a short item may lack only half
    as many, until `_SURE_WORDS` match. The shortest items may lack none.
    """
    usual, strict = (np.ceil(counted * share - 1e-9) for share in (min_share, (1 + min_share) / 2))
    needed = np.maximum(usual, np.minimum(strict, _SURE_WORDS)).astype(np.int64)
    return np.where(counted < _FEWEST_WITH_CHANGES, counted, needed)


def seeds_of(items: Items) -> Seeds:
    item_of_word = np.arange(len(items.specific)).repeat(np.diff(items.bounds))
    lengths = sorted_distinct(items.shingles[items.specific > 0])
    specific_before = bounds_of(items.roles == SPECIFIC)
    found = [(np.empty(0, np.uint64), np.empty(0, np.int64))]
    for length in lengths.tolist():
        hashes = hash_runs(items.words, length)
        item_at_start = item_of_word[: len(hashes)]
        # A seed lies within one item, has that item's seed length, and holds a specific word.
        is_seed = item_at_start == item_of_word[length - 1 :]
        is_seed &= items.shingles[item_at_start] == length
        is_seed &= specific_before[length:] > specific_before[: len(hashes)]
        found.append((hashes[is_seed], np.flatnonzero(is_seed)))
    hashes, places = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((places, hashes))
    hashes, places = hashes[order], places[order]
    # An item keeps only a few copies of a shingle. Otherwise a row of zeros in it would give a hit
    # for each of its zeros at each zero of a record. In sorted order, a copy is one too many if the
    # seed `most` rows back has the same hash and item.
    most, is_kept = _COPIES_IN_AN_ITEM, np.ones(len(hashes), np.bool_)
    is_kept[most:] = (hashes[most:] != hashes[:-most]) | (
        item_of_word[places[most:]] != item_of_word[places[:-most]]
    )
    hashes, places = hashes[is_kept], places[is_kept]
    filter = np.zeros(1 << min(len(hashes).bit_length() + _FILTER_SPARSENESS_BITS, 27), np.bool_)
    filter[hashes & np.uint64(len(filter) - 1)] = True
    return Seeds(
        hashes, item_of_word[places].astype(np.int32), places.astype(np.int32), lengths, filter
    )


def evidence_of(items: Items, words: Words, item: int) -> tuple[Flags, Words]:
    """Returns, for each word of an item, whether it counts, and the offsets of all its words."""
    of_item = slice(items.bounds[item], items.bounds[item + 1])
    return items.roles[of_item] != TEMPLATE, Words(words.starts[of_item], words.ends[of_item])
