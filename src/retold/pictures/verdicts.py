"""Decides which pairs are copies, comparing each once and inspecting as few as possible.

A picture that proves to be a part of a better one, at no finer a scale, has that one as its
*master*. Two pictures with the same master need no inspection, so a group of any size takes one
inspection for each member.
"""

from collections import defaultdict
from functools import partial
from itertools import chain

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.pictures.comparing import compare, share_inside
from retold.pictures.inspection import Inspector, needs_inspection
from retold.pictures.maps import inverse, zoom
from retold.pictures.picture_set import PictureSet
from retold.pictures.settings import PictureSettings
from retold.runtime.components import components
from retold.runtime.workers import Workers

LOW = 0xFFFFFFFF
"""The mask of the second number in a packed pair."""
_TASK_SIZE = 256
_NEARLY_ALL = 0.9


class Verdicts:
    """A pair is one integer: the numbers of two pictures, the lower in the high 32 bits."""

    def __init__(
        self, picture_set: PictureSet, settings: PictureSettings, workers: Workers
    ) -> None:
        self._picture_set, self._rows, self._workers = picture_set, picture_set.rows, workers
        self._threshold, self._inspector = (
            settings.threshold,
            Inspector(picture_set.features, settings),
        )
        self.compared: dict[int, float] = {}
        self._affines: dict[int, bytes] = {}
        self._inspected: dict[int, bool] = {}
        self._masters = list(range(len(picture_set.pictures)))

    def scores(self, pairs: list[int]) -> list[float]:
        """Returns each pair's similarity, or 0 if it is under the threshold or fails inspection."""
        return [
            score if score >= self._threshold and self._is_confirmed(pair) else 0.0
            for pair, score in zip(pairs, self._compare(pairs), strict=True)
        ]

    def affine(self, a: int, b: int) -> Floats:
        """Returns the map from a to its copy b."""
        forward = np.frombuffer(self._affines[pair_of(a, b)]).copy()
        return forward if a < b else inverse(forward)

    def scores_with_masters(self, pairs: list[int]) -> list[float]:
        """Like `scores`, but it finds masters first. Only one thread may call it at a time."""
        earlier = defaultdict(list)
        for pair, score in zip(pairs, self._compare(pairs), strict=True):
            if score >= self._threshold and self._is_in_doubt(pair):
                earlier[pair & LOW].append(pair >> 32)
        doubtful = np.array([a << 32 | b for b in sorted(earlier) for a in earlier[b]], np.int64)
        # Pictures that doubtful pairs connect are handled by one thread, the best first.
        family_of = components(doubtful >> 32, doubtful & LOW, len(self._masters))
        families = defaultdict(list)
        for picture in sorted(earlier):
            families[family_of[picture]].append(picture)

        def find_masters(family: list[int]) -> None:
            for picture in family:
                if self._masters[picture] == picture:
                    self._masters[picture] = self._master_among(earlier[picture], picture)

        self._workers.map(find_masters, families.values(), "Inspecting")
        self._workers.map(self._is_confirmed, doubtful.tolist())
        return self.scores(pairs)

    def _master_among(self, candidates: list[int], picture: int) -> int:
        """Returns the first of the candidates' masters that suits `picture`, else `picture`."""
        for master in dict.fromkeys(map(self._master_of, candidates)):
            pair = master << 32 | picture
            if self._compare([pair])[0] >= self._threshold and self._inspect(pair):
                affine = self.affine(picture, master)
                scale = zoom(
                    self._picture_set.features, self._rows[picture], self._rows[master], affine
                )
                if min(share_inside(affine), scale) >= _NEARLY_ALL:
                    return master
        return picture

    def _master_of(self, picture: int) -> int:
        while self._masters[picture] != picture:
            picture = self._masters[picture]
        return picture

    def _is_in_doubt(self, pair: int) -> bool:
        return needs_inspection(
            self._picture_set.pictures[pair >> 32], self._picture_set.pictures[pair & LOW]
        )

    def _is_confirmed(self, pair: int) -> bool:
        """Whether a pair whose thumbnails agree passes inspection, or needs none.

        If its two masters are alike and fail inspection, the pair fails without one of its own.
        """
        if not self._is_in_doubt(pair):
            return True
        a, b = self._master_of(pair >> 32), self._master_of(pair & LOW)
        if a == b:
            return True
        masters = pair_of(a, b)
        if self._compare([masters])[0] >= self._threshold and not self._inspect(masters):
            return False
        return self._inspect(pair)

    def _inspect(self, pair: int) -> bool:
        if pair not in self._inspected:
            a, b, pictures = pair >> 32, pair & LOW, self._picture_set.pictures
            affine = self.affine(a, b)
            self._inspected[pair] = self._inspector.are_copies(pictures[a], pictures[b], affine)
        return self._inspected[pair]

    def _compare(self, pairs: list[int]) -> list[float]:
        """Returns the similarity of each pair's thumbnails, computing those that are not cached."""
        if new := [pair for pair in pairs if pair not in self.compared]:
            places: Int64s = np.array(new, np.int64)
            rows = self._rows[places >> 32] << 32 | self._rows[places & LOW]
            tasks = [rows[first : first + _TASK_SIZE] for first in range(0, len(rows), _TASK_SIZE)]
            results = chain(*self._workers.map(partial(compare, self._picture_set.features), tasks))
            for pair, (score, affine) in zip(new, results, strict=True):
                if score >= self._threshold:
                    self._affines[pair] = affine.tobytes()
                self.compared[pair] = score
        return list(map(self.compared.__getitem__, pairs))


def pair_of(a: int, b: int) -> int:
    return min(a, b) << 32 | max(a, b)
