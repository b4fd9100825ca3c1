"""Finds what a set of shingles is like, exactly, without following long postings.

This is the prefix filter of `duplicates`, where a store cannot keep one order of shingles: the core
of the smaller set must meet the other set, whichever shingles that core is made of. A new message
so looks for all its shingles in the templates' cores, and for its own core in their rest. Cores are
chosen to be rare, so a footer that thousands of campaigns share is never followed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from retold.complaints import keys
from retold.complaints.backend import VERSION, Blob, Transaction
from retold.complaints.records import in_batches
from retold.duplicates.prefix_filter import Measure, count_shared, prefix_size
from retold.model.arrays import Flags, Int64s, UInt64s, bounds_of

ALL = 2**31
_SHORT = 24
"""Postings up to this long are followed without looking for rarer ones."""
_SPARE = 0.05
"""A core is larger than it must be by this share. A match then meets it often, and chance once."""
_ROUNDING = 1e-9


class Match(NamedTuple):
    campaign: int
    """0 if no template reaches the threshold."""
    similarity: float | None
    template: UInt64s
    core: Flags
    """Which of the message's shingles would be its core."""


def best_campaign(
    store: Transaction, shingles: UInt64s, threshold: float, last: int = ALL
) -> Match:
    """Of those up to `last`; and of equally good ones, the oldest."""
    size, spare = len(shingles), min(_SPARE, threshold)
    measure, looser = Measure.dice(threshold), Measure.dice(threshold - spare)
    core = np.arange(size) < prefix_size(size, looser.least_with_larger(size))
    found = store.postings(np.append(keys.core(shingles), keys.rest(shingles[core])), _SHORT)
    owners = found.owners
    if found.counts.max(initial=0) > _SHORT:
        holders = found.counts[:size] + store.postings(keys.rest(shingles), 0).counts
        core[np.argsort(holders, kind="stable")] = core.copy()
        sought = np.append(keys.core(shingles[found.counts[:size] > 0]), keys.rest(shingles[core]))
        owners = store.postings(sought, ALL).owners
    candidates, hits = np.unique(owners, return_counts=True)
    is_met = hits >= spare * measure.least_with_any(size) - _ROUNDING
    candidates = candidates[is_met & (candidates <= last)]
    best = Match(0, None, shingles[:0], core)
    for scored in _scored(store, "template", candidates.tolist(), shingles, measure):
        best = Match(*scored, core) if scored[1] > (best.similarity or 0) else best
    return best


def similar_messages(store: Transaction, shingles: UInt64s, threshold: float) -> dict[int, float]:
    """By number. The commonest shingles are taken as shared rather than looked up."""
    measure, holders = Measure.dice(threshold), holder_counts(store, shingles)
    size, least = len(shingles), measure.least_with_any(len(shingles))
    sought = max(prefix_size(size, least), int(np.count_nonzero(holders <= _SHORT)))
    prefix = shingles[np.argsort(holders)[:sought]]
    candidates = messages_with(store, prefix, least - (size - sought))
    return {n: dice for n, dice, _ in _scored(store, "shingles", candidates, shingles, measure)}


def holder_counts(store: Transaction, shingles: UInt64s) -> Int64s:
    sought = np.concatenate([kind(shingles) for kind in (keys.core, keys.rest, keys.own)])
    counts: Int64s = store.postings(sought, 0).counts.reshape(3, -1).sum(axis=0)
    return counts


def messages_with(store: Transaction, shingles: UInt64s, least: int) -> list[int]:
    """Ascending: all that have `least` of the shingles, and some that have not."""
    if store.version() < VERSION:  # its postings are those of texts as they were read then
        return store.numbers()
    own = _hits(store, keys.own(shingles))
    shared = _hits(store, keys.of_any_template(shingles))
    campaigns = [campaign for campaign, hits in shared.items() if hits >= least]
    numbers = {number for members in store.members(campaigns) for number in members}
    most = max(shared.values(), default=0)
    unsure = [n for n, hits in own.items() if hits + most >= least and n not in numbers]
    for number, campaign in zip(unsure, store.campaigns_of(unsure), strict=True):
        if campaign and own[number] + shared.get(campaign, 0) >= least:
            numbers.add(number)
    return sorted(numbers)


def _hits(store: Transaction, sought: UInt64s) -> dict[int, int]:
    owners, hits = np.unique(store.postings(sought, ALL).owners, return_counts=True)
    return dict(zip(owners.tolist(), hits.tolist(), strict=True))


def _scored(
    store: Transaction, kind: Blob, numbers: Sequence[int], shingles: UInt64s, measure: Measure
) -> Iterator[tuple[int, float, UInt64s]]:
    """`shingles` are sorted."""
    for batch in in_batches(numbers):
        sets = list(map(keys.unpacked, store.blobs(kind, batch)))
        bounds = bounds_of(list(map(len, sets)))
        shared = count_shared(shingles, bounds, np.concatenate(sets))
        scores = measure.scores(shared, len(shingles), np.diff(bounds))
        yield from (row for row in zip(batch, scores.tolist(), sets, strict=True) if row[1])
