"""Summarises what the messages of each campaign have in common, for lists and reports."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retold.complaints.backend import Transaction
from retold.complaints.records import Facts, in_batches, stored_facts, stored_sets, stored_texts
from retold.model.arrays import UInt64s

_SAMPLE_SIZE = 12


@dataclass(frozen=True)
class Summary:
    number: int
    members: dict[int, Facts]
    typical: int
    """The number of the message that is most like the others, within a sample."""
    texts: dict[int, str]
    """The texts of that sample, by number."""

    def counts(self, field: str) -> Counter[str]:
        """Counts the values of a field of `Facts`. Each item of a tuple counts separately."""
        values = (getattr(facts, field) for facts in self.members.values())
        return Counter(v for one in values if one for v in ([one] if isinstance(one, str) else one))

    @property
    def first(self) -> Facts:
        return min(self.members.values(), key=lambda facts: facts.time)

    @property
    def last(self) -> Facts:
        return max(self.members.values(), key=lambda facts: facts.time)


def summaries(store: Transaction, min_size: int) -> Iterator[Summary]:
    """Yields a summary of each campaign that has at least `min_size` messages."""
    for batch in in_batches(store.campaigns()):
        members = dict(zip(batch, store.members(batch), strict=True))
        members = {campaign: group for campaign, group in members.items() if len(group) >= min_size}
        facts = stored_facts(store, [number for group in members.values() for number in group])
        # Evenly spaced members of each campaign. The step is a division that rounds up.
        sampled = [
            n for group in members.values() for n in group[:: -(-len(group) // _SAMPLE_SIZE)]
        ]
        texts = stored_texts(store, sampled)
        sets = stored_sets(store, "shingles", sampled)
        for campaign, group in members.items():
            if sample := {n: texts[n] for n in group if n in texts and n in facts}:
                typical = _most_typical({number: sets[number] for number in sample})
                yield Summary(campaign, {n: facts[n] for n in group if n in facts}, typical, sample)


def times_of_other_messages(store: Transaction, listed: list[Summary]) -> list[int]:
    """Returns the times of the messages in all campaigns that are not `listed`."""
    others = set(store.numbers()).difference(*(summary.members for summary in listed))
    return [facts.time for facts in stored_facts(store, sorted(others)).values()]


def _most_typical(sets: dict[int, UInt64s]) -> int:
    """Returns the number of the set that shares most with all sets, for its size."""
    if len(sets) < 3:
        return min(sets)
    distinct, counts = np.unique(np.concatenate(list(sets.values())), return_counts=True)
    mean_size = counts.sum() / len(sets)
    # Summing how many sets hold each of a set's shingles sums its overlaps with all of them.
    shared = {n: counts[distinct.searchsorted(shingles)].sum() for n, shingles in sets.items()}
    return max(sets, key=lambda n: shared[n] / (len(sets[n]) + mean_size or 1))
