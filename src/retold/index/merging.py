"""The merge policy: chooses which segments to rewrite as one.

Segments fall into tiers by size, each four times the last, and four of one tier merge. A document
is thus rewritten a few times at most, and an index has a few segments besides its full ones.
"""

from collections import defaultdict
from collections.abc import Sequence

from retold.index.catalogue import ListedSegment

FULL_CHARACTERS = 48_000_000
"""The size of a full segment. Writing one takes about 15 bytes of memory a character."""
_MERGE_FACTOR = 4
_TIERS = 5


def next_merge(segments: Sequence[ListedSegment]) -> list[ListedSegment]:
    """Returns the segments to merge next, or an empty list if no tier has enough."""
    tiers = defaultdict(list)
    for listed in segments:
        size = listed.characters + listed.documents
        # A segment's tier is how often it could grow fourfold and still fit in a full one.
        tier = sum(size * _MERGE_FACTOR**n <= FULL_CHARACTERS for n in range(1, _TIERS + 1))
        tiers[tier].append(listed)
    # Tier 0 is too large to merge, and the smallest come first.
    mergeable = [tier for tier, members in tiers.items() if tier and len(members) >= _MERGE_FACTOR]
    return tiers[max(mergeable)][:_MERGE_FACTOR] if mergeable else []
