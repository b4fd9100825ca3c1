"""The last resort: two units that follow the same link, and share words in another order.

"Dein Name werde geheiliget" and "geheiligt werde dein Name" are too short to outweigh the gaps of
an alignment. Their words alone say enough, given their place.
"""

import numpy as np

from retold.editions.pairing import OVERLAP
from retold.editions.words import LONGEST_PIECE, Editions
from retold.model.arrays import Flags, Int32s, Records

_LEAST_SHARED = 0.25
"""Dice's coefficient, with each word weighed by its surprise."""


def fill_gaps(editions: Editions, links: Records, claimed: Flags, partner: Int32s) -> Records:
    """Updates `partner`."""
    bounds, middle, found = editions.tokens.bounds, editions.a_units, []
    is_free = np.diff(np.append(0, claimed.cumsum())[bounds]) == 0
    is_free &= (np.diff(bounds) > 0) & (np.diff(bounds) <= LONGEST_PIECE)
    units = zip(*(editions.units_at(links[f"{s}_start"]).tolist() for s in "ab"), strict=True)
    for first in [(-1, middle - 1), *sorted(set(units)), (middle, len(is_free))]:
        for step in (1, -1):
            a, b = first[0] + step, first[1] + step
            while 0 <= a < middle <= b < len(is_free) and is_free[a] and is_free[b]:
                x, y = range(*bounds[a : a + 2]), range(*bounds[b : b + 2])
                if not (pairs := _shared_words(editions, x, y)):
                    break
                for i, j in pairs:
                    partner[i], partner[j] = j, i
                is_free[a] = is_free[b] = False
                found.append((x.start, x.stop, y.start, y.stop, 0))
                a, b = a + step, b + step
    return np.array(found, OVERLAP)


def _shared_words(editions: Editions, a: range, b: range) -> list[tuple[int, int]]:
    """Empty if they are too few."""
    key, surprise = editions.words.key, editions.words.surprise
    waiting: dict[int, list[int]] = {}
    for j in reversed(b):
        waiting.setdefault(key[j], []).append(j)
    pairs = [(i, waiting[key[i]].pop()) for i in a if waiting.get(key[i])]
    shared = sum(surprise[i] + surprise[j] for i, j in pairs)
    return pairs if shared >= _LEAST_SHARED * (surprise[a].sum() + surprise[b].sum()) else []
