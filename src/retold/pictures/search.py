"""Finds the pairs of copies among a job's pictures, and chooses which of each group to keep.

The index proposes a few candidates for each picture, and those that prove to be copies form a
graph. In a large group that graph has only a few of all the pairs. So a picture's copies are found
by walking the graph, and comparing each picture reached with the one at the start.
"""

from functools import cached_property

import numpy as np

from retold.duplicates import groups
from retold.duplicates.groups import Keepers
from retold.duplicates.join import Pairs
from retold.model.arrays import Flags, Int64s, UInt64s
from retold.pictures.comparing import CLOSE_COLOURS, CLOSE_SHAPES
from retold.pictures.differences import is_original
from retold.pictures.features import POINTS
from retold.pictures.maps import zoom
from retold.pictures.neighbours import Codes, votes
from retold.pictures.picture_set import PictureSet
from retold.pictures.settings import PictureSettings
from retold.pictures.sketches import nearest_earlier
from retold.pictures.verdicts import LOW, Verdicts, pair_of
from retold.runtime.components import components
from retold.runtime.workers import Workers

_GLOBAL_ORDERS, _LOCAL_ORDERS = 12, 12
_CLOSE_FEATURES = 40
_LEAST_VOTES = 2
_CANDIDATES = 8
_FEW_POINTS = 40
_PLAIN_COPY = 0.95
"""From this similarity on, two copies are so alike that either can stand for both."""
_LEAST_ZOOM = 0.9
"""An original that is much smaller than its framed copy has less detail, and is not preferred."""


