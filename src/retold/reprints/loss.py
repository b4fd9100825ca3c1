"""Estimates how many printings are lost, and so how far a chosen parent is to be doubted.

Two copies of a lost printing share its changes, and each has some of its own. So the later of them
is *unexplained*: against every candidate it has a plain change where it agrees with another. The
share of such children is about a fifth of the share of printings that are lost.
"""

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records
from retold.reprints.periods import Periods, chance_earlier

_USUAL_SHARE, _USUAL_WEIGHT = 0.03, 40
"""The share unexplained where 15% are lost. It is assumed, with the weight of so many children."""
_OF_ANY, _OF_THE_EARLIEST, _OF_THE_ONLY = 0.3, 0.65, 1.35
"""What a candidate's doubt gains for each unit of the share unexplained. These add up.

Where a family's first printing is lost, the earliest that is left is taken for the source.
"""
_OF_A_CONFLICT = 62
"""The same, if all of its plain changes are conflicts. A few among many count for little."""
_OF_AN_OBJECTION, _MOST_OBJECTIONS = 0.03, 6
"""The doubt for each change undone or reading lacked, and how many of those count."""


def count_unexplained(candidates: Records, periods: Periods) -> Int64s:
    """Returns how many children are unexplained, and how many could have shown that.

    Those have several candidates, with a plain change against each. All must be surely earlier,
    since a printing's own child shares its changes too. `candidates` are sorted by child.
    """
    firsts = np.flatnonzero(np.diff(candidates["child"], prepend=-1))
    earlier = chance_earlier(periods.of(candidates["parent"]), periods.of(candidates["child"]))
    can_show = np.logical_and.reduceat((earlier == 1) & (candidates["plain"] > 0), firsts)
    can_show &= np.diff(firsts, append=len(candidates)) > 1
    shows = can_show & np.logical_and.reduceat(candidates["conflicts"] > 0, firsts)
    return np.array([shows.sum(), can_show.sum()], np.int64)


def share_unexplained(counts: Int64s) -> float:
    """Returns the estimate from the sum of `count_unexplained` over a whole job."""
    return float((counts[0] + _USUAL_SHARE * _USUAL_WEIGHT) / (counts[1] + _USUAL_WEIGHT))


def doubts(
    candidates: Records, rank: Int64s, rivals: Int64s, is_in_order: Flags, unexplained: float
) -> Floats:
    """Returns for each candidate the odds that it only resembles the parent, which may be lost.

    `rank` is its place by date among the child's candidates, and `rivals` counts the others.
    `is_in_order` says that all are surely earlier. If not, the child's own copies may be among
    them, and what it shares with those tells nothing.
    """
    objections = np.minimum(candidates["undone"] + candidates["lacked"], _MOST_OBJECTIONS)
    conflicts = candidates["conflicts"] / np.maximum(candidates["plain"], 1)
    by_place = _OF_ANY + _OF_THE_EARLIEST * (rank == 0) + _OF_THE_ONLY * (rivals == 0)
    by_wording = unexplained * _OF_A_CONFLICT * conflicts + _OF_AN_OBJECTION * objections
    odds: Floats = unexplained * by_place + is_in_order * by_wording
    return odds
