"""The largest groups, as the views show them."""

from typing import NamedTuple

import numpy as np

from retold.duplicates.groups import Groups

_OPENING_CHARACTERS = 200


class GroupSummary(NamedTuple):
    number: int
    keeper: int
    dropped: int
    weakest: list[tuple[int, float]]
    """Some of the dropped documents with their similarities, the least similar first."""


def largest_groups(groups: Groups, count: int, members: int) -> list[GroupSummary]:
    summaries = []
    for number in np.argsort(-groups.sizes, kind="stable")[:count].tolist():
        rows = np.arange(*np.searchsorted(groups.numbers, [number, number + 1]))
        rows = rows[groups.members[rows] != groups.keepers[rows]]
        shown = rows[np.argsort(groups.similarity[rows], kind="stable")[:members]]
        weakest = zip(
            groups.members[shown].tolist(), groups.similarity[shown].tolist(), strict=True
        )
        summaries.append(
            GroupSummary(number + 1, int(groups.keepers[rows[0]]), len(rows), [*weakest])
        )
    return summaries


def opening(text: str) -> str:
    words = " ".join(text[: 10 * _OPENING_CHARACTERS].split())
    return words if len(words) <= _OPENING_CHARACTERS else words[:_OPENING_CHARACTERS] + "…"