class Search:
    """Builds the graph of copies. Pictures are numbered as in the `PictureSet`."""

    def __init__(
        self, picture_set: PictureSet, settings: PictureSettings, workers: Workers
    ) -> None:
        self._picture_set, self._rows, self._workers = picture_set, picture_set.rows, workers
        self.verdicts = Verdicts(picture_set, settings, workers)
        self._graph: list[set[int]] = [set() for _ in picture_set.pictures]
        features, everything = picture_set.features, picture_set.searched
        featureless = everything[features.found[self._rows[everything]] < _FEW_POINTS]
        plain = self._verify(
            self._with_near_sketches(has_frames=False),
            self._with_near_sketches(has_frames=True),
            self._with_close_codes(
                features.shape_hashes, everything, _GLOBAL_ORDERS, CLOSE_SHAPES, 1
            ),
            self._with_close_codes(
                features.colour_hashes, featureless, _GLOBAL_ORDERS, CLOSE_COLOURS, 1
            ),
        )
        # Plain copies would fill each other's places in the index and hide all other candidates. So
        # local features are indexed for only the first picture of each set of them.
        first_of = components(plain >> 32, plain & LOW, len(self._rows))
        firsts = everything[first_of[everything] == everything]
        self._verify(
            self._with_close_codes(
                features.descriptors, firsts, _LOCAL_ORDERS, _CLOSE_FEATURES, _LEAST_VOTES
            )
        )
        self._verify(self._with_near_thumbnails(self.verdicts.look_alikes()))

    @cached_property
    def keepers(self) -> Keepers:
        """For each picture, the one that is kept in its place, and their similarity."""
        count, inputs, is_reference = (
            len(self._rows),
            self._picture_set.inputs,
            self._picture_set.is_reference,
        )
        if is_reference is None:
            keepers, may_keep = Keepers(np.arange(count), np.ones(count)), np.ones(count, np.bool_)
        else:
            pairs = self._with_references
            keepers = groups.claimed_by_best_reference(pairs.take(pairs.b >= inputs), count)
            # Of two copies that are each an input and a reference, one must stay.
            may_keep = is_reference
        claimed = (keepers.keeper != np.arange(count)) | (np.arange(count) >= inputs)
        for first in np.flatnonzero(may_keep).tolist():
            while self._graph[first] and not claimed[first]:
                copies = self._copies_of(first, claimed)
                keeper = self._least_edited(first, [n for n in sorted(copies) if may_keep[n]])
                if keeper != first:
                    copies = self._copies_of(keeper, claimed)
                members = list(copies)
                keepers.keeper[members], keepers.similarity[members] = keeper, [*copies.values()]
                claimed[[keeper, *members]] = True
        return keepers

    def pairs(self, limit: int) -> Pairs | None:
        """Returns all pairs of copies, or None if there are over `limit`.

        Side a is the better copy or, against references, the input.
        """
        if self._picture_set.is_reference is not None:
            pairs = self._with_references
            return pairs if len(pairs.a) <= limit else None
        found, count = [], 0
        sources = [n for n, neighbours in enumerate(self._graph) if neighbours]
        for some in self._workers.stream(self._pairs_of, sources, "Comparing"):
            found.append(some := some.take(some.b > some.a))
            # A picture's copies are mostly each other's, so one large group is refused at once.
            if max(count := count + len(some.a), len(some.a) * (len(some.a) + 1) // 2) > limit:
                return None
        a, b, similarity = Pairs.joined(found)
        is_kept = self.keepers.keeper[a] == b
        return Pairs(np.where(is_kept, b, a), np.where(is_kept, a, b), similarity)

    def _least_edited(self, best: int, copies: list[int]) -> int:
        """Returns the picture to keep: `best`, or a copy of which it is an edited version.

        A border or a caption can give a copy more pixels, or more bytes, than its original. The
        original is preferred unless it shows the picture at under nine tenths of that copy's width.
        """
        features, pictures = self._picture_set.features, self._picture_set.pictures
        for copy in copies:
            one, other = pictures[copy], pictures[best]
            is_equal = (one.is_raw, one.frame_count) == (other.is_raw, other.frame_count)
            if is_equal and self.verdicts.scores([pair_of(copy, best)])[0]:
                overlay = features, one.row, other.row, self.verdicts.affine(copy, best)
                if zoom(*overlay) * _LEAST_ZOOM <= 1 and is_original(*overlay):
                    best = copy
        return best

    def _verify(self, *candidates: Int64s) -> Int64s:
        """Verifies candidate pairs, and adds the copies to the graph. Returns the plain copies.

        Pass the likeliest candidates first, since they are the first to be tried as masters.
        """
        pairs = list(dict.fromkeys(np.concatenate(candidates).tolist()))
        scores = self.verdicts.scores_with_masters(pairs)
        for pair, score in zip(pairs, scores, strict=True):
            if score:
                self._graph[pair >> 32].add(pair & LOW)
                self._graph[pair & LOW].add(pair >> 32)
        return np.array(pairs, np.int64)[np.array(scores) >= _PLAIN_COPY]

    def _with_near_sketches(self, has_frames: bool) -> Int64s:
        """Returns candidate pairs by their sketches, among stills or else among the others."""
        pictures = {n: self._picture_set.pictures[n] for n in self._picture_set.searched.tolist()}
        sketches = {
            n: picture.sketch
            for n, picture in pictures.items()
            if picture.sketch is not None and (picture.frame_count > 1) == has_frames
        }
        places = np.array(list(sketches), np.int64)
        a, b = nearest_earlier(list(sketches.values()), self._workers)
        return places[a] << 32 | places[b]

    def _with_near_thumbnails(self, pictures: list[int]) -> Int64s:
        """Returns candidate pairs among photographs that are too alike for the index to rank."""
        places = np.array(pictures, np.int64)
        thumbnails = self._picture_set.features.thumbnail[self._rows[places]]
        a, b = nearest_earlier(list(thumbnails), self._workers)
        return places[a] << 32 | places[b]

    def _with_close_codes(
        self, bits: UInt64s, pictures: Int64s, orders: int, most_distance: int, least: int
    ) -> Int64s:
        """Returns each picture's best candidates, among pairs with `least` close codes or more."""
        pairs, counts = votes(self._codes(bits, pictures), orders, most_distance, self._workers)
        return _best_of_each(pairs[counts >= least], counts[counts >= least])

    def _codes(self, bits: UInt64s, pictures: Int64s) -> Codes:
        """Flattens the codes of `pictures` for the index.

        `bits` is indexed by row and orientation and, if it holds descriptors, then by keypoint.
        """
        rows, is_used = self._rows[pictures], np.ones((len(pictures), *bits.shape[1:-1]), np.bool_)
        if bits.ndim > 3:
            is_used &= np.arange(POINTS) < self._picture_set.features.found[rows, None, None]
        place, orientation, *rest = np.nonzero(is_used)
        owners = pictures[place].astype(np.int32)
        return Codes(bits[rows[place], orientation, *rest], owners, orientation == 0)

    @cached_property
    def _with_references(self) -> Pairs:
        """The pairs of an input and a reference. Two that are each both are listed once."""
        is_reference = self._picture_set.is_reference
        assert is_reference is not None
        sources = [n for n in range(self._picture_set.inputs) if self._graph[n]]
        pairs = Pairs.joined(self._workers.map(self._pairs_of, sources, "Comparing"))
        return pairs.take(is_reference[pairs.b] & ~(is_reference[pairs.a] & (pairs.b < pairs.a)))

    def _pairs_of(self, picture: int) -> Pairs:
        copies = self._copies_of(picture, None)
        others = sorted(copies)
        a, b = np.full(len(others), picture, np.int32), np.array(others, np.int32)
        return Pairs(a, b, np.array([copies[n] for n in others]))

    def _copies_of(self, picture: int, passed_over: Flags | None) -> dict[int, float]:
        """Returns the similarity of each copy of `picture` that the graph leads to through copies.

        Pictures that are flagged in `passed_over` are neither returned nor walked through.
        """
        seen, reached, copies = {picture}, [picture], dict[int, float]()
        while others := [
            n
            for n in set().union(*(self._graph[m] for m in reached)) - seen
            if passed_over is None or not passed_over[n]
        ]:
            seen.update(others)
            scores = self.verdicts.scores([pair_of(picture, n) for n in others])
            found = {n: score for n, score in zip(others, scores, strict=True) if score}
            reached, copies = list(found), copies | found
        return copies


def _best_of_each(pairs: Int64s, counts: Int64s) -> Int64s:
    """Returns the pairs that are among the `_CANDIDATES` with most votes, for either picture."""
    # Lists each pair under both its pictures, most votes first. Its rank is then its distance from
    # the first entry of that picture.
    owners = np.append(pairs >> 32, pairs & LOW)
    order = np.lexsort((-np.tile(counts, 2), owners))
    ranks = np.arange(len(order)) - owners[order].searchsorted(owners[order])
    return np.unique(np.tile(pairs, 2)[order[ranks < _CANDIDATES]])
