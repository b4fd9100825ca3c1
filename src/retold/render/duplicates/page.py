"""The HTML report of near-duplicates, which helps to choose a threshold.

It shows what a run would give at each of several thresholds, called steps.

Each step has its ten weakest matches and its largest 1,000 groups, as far as 4,000 dropped
documents and 100 a group. The page holds 4 million characters of text. With `against`, the higher
steps are known however many pairs there are. Under MinHash, a run at a higher threshold may miss
other pairs.
"""

import math
from collections.abc import Iterable
from itertools import accumulate, chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from retold.duplicates.groups import Groups
from retold.model.document import Document
from retold.render.duplicates.differences import Stretch, changes_between, stretches_of
from retold.render.metadata import described, opening
from retold.render.pages import PLAIN, render
from retold.results.duplicates import Duplicates
from retold.results.groups import GroupSummary, largest_groups
from retold.results.wording import similarity_figure
from retold.text.rules import WordRules

_MOST_STEPS = 25
_MATCHES_PER_STEP, _GROUPS_PER_STEP, _MEMBERS_PER_STEP = 10, 1000, 4000
_MEMBERS_PER_GROUP = 100
_COMPARED_CHARACTERS, _OPENED_CHARACTERS, _INCLUDED_CHARACTERS = 30_000_000, 10_000_000, 4_000_000


class Match(NamedTuple):
    keeper: int
    member: int
    similarity: float
    group: int


class Step(NamedTuple):
    """What a run at one threshold gives."""

    threshold: float
    counts: tuple[int, int] | None
    """The numbers of dropped documents and of groups. None if it would take another run to know."""
    matches: list[Match]
    groups: list[GroupSummary]


def dedup_page(result: Duplicates, path: Path) -> str:
    steps = [_step(result, threshold) for threshold in _thresholds(result)]
    matches = [match[:2] for match in _interleaved(step.matches for step in steps)]
    groups = [group for step in steps for group in step.groups]
    keepers = [(group.keeper,) for group in _interleaved(step.groups for step in steps)]
    compared = result.sources.within_budget(matches, _COMPARED_CHARACTERS)
    opened = result.sources.within_budget(keepers, _OPENED_CHARACTERS)
    documents = result.sources.documents(chain(*compared, *opened))
    named = {*chain(*matches, *keepers), *(n for group in groups for n, _ in group.weakest)}
    data = {
        "against": result.reference_count is not None and not result.is_after,
        "inputs": result.input_count,
        "steps": list(map(_step_data, steps)),
        "ids": {number: result.ids[number] for number in sorted(named)},
        "about": {number: described(document.metadata) for number, document in documents.items()},
        "openings": {number: opening(documents[number].text) for (number,) in opened},
        "sides": _sides(result, compared, documents),
    }
    return render("dedup.html", run=result, data=data)


def _thresholds(result: Duplicates) -> list[float]:
    """Return the run's threshold, and round values from there up to 1."""
    threshold = result.settings.threshold
    step = next(step for step in (1, 2, 5) if (1 - threshold) * 100 <= step * _MOST_STEPS)
    above = range(step * (math.floor(round(threshold * 100 / step, 6)) + 1), 101, step)
    return [threshold, *(percent / 100 for percent in above)]


def _step(result: Duplicates, threshold: float) -> Step:
    is_run_threshold = threshold == result.settings.threshold
    groups = result.groups if is_run_threshold else result.search.groups_at(threshold)
    if groups is None:
        return Step(threshold, None, _weakest(result.groups, threshold), [])
    largest = largest_groups(groups, _GROUPS_PER_STEP, _MEMBERS_PER_GROUP)
    totals = accumulate(len(group.weakest) for group in largest)
    largest = largest[: sum(total <= _MEMBERS_PER_STEP for total in totals)]
    counts = int(groups.dropped.sum()), len(groups.sizes)
    return Step(threshold, counts, _weakest(groups, 0), largest)


def _weakest(groups: Groups, least: float) -> list[Match]:
    """Return the least similar matches that reach `least`.

    Each comes from a different group, so that one template does not fill the page.
    """
    rows = np.flatnonzero(groups.dropped & (groups.similarity >= least))
    rows = rows[np.argsort(groups.similarity[rows], kind="stable")]
    # Keep each group's first row, which is its weakest, and keep those in order.
    rows = rows[np.sort(np.unique(groups.numbers[rows], return_index=True)[1])[:_MATCHES_PER_STEP]]
    columns = groups.keepers[rows], groups.members[rows], groups.similarity[rows]
    return list(map(Match, *(column.tolist() for column in (*columns, groups.numbers[rows] + 1))))


def _step_data(step: Step) -> dict[str, Any]:
    return {
        **step._asdict(),
        "matches": [
            (*match[:2], similarity_figure(match.similarity), match.group) for match in step.matches
        ],
        "groups": [
            (*group[:3], [(member, similarity_figure(value)) for member, value in group.weakest])
            for group in step.groups
        ],
    }


def _interleaved(lists: Iterable[list[Any]]) -> Iterable[Any]:
    """Take one item from each list in turn, so that each step gets its share of a limit."""
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _sides(
    result: Duplicates, pairs: list[tuple[int, ...]], documents: dict[int, Document]
) -> dict[str, list[list[Stretch]]]:
    """Return both texts of each pair as stretches, within one budget of characters for all.

    Short texts are handled first, so that what they do not use goes to the longer ones.
    """
    rules = WordRules(result.text_settings, signs=not result.settings.no_symbols)
    sides, left = {}, _INCLUDED_CHARACTERS
    pairs = sorted(pairs, key=lambda pair: max(len(documents[number].text) for number in pair))
    for done, (keeper, member) in enumerate(pairs):
        a, b = documents[keeper].text, documents[member].text
        budget = left // (2 * (len(pairs) - done))
        changes = changes_between(a, b, rules, result.shingling)
        both = [
            stretches_of(text, spans, budget) for text, spans in zip((a, b), changes, strict=True)
        ]
        sides[f"{keeper} {member}"] = both
        left -= sum(len(stretch.text) for stretch in chain(*both))
    return sides


VIEWS = PLAIN._replace(files={".html": dedup_page})
