"""The HTML report of near-duplicates. Its job is to help choose a threshold."""

import math
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int64s, UInt64s
from retold.render.metadata import described, opening
from retold.render.pages import PLAIN, render
from retold.results.duplicates import Duplicates
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings
from retold.text.shingles import shingles, symbols_of

_MOST_GROUPS = 30
_MOST_MEMBERS = 20
_MATCHES_A_BAR = 10
_MOST_BARS = 25
_COMPARED_CHARACTERS = 30_000_000
_CONTEXT = 70
_LONGEST_CHANGE = 400
_MOST_SHOWN = 1500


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
    largest = result.largest(_MOST_GROUPS, _MOST_MEMBERS)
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
            row: _differences(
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


class Stretch(NamedTuple):
    kind: Literal["same", "changed", "folded"]
    text: str
    """For a folded stretch, how much it hides."""


def _differences(
    a: str, b: str, rules: WordRules, settings: ShingleSettings
) -> tuple[list[Stretch], list[Stretch]]:
    """Both texts, shortened to the tokens that lie in no shared shingle and a little around."""
    sequence, tokens, token_of_symbol = symbols_of([a, b], rules, settings)
    bounds, hashes = shingles(sequence, settings.ngram)
    own, lengths = np.split(hashes, [bounds[1]]), np.diff(sequence.bounds).tolist()
    unshared = np.concatenate(
        [_unshared(own[side], own[1 - side], lengths[side], settings.ngram) for side in (0, 1)]
    )
    changed = np.zeros(len(tokens.words), np.bool_)
    changed[token_of_symbol[unshared]] = True
    sides = []
    for text, first, stop in zip((a, b), tokens.bounds, tokens.bounds[1:], strict=False):
        edges = first + np.flatnonzero(np.diff(changed[first:stop], prepend=False, append=False))
        spans = zip(tokens.starts[edges[::2]], tokens.ends[edges[1::2] - 1], strict=True)
        sides.append(_shortened(text, list(spans)))
    return sides[0], sides[1]


def _unshared(own: UInt64s, other: UInt64s, symbols: int, length: int) -> Flags:
    starts = np.flatnonzero(np.isin(own, other))
    opened = np.bincount(starts, minlength=symbols + length)
    closed = np.bincount(starts + length, minlength=symbols + length)
    return np.equal(np.cumsum(opened - closed)[:symbols], 0)


def _shortened(text: str, changes: list[tuple[int, int]]) -> list[Stretch]:
    stretches: list[Stretch] = []
    done = shown = 0
    for number, (start, end) in enumerate(changes):
        if shown > _MOST_SHOWN:
            more = len(changes) - number
            return [*stretches, Stretch("folded", f"further differences: {more:,}")]
        added = _folded("same", text[done:start], _CONTEXT, _CONTEXT)
        added += _folded("changed", text[start:end], _LONGEST_CHANGE // 2, _LONGEST_CHANGE // 2)
        stretches += added
        done, shown = end, shown + sum(len(stretch.text) for stretch in added)
    return stretches + _folded("same", text[done:], _CONTEXT if changes else 4 * _CONTEXT, _CONTEXT)


def _folded(kind: Literal["same", "changed"], text: str, head: int, tail: int) -> list[Stretch]:
    """The middle of a long stretch is left out, between spaces if there are any nearby."""
    if len(text) <= 2 * (head + tail):
        return [Stretch(kind, text)] if text else []
    stop = max(text.find(" ", head, head + 20), head)
    start = max(text.find(" ", len(text) - tail, len(text) - tail + 20), len(text) - tail)
    hidden = f"{start - stop:,} {'shared' if kind == 'same' else 'differing'} characters"
    return [Stretch(kind, text[:stop]), Stretch("folded", hidden), Stretch(kind, text[start:])]


VIEWS = PLAIN._replace(files={".html": dedup_page})
