"""Finds the campaigns or messages that are like a set of shingles, without reading long postings.

The results are exact. This is the prefix filter of `duplicates`, adapted to a store that cannot
keep one global order of shingles. A set's *core* is any subset as large as its prefix would be. If
two sets are similar, the core of the smaller one must intersect the other, whichever shingles that
core is made of. A new message therefore looks up all its shingles in the templates' cores, and its
own core in the rest of the templates. Cores are made of rare shingles, so the postings of a footer
that thousands of campaigns share are never read.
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
"""A limit that is never reached, for asking for all postings or all campaigns."""
_SHORT_POSTINGS = 24
"""Postings up to this long are read without looking for rarer shingles."""
_CORE_SLACK = 0.05
"""A core is sized for a threshold that is lower by this much.

A true match then hits it many times, so candidates with a few chance hits can be dropped.
"""
_ROUNDING = 1e-9


class Match(NamedTuple):
    campaign: int
    """The best campaign's number, or 0 if no template reaches the threshold."""
    similarity: float | None
    template: UInt64s
    core: Flags
    """Which of the message's shingles form its core, should it start a campaign."""


def best_campaign(
    store: Transaction, shingles: UInt64s, threshold: float, last: int = ALL
) -> Match:
    """Returns the most similar campaign with a number up to `last`; of equals, the oldest."""
    size, slack = len(shingles), min(_CORE_SLACK, threshold)
    measure, looser = Measure.dice(threshold), Measure.dice(threshold - slack)
    # The first shingles serve as the core, unless some postings turn out to be long.
    core = np.arange(size) < prefix_size(size, looser.min_overlap_with_larger(size))
    found = store.postings(
        np.append(keys.core(shingles), keys.rest(shingles[core])), _SHORT_POSTINGS
    )
    owners = found.owners
    if found.counts.max(initial=0) > _SHORT_POSTINGS:
        holders = found.counts[:size] + store.postings(keys.rest(shingles), 0).counts
        # Moves the core's flags to the shingles that the fewest templates hold.
        core[np.argsort(holders, kind="stable")] = core.copy()
        sought = np.append(keys.core(shingles[found.counts[:size] > 0]), keys.rest(shingles[core]))
        owners = store.postings(sought, ALL).owners
    candidates, hits = np.unique(owners, return_counts=True)
    has_enough_hits = hits >= slack * measure.min_overlap(size) - _ROUNDING
    candidates = candidates[has_enough_hits & (candidates <= last)]
    best = Match(0, None, shingles[:0], core)
    for scored in _scored(store, "template", candidates.tolist(), shingles, measure):
        best = Match(*scored, core) if scored[1] > (best.similarity or 0) else best
    return best


def similar_messages(store: Transaction, shingles: UInt64s, threshold: float) -> dict[int, float]:
    """Returns the similarity of each message that reaches the threshold, by its number.

    To find candidates, the commonest shingles are assumed to be shared rather than looked up.
    """
    measure, holders = Measure.dice(threshold), holder_counts(store, shingles)
    size, least = len(shingles), measure.min_overlap(len(shingles))
    sought = max(prefix_size(size, least), int(np.count_nonzero(holders <= _SHORT_POSTINGS)))
    prefix = shingles[np.argsort(holders)[:sought]]
    candidates = messages_with(store, prefix, least - (size - sought))
    return {n: dice for n, dice, _ in _scored(store, "shingles", candidates, shingles, measure)}


def holder_counts(store: Transaction, shingles: UInt64s) -> Int64s:
    """Returns for each shingle how many campaigns and messages are indexed under it."""
    sought = np.concatenate([kind(shingles) for kind in (keys.core, keys.rest, keys.of_message)])
    counts: Int64s = store.postings(sought, 0).counts.reshape(3, -1).sum(axis=0)
    return counts


def messages_with(store: Transaction, shingles: UInt64s, least: int) -> list[int]:
    """Returns the messages that hold at least `least` of the shingles, ascending.

    The result may include others too. A message's hits are its own plus its template's.
    """
    if store.version() < VERSION:  # its postings come from the older rules for shingles
        return store.numbers()
    message_hits = _hits(store, keys.of_message(shingles))
    template_hits = _hits(store, keys.of_any_template(shingles))
    campaigns = [campaign for campaign, hits in template_hits.items() if hits >= least]
    numbers = {number for members in store.members(campaigns) for number in members}
    most = max(template_hits.values(), default=0)
    unsure = [n for n, hits in message_hits.items() if hits + most >= least and n not in numbers]
    for number, campaign in zip(unsure, store.campaigns_of(unsure), strict=True):
        if campaign and message_hits[number] + template_hits.get(campaign, 0) >= least:
            numbers.add(number)
    return sorted(numbers)


def _hits(store: Transaction, sought: UInt64s) -> dict[int, int]:
    """Returns for each owner how many of the `sought` keys it is indexed under."""
    owners, hits = np.unique(store.postings(sought, ALL).owners, return_counts=True)
    return dict(zip(owners.tolist(), hits.tolist(), strict=True))


def _scored(
    store: Transaction, kind: Blob, numbers: Sequence[int], shingles: UInt64s, measure: Measure
) -> Iterator[tuple[int, float, UInt64s]]:
    """Yields the number, similarity and shingles of each stored set that reaches the threshold.

    `shingles` must be sorted.
    """
    for batch in in_batches(numbers):
        sets = list(map(keys.unpacked, store.blobs(kind, batch)))
        bounds = bounds_of(list(map(len, sets)))
        shared = count_shared(shingles, bounds, np.concatenate(sets))
        scores = measure.scores(shared, len(shingles), np.diff(bounds))
        yield from (row for row in zip(batch, scores.tolist(), sets, strict=True) if row[1])
