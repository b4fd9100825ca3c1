"""Chooses each printing's parent: turns the evidence into probabilities, and those into trees.

An undated printing is placed by its wording, and is never the source of the earliest dated one.
Between equal or overlapping dates with no earlier printing, the confidence is about a half, or what
the overlap allows.
"""

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records
from retold.reprints.loss import doubts
from retold.reprints.periods import Periods, chance_earlier
from retold.runtime.components import root, unite
from retold.runtime.kernel import kernel

DESCENT = np.dtype([("parent", "i8"), ("runner_up", "i8"), ("confidence", "f8"), ("changes", "i4")])
"""The choice for one printing. A parent or runner-up of -1 means none."""

# The cost in nats of a change undone, and of a reading lacked.
_UNDONE_COST, _LACKED_COST = 4.2, 2.5
_FIRST_UNDONE_DISCOUNT = 0.35
"""The first change that seems undone counts for less, since it may be a bad misreading."""
_RANK_EXPONENT = 0.35
"""Favours earlier candidates, since a later one may have a change that OCR errors hide."""
_USUAL_COST = 3.0
"""If even the best candidate costs more, as between long revisions, differences count for less."""
_NO_CANDIDATE, _FIRST_IS_LOST = 0.01, 0.06
"""The odds that no candidate is the parent; and what is added to those for the earliest one.

They serve the choice, so that one family's tree does not depend on the losses of the others.
"""
_STOCK_PHRASE = 12
"""So many shared words are as likely to be a formula that everyone used as to be copied."""
_LEAST_CHANCE_EARLIER = 0.2


def choose_parents(candidates: Records, periods: Periods, unexplained: float) -> Records:
    """Returns a `DESCENT` record for each printing of some whole families.

    `candidates` are their `CANDIDATE` records, by child and then by date. `unexplained` is the
    job's `share_unexplained`, on which only the confidence depends.
    """
    descent = np.zeros(len(periods.start), DESCENT)
    descent["parent"] = descent["runner_up"] = -1
    if not len(candidates):
        return descent
    child, parent = candidates["child"].copy(), candidates["parent"].copy()
    # Each child's candidates are one group. `reduceat(x, firsts)[group]` gives every row its
    # group's total.
    firsts = np.flatnonzero(np.diff(child, prepend=-1))
    group = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(child)))
    earlier = chance_earlier(periods.of(parent), periods.of(child))
    rank = np.arange(len(group)) - firsts[group]
    shares = _shares(candidates, earlier, rank, firsts, group)

    # The text says which printings are close. Only a date says which way the copying went.
    ends, is_dated = periods.end[parent], np.isfinite(periods.start)
    is_new_date = np.append(True, (ends[1:] != ends[:-1]) | (child[1:] != child[:-1]))
    # The probability that any candidate precedes the child. Candidates of one date count once.
    has_earlier = 1 - np.multiply.reduceat(1 - earlier * is_new_date, firsts)[group]
    has_dated_source = np.logical_or.reduceat(is_dated[parent] & (earlier == 1), firsts)[group]
    # A dated child takes an undated parent only if some dated candidate surely precedes it. An
    # undated child needs a candidate that is numbered before it, so the first stays a root.
    is_allowed = (has_earlier >= _LEAST_CHANCE_EARLIER) & np.where(
        is_dated[child],
        is_dated[parent] | has_dated_source,
        child > np.minimum.reduceat(parent, firsts)[group],
    )

    def chances_with(doubt: Floats) -> Floats:
        odds = 1 + doubt + (_STOCK_PHRASE / np.maximum(candidates["shared"], 1)) ** 2
        chances = _without_mutual_parents(child, parent, shares / odds, is_allowed, group)
        return chances.clip(max=has_earlier)

    chances = chances_with(_NO_CANDIDATE + _FIRST_IS_LOST * (rank == 0))
    rivals = np.bincount(group)[group] - 1
    is_in_order = np.logical_and.reduceat(earlier == 1, firsts)[group]
    confidence = chances_with(doubts(candidates, rank, rivals, is_in_order, unexplained))
    order = np.lexsort((parent, -child, -chances.round(6)))
    taken = grow_trees(child, parent, order[is_allowed[order]], len(descent))
    descent["parent"][child[taken]] = parent[taken]
    descent["confidence"][child[taken]] = confidence[taken].round(3)
    descent["changes"][child[taken]] = candidates["changes"][taken]
    # The runner-up is the likeliest candidate not taken that is not the printing's own child.
    others = order[~taken[order] & (descent["parent"][parent[order]] != child[order])]
    with_others, best = np.unique(child[others], return_index=True)
    descent["runner_up"][with_others] = parent[others[best]]
    return descent


def _shares(
    candidates: Records, earlier: Floats, rank: Int64s, firsts: Int64s, group: Int64s
) -> Floats:
    """Returns the probability that each candidate is the parent, if any is: a softmax of costs.

    `earlier` is the probability that it appeared before the child.
    """
    undone = candidates["undone"].astype(float)
    costs = (
        _UNDONE_COST * undone**2 / (undone + _FIRST_UNDONE_DISCOUNT)
        + _LACKED_COST * candidates["lacked"]
    )
    least = np.minimum.reduceat(costs, firsts)[group]
    odds = (
        earlier
        * np.exp((least - costs) / np.sqrt(1 + least / _USUAL_COST))
        / (1 + rank) ** _RANK_EXPONENT
    )
    shares: Floats = odds / np.add.reduceat(odds, firsts)[group]
    return shares


def _without_mutual_parents(
    child: Int64s, parent: Int64s, chances: Floats, is_allowed: Flags, group: Int64s
) -> Floats:
    """Returns the probabilities, given that two printings cannot both be the other's parent.

    That case arises where their dates leave their order open.
    """
    # Finds each link's reverse, by a binary search among the packed (child, parent) pairs.
    keys, wanted = child << 32 | parent, parent << 32 | child
    order = np.argsort(keys)
    reverse = order[np.minimum(keys[order].searchsorted(wanted), len(keys) - 1)]
    clash = chances * chances[reverse] * ((keys[reverse] == wanted) & is_allowed[reverse])
    rest: Floats = (chances - clash) / (1 - np.bincount(group, clash)[group])
    return rest


def grow_trees(child: Int64s, parent: Int64s, order: Int64s, count: int) -> Flags:
    """Takes each link in `order` whose child has no parent yet, unless it would close a cycle.

    Returns a flag for each link.
    """
    taken = np.zeros(len(child), np.bool_)
    _take_links(child, parent, order, np.arange(count), np.zeros(count, np.bool_), taken)
    return taken


@kernel
def _take_links(
    child: Int64s, parent: Int64s, order: Int64s, tree: Int64s, has_parent: Flags, taken: Flags
) -> None:
    """Fills `taken` with the links that `grow_trees` accepts, as Kruskal's algorithm would.

    Of the links 1 → 0, 0 → 1 and 1 → 2, from child to parent, only the first is taken: the second
    closes a cycle, and the third gives 1 a second parent. `tree` is a union-find forest of the
    printings, so the cost is nearly linear.
    """
    for link in order:
        if not has_parent[child[link]] and root(tree, child[link]) != root(tree, parent[link]):
            unite(tree, child[link], parent[link])
            taken[link] = has_parent[child[link]] = True
