"""What makes two near-duplicates differ: the tokens that lie in no shared shingle."""

from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Flags, UInt64s
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings
from retold.text.shingles import shingles, symbols_of

_CONTEXT = 70
_LONGEST_CHANGE = 400
_MOST_SHOWN = 1500


class Stretch(NamedTuple):
    kind: Literal["same", "changed", "folded"]
    text: str
    """For a folded stretch, how much it hides."""


def differences(
    a: str, b: str, rules: WordRules, settings: ShingleSettings
) -> tuple[list[Stretch], list[Stretch]]:
    """Both texts, shortened to their differences and a little around each."""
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
