"""Which segments to rewrite as one.

Segments fall into tiers by size, each four times the last, and four of one tier merge. A document
is thus rewritten a few times at most, and an index has a few segments besides its full ones.
"""

from collections import defaultdict
from collections.abc import Sequence

from retold.index.catalogue import Listed

FULL_CHARACTERS = 48_000_000
"""Writing a segment takes about 15 bytes of memory for each."""
_A_TIER = 4
_TIERS = 5


def next_merge(segments: Sequence[Listed]) -> list[Listed]:
    """Empty if there is nothing to do."""
    tiers = defaultdict(list)
    for listed in segments:
        size = listed.characters + listed.documents
        tiers[sum(size * _A_TIER**n <= FULL_CHARACTERS for n in range(1, _TIERS + 1))].append(
            listed
        )
    # Tier 0 is too large to merge, and the smallest come first.
    crowded = [tier for tier, members in tiers.items() if tier and len(members) >= _A_TIER]
    return tiers[max(crowded)][:_A_TIER] if crowded else []
