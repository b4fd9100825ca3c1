"""The HTML report of near-duplicates. Its job is to help choose a threshold."""

import math
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from retold.model.arrays import Int64s
from retold.render.duplicates.differences import differences
from retold.render.duplicates.largest import largest_groups, opening
from retold.render.notebook import PLAIN
from retold.render.pages import render
from retold.results.duplicates import Duplicates
from retold.results.wording import described
from retold.text.rules import WordRules

_MOST_GROUPS = 30
_MOST_MEMBERS = 20
_MATCHES_A_BAR = 10
_MOST_BARS = 25
_COMPARED_CHARACTERS = 30_000_000


@dataclass(frozen=True)
class Bar:
    least: float
    count: int
    at_least: int
    """The documents in this bar and all higher ones."""
    samples: list[int]
    """Rows of the groups: the weakest matches that `least` as a threshold would let through."""


def dedup_page(result: Duplicates, path: Path) -> str:
    groups, corpus = result.groups, result.sources.corpus
    bars = _bars(result)
    largest = largest_groups(groups, _MOST_GROUPS, _MOST_MEMBERS)
    compared = _affordable(result, bars)
    involved = [*groups.members[compared].tolist(), *groups.keepers[compared].tolist()]
    documents = result.sources.documents([*involved, *(group.keeper for group in largest)])
    texts = {number: document.text for number, document in documents.items()}
    rules = WordRules(result.text_settings, signs=not result.settings.no_symbols)
    return render(
        "dedup.html",
        run=result,
        ids=corpus.ids,
        about={number: described(document.metadata) for number, document in documents.items()},
        against=corpus.references is not None,
        dropped=int(groups.dropped.sum()),
        bars=bars,
        # Exact copies can dwarf the rest, and say nothing about the threshold.
        tallest=max([bar.count for bar in bars[:-1]] + [1]),
        sides={
            row: differences(
                texts[groups.keepers[row]], texts[groups.members[row]], rules, result.shingling
            )
            for row in compared
        },
        largest=[(group, opening(texts[group.keeper])) for group in largest],
    )


def _bars(result: Duplicates) -> list[Bar]:
    """From the threshold up in round steps. The last bar holds the similarity 1 alone."""
    groups = result.groups
    rows = np.flatnonzero(groups.dropped)
    rows = rows[np.argsort(groups.similarity[rows], kind="stable")]
    if not len(rows):
        return []
    threshold = result.settings.threshold
    step = next(step for step in (1, 2, 5) if (1 - threshold) * 100 <= step * _MOST_BARS)
    above = range(step * (math.floor(round(threshold * 100 / step, 6)) + 1), 101, step)
    edges = [threshold, *(percent / 100 for percent in above)]
    if groups.similarity[rows[0]] < threshold:  # only in connected components
        edges.insert(0, 0.0)
    firsts = [*np.searchsorted(groups.similarity[rows], edges).tolist(), len(rows)]
    return [
        Bar(least, stop - first, len(rows) - first, _one_a_group(rows[first:], groups.numbers))
        for least, first, stop in zip(edges, firsts, firsts[1:], strict=False)
    ]


def _one_a_group(rows: Int64s, numbers: Int64s) -> list[int]:
    """The first rows, from different groups, so that one template does not fill the page."""
    rows = rows[: 1000 * _MATCHES_A_BAR]
    firsts = np.sort(np.unique(numbers[rows], return_index=True)[1])
    return list(rows[firsts[:_MATCHES_A_BAR]].tolist())


def _affordable(result: Duplicates, bars: list[Bar]) -> list[int]:
    """The samples whose texts there is room to compare, taking the bars in turns."""
    in_turns = chain.from_iterable(zip_longest(*(bar.samples for bar in bars)))
    rows = np.array([row for row in dict.fromkeys(in_turns) if row is not None], np.int64)
    lengths = result.sources.corpus.lengths
    cost = lengths[result.groups.members[rows]] + lengths[result.groups.keepers[rows]]
    return list(rows[np.cumsum(cost) - cost <= _COMPARED_CHARACTERS].tolist())


VIEWS = PLAIN._replace(files={".html": dedup_page})
