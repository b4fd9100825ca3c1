"""The HTML report of near-duplicates. Its job is to help choose a threshold."""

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
_MATCHES_A_STEP, _GROUPS_A_STEP, _MEMBERS_A_STEP = 10, 1000, 4000
_MEMBERS_A_GROUP = 100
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
    """Of dropped documents and of groups. None if only such a run could tell."""
    matches: list[Match]
    groups: list[GroupSummary]


def dedup_page(result: Duplicates, path: Path) -> str:
    steps = [_step(result, threshold) for threshold in _thresholds(result)]
    matches = [match[:2] for match in _in_turns(step.matches for step in steps)]
    groups = [group for step in steps for group in step.groups]
    keepers = [(group.keeper,) for group in _in_turns(step.groups for step in steps)]
    compared = result.sources.affordable(matches, _COMPARED_CHARACTERS)
    opened = result.sources.affordable(keepers, _OPENED_CHARACTERS)
    documents = result.sources.documents(chain(*compared, *opened))
    named = {*chain(*matches, *keepers), *(n for group in groups for n, _ in group.weakest)}
    data = {
        "against": result.reference_count is not None and not result.is_after,
        "inputs": result.input_count,
        "steps": list(map(_step_data, steps)),
        "ids": {number: result.ids[number] for number in sorted(named)},
        "about": {number: described(own.metadata) for number, own in documents.items()},
        "openings": {number: opening(documents[number].text) for (number,) in opened},
        "sides": _sides(result, compared, documents),
    }
    return render("dedup.html", run=result, data=data)


def _thresholds(result: Duplicates) -> list[float]:
    """From the run's own up to 1, in round steps."""
    threshold = result.settings.threshold
    step = next(step for step in (1, 2, 5) if (1 - threshold) * 100 <= step * _MOST_STEPS)
    above = range(step * (math.floor(round(threshold * 100 / step, 6)) + 1), 101, step)
    return [threshold, *(percent / 100 for percent in above)]


def _step(result: Duplicates, threshold: float) -> Step:
    is_own = threshold == result.settings.threshold
    groups = result.groups if is_own else result.search.groups_at(threshold)
    if groups is None:
        return Step(threshold, None, _weakest(result.groups, threshold), [])
    largest = largest_groups(groups, _GROUPS_A_STEP, _MEMBERS_A_GROUP)
    totals = accumulate(len(group.weakest) for group in largest)
    largest = largest[: sum(total <= _MEMBERS_A_STEP for total in totals)]
    counts = int(groups.dropped.sum()), len(groups.sizes)
    return Step(threshold, counts, _weakest(groups, 0), largest)


def _weakest(groups: Groups, least: float) -> list[Match]:
    """From different groups, so that one template does not fill the page."""
    rows = np.flatnonzero(groups.dropped & (groups.similarity >= least))
    rows = rows[np.argsort(groups.similarity[rows], kind="stable")]
    rows = rows[np.sort(np.unique(groups.numbers[rows], return_index=True)[1])[:_MATCHES_A_STEP]]
    columns = groups.keepers[rows], groups.members[rows], groups.similarity[rows]
    return list(map(Match, *(own.tolist() for own in (*columns, groups.numbers[rows] + 1))))


def _step_data(step: Step) -> dict[str, Any]:
    return {
        **step._asdict(),
        "matches": [
            (*own[:2], similarity_figure(own.similarity), own.group) for own in step.matches
        ],
        "groups": [
            (*own[:3], [(member, similarity_figure(value)) for member, value in own.weakest])
            for own in step.groups
        ],
    }


def _in_turns(lists: Iterable[list[Any]]) -> Iterable[Any]:
    """So that each step gets its share of a limit."""
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _sides(
    result: Duplicates, pairs: list[tuple[int, ...]], documents: dict[int, Document]
) -> dict[str, list[list[Stretch]]]:
    """Short texts come first, and leave what they do not need of their room to the longer."""
    rules = WordRules(result.text_settings, signs=not result.settings.no_symbols)
    sides, left = {}, _INCLUDED_CHARACTERS
    pairs = sorted(pairs, key=lambda pair: max(len(documents[number].text) for number in pair))
    for done, (keeper, member) in enumerate(pairs):
        a, b = documents[keeper].text, documents[member].text
        room = left // (2 * (len(pairs) - done))
        changes = changes_between(a, b, rules, result.shingling)
        both = [stretches_of(text, own, room) for text, own in zip((a, b), changes, strict=True)]
        sides[f"{keeper} {member}"] = both
        left -= sum(len(stretch.text) for stretch in chain(*both))
    return sides


VIEWS = PLAIN._replace(files={".html": dedup_page})
