"""Merges what was matched by meaning into the passages, and keeps the sentences that were
paired."""

from itertools import groupby

import numpy as np

from retold.model.arrays import Flags, Int64s, Records, concatenated, concatenated_ranges
from retold.passages.records import BY_MEANING, swap_sides

_FOUND_BY_WORDS = 0.8
"""A merged passage counts as found by words if those fragments cover this share of it."""
_KEY = np.dtype([("a", "i4"), ("b", "i4"), ("start", "i4")])


def united(chosen: Records, further: Records) -> Records:
    """Adds the `further` fragments to those `chosen` by words.

    Fragments that overlap on both sides become one, so nothing that was chosen is lost.
    """
    pairs = [rows["a"].astype(np.int64) << 32 | rows["b"] for rows in (chosen, further)]
    is_touched = np.isin(*pairs)
    waiting = concatenated([chosen[is_touched], further])
    waiting = waiting[np.lexsort((waiting["a_start"], waiting["b"], waiting["a"]))]
    merged = []
    for _, rows in groupby(range(len(waiting)), lambda n: (waiting["a"][n], waiting["b"][n])):
        merged += [_as_one(waiting[members]) for members in _overlapping(waiting, list(rows))]
    return concatenated([chosen[~is_touched], *merged])


def _overlapping(fragments: Records, rows: list[int]) -> list[list[int]]:
    """Groups the `rows` that overlap on both sides. They are of one pair, in the order of side a.

    Two fragments that were found by words are grouped only through one found by meaning.
    """
    done: list[list[int]] = []
    still_open: list[list[int]] = []
    for n in rows:
        new, joined, others = fragments[n], [n], list[list[int]]()
        for members in still_open:
            old = fragments[members]
            touches = (
                (old["a_end"] > new["a_start"])
                & (old["b_start"] < new["b_end"])
                & (new["b_start"] < old["b_end"])
            )
            if (touches & ((old["run"] == BY_MEANING) | (new["run"] == BY_MEANING))).any():
                joined += members
            else:
                (others if old["a_end"].max() > new["a_start"] else done).append(members)
        still_open = [*others, joined]
    return done + still_open


def _as_one(fragments: Records) -> Records:
    """One fragment that spans all of these, with the highest of their scores."""
    one, by_words = fragments[:1].copy(), fragments[fragments["run"] != BY_MEANING]
    for side in "ab":
        one[f"{side}_start"], one[f"{side}_end"] = (
            fragments[f"{side}_start"].min(),
            fragments[f"{side}_end"].max(),
        )
    covered = (by_words["a_end"] - by_words["a_start"]).sum() / (one["a_end"] - one["a_start"])[0]
    one["score"] = fragments["score"].max()
    one["run"] = by_words["run"].max() if covered >= _FOUND_BY_WORDS else BY_MEANING
    return one


class PairedSentences:
    """The beads of all chains, as PASSAGE records, to be looked up by passage.

    Each is kept both ways round. They are held in memory, since the model takes minutes to find a
    megabyte of them.
    """

    def __init__(self, rows: Records) -> None:
        rows = concatenated([rows, swap_sides(rows)])
        order = np.lexsort((rows["b_start"], rows["a_start"], rows["b"], rows["a"]))
        self._rows, self._keys = rows[order], _keys(rows[order], "a_start")

    def __len__(self) -> int:
        return len(self._rows)

    def inside(self, passages: Records) -> tuple[Int64s, Records]:
        """The beads that lie wholly inside a passage: that passage's row for each, and the
        beads."""
        firsts, stops = (
            self._keys.searchsorted(_keys(passages, end)) for end in ("a_start", "a_end")
        )
        row, found = (
            np.arange(len(passages)).repeat(stops - firsts),
            self._rows[concatenated_ranges(firsts, stops - firsts)],
        )
        fits = (found["a_end"] <= passages["a_end"][row]) & (
            found["b_end"] <= passages["b_end"][row]
        )
        fits &= found["b_start"] >= passages["b_start"][row]
        return row[fits], found[fits]

    def words_in(self, passages: Records, side: str, bounds: Int64s) -> Flags:
        """For the words of the passages' side, end to end, whether their sentence is paired."""
        row, found = self.inside(passages)
        starts, ends = found[f"{side}_start"], found[f"{side}_end"]
        flags = np.zeros(bounds[-1], np.bool_)
        flags[
            concatenated_ranges(
                bounds[row] + starts - passages[f"{side}_start"][row], ends - starts
            )
        ] = True
        return flags

    def similarities(self, passages: Records) -> Records:
        """For each passage, the mean cosine of its beads, weighted by their length on side a."""
        row, found = self.inside(passages)
        words = found["a_end"] - found["a_start"]
        totals = np.bincount(row, words * found["similarity"], len(passages))
        return (totals / np.maximum(np.bincount(row, words, len(passages)), 1)).round(2)


def _keys(rows: Records, end: str) -> Records:
    """Sort keys of the two documents and the column `end`, for a binary search."""
    keys = np.empty(len(rows), _KEY)
    keys["a"], keys["b"], keys["start"] = rows["a"], rows["b"], rows[end]
    return keys
