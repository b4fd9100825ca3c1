"""Gives the three two-text matchers one interface, for `compare`.

Side a is the needle, and side b the haystack.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from retold.classic.clouds import ONE, Cloud, cloud_of
from retold.classic.regions import find_regions
from retold.classic.sequences import Sequences
from retold.classic.settings import CloudSettings, RegionSettings, TileSettings
from retold.classic.tiling import greedy_tiles
from retold.model.arrays import Integers, bounds_of, concatenated_ranges


class Ranges(NamedTuple):
    """Half-open ranges of tokens, each counted from the start of its own text."""

    a_start: Integers
    a_end: Integers
    b_start: Integers
    b_end: Integers
    matched_tokens: int | None = None
    """The method's own count of matched tokens, if not all tokens in its ranges match."""
    rationed: bool = False
    """Whether the method reached its cap on work, and so may have missed matches."""


def _by_tiles(sequences: Sequences, settings: TileSettings) -> Ranges:
    needle, haystack = sequences.side(0), sequences.side(1)
    b, a, length = greedy_tiles(haystack, needle, len(sequences.keys), settings.min_tile)
    return Ranges(a, a + length, b, b + length)


def _by_regions(sequences: Sequences, settings: RegionSettings) -> Ranges:
    found, rationed = find_regions(sequences.side(0), sequences.side(1), settings)
    return Ranges(
        found["a_start"], found["a_end"], found["b_start"], found["b_end"], None, rationed
    )


def _by_shingles(sequences: Sequences, settings: CloudSettings) -> Ranges:
    needle, haystack = sequences.side(0), sequences.side(1)
    bounds, magic = bounds_of([len(haystack), len(needle)]), np.zeros(len(sequences.keys), np.bool_)
    cloud = cloud_of(np.concatenate([haystack, needle]), bounds, magic, settings)
    first, last = _in_needle(cloud, len(haystack))
    found, ngram = cloud.matches, settings.ngram
    return Ranges(first, last + ngram, found.first, found.last + ngram, int(found.tokens.sum()))


METHODS: dict[str, tuple[Any, Callable[[Sequences, Any], Ranges]]] = {
    "shingles": (CloudSettings, _by_shingles),
    "tiles": (TileSettings, _by_tiles),
    "regions": (RegionSettings, _by_regions),
}
"""For each method's name, the type of its settings and its matcher."""


def _in_needle(cloud: Cloud, split: int) -> tuple[Integers, Integers]:
    """Returns for each match its first and its last shingle in the needle.

    ShingleCloud gives a match no position in the needle, but a view needs one. So the match is
    anchored at its shingle that is rarest in the needle, and takes in those that lie about as far
    from that one in both texts. `split` is where the needle starts.
    """
    found, lengths = cloud.matches, cloud.matches.last - cloud.matches.first + 1
    # Lists the position of every 1 in a match, with the number of that match.
    places = concatenated_ranges(found.first, lengths)
    match = np.repeat(np.arange(len(lengths)), lengths)
    is_one = cloud.markers[places] == ONE
    places, match = places[is_one], match[is_one]
    shingles, firsts, counts = np.unique(
        cloud.shingle_at[split:], return_index=True, return_counts=True
    )
    known = np.searchsorted(shingles, cloud.shingle_at[places])
    in_needle, openings = firsts[known], bounds_of(found.ones)[:-1]
    # Sorted by match and then by count, each match's first entry is its rarest shingle.
    anchor = np.lexsort((counts[known], match))[openings][match]
    near = np.abs(in_needle - places - (in_needle - places)[anchor]) <= lengths[match]
    in_needle = np.where(near, in_needle, in_needle[anchor])
    return np.minimum.reduceat(in_needle, openings), np.maximum.reduceat(in_needle, openings)
