"""Finds where two near-duplicates differ: at the tokens that lie in no shared shingle."""

from typing import Literal, NamedTuple

import numpy as np

from retold.model.arrays import Flags, UInt64s
from retold.results.wording import counted
from retold.text.rules import WordRules
from retold.text.settings import ShingleSettings
from retold.text.shingles import shingles, symbols_of

Changes = list[tuple[int, int]]
_CONTEXT = 90


class Stretch(NamedTuple):
    kind: Literal["same", "changed", "absent"]
    text: str
    """The text; or for an absent stretch, a description of what was left out."""


def changes_between(a: str, b: str, rules: WordRules, settings: ShingleSettings) -> list[Changes]:
    """Return the ranges of code points that differ: one list for `a`, and one for `b`."""
    sequence, tokens, token_of_symbol = symbols_of([a, b], rules, settings)
    bounds, hashes = shingles(sequence, settings.ngram)
    by_side, lengths = np.split(hashes, [bounds[1]]), np.diff(sequence.bounds).tolist()
    unshared = np.concatenate(
        [
            _unshared(by_side[side], by_side[1 - side], lengths[side], settings.ngram)
            for side in (0, 1)
        ]
    )
    changed = np.zeros(len(tokens.words), np.bool_)
    changed[token_of_symbol[unshared]] = True
    sides = []
    for first, stop in zip(tokens.bounds, tokens.bounds[1:], strict=False):
        # Where `changed` flips, a run of changed tokens starts or ends, by turns.
        edges = first + np.flatnonzero(np.diff(changed[first:stop], prepend=False, append=False))
        starts, ends = tokens.starts[edges[::2]], tokens.ends[edges[1::2] - 1]
        sides.append(list(zip(starts.tolist(), ends.tolist(), strict=True)))
    return sides


def _unshared(hashes: UInt64s, other_hashes: UInt64s, symbols: int, length: int) -> Flags:
    """Flag each of a text's symbols that no shingle shared with the other text covers.

    A running sum, of +1 where a shared shingle starts and -1 where it ends, is 0 at those symbols.
    """
    starts = np.flatnonzero(np.isin(hashes, other_hashes))
    opened = np.bincount(starts, minlength=symbols + length)
    closed = np.bincount(starts + length, minlength=symbols + length)
    return np.equal(np.cumsum(opened - closed)[:symbols], 0)


def stretches_of(text: str, changes: Changes, budget: int) -> list[Stretch]:
    """Split a text into same and changed stretches, in about `budget` characters.

    A longer text first loses what lies far from any change, and then its last changes.
    """
    stretches: list[Stretch] = []
    is_whole, done = len(text) <= budget, 0
    for number, (start, end) in enumerate([*changes, (len(text), len(text))]):
        if not is_whole and budget <= 0 and number < len(changes):
            stretches.append(Stretch("absent", counted(len(changes) - number, "more difference")))
            break
        added = [
            *_abridged("same", text[done:start], budget if is_whole else _CONTEXT),
            *_abridged("changed", text[start:end], max(budget // 2, _CONTEXT)),
        ]
        stretches += added
        done, budget = end, budget - sum(len(stretch.text) for stretch in added)
    return [stretch for stretch in stretches if stretch.text]


def _abridged(kind: Literal["same", "changed"], text: str, each_end: int) -> list[Stretch]:
    """Return the text as a stretch, or only its two ends if it is long."""
    if len(text) <= 3 * each_end:
        return [Stretch(kind, text)]
    absent = (
        f"{len(text) - 2 * each_end:,} {'shared' if kind == 'same' else 'differing'} characters"
    )
    head, tail = text[:each_end], text[-each_end:]
    return [Stretch(kind, head), Stretch("absent", absent), Stretch(kind, tail)]
