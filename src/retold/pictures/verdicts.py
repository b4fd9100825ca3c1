"""Which pairs are copies. Each is compared once, and as few as can be are inspected.

A picture that proves to be a part of a better one, at no finer a scale, has that as its master.
Two with one master need no inspection, so a group of any size takes one for each member.
"""

from collections import defaultdict
from functools import partial
from itertools import chain

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.pictures.album import Album
from retold.pictures.comparing import compare, share_inside
from retold.pictures.inspection import Inspector, needs_inspection
from retold.pictures.maps import inverse, zoom
from retold.pictures.settings import PictureSettings
from retold.runtime.components import components
from retold.runtime.workers import Workers

LOW = 0xFFFFFFFF
_A_TASK = 256
_NEARLY_ALL = 0.9


class Verdicts:
    """A pair is of places in the album, the lower in the high 32 bits."""

    def __init__(self, album: Album, settings: PictureSettings, workers: Workers) -> None:
        self._album, self._rows, self._workers = album, album.rows, workers
        self._threshold, self._inspector = settings.threshold, Inspector(album.features, settings)
        self.compared: dict[int, float] = {}
        self._affines: dict[int, bytes] = {}
        self._inspected: dict[int, bool] = {}
        self._masters = list(range(len(album.pictures)))

    def scores(self, pairs: list[int]) -> list[float]:
        """0 for those that only look alike."""
        return [
            score if score >= self._threshold and self._holds(pair) else 0.0
            for pair, score in zip(pairs, self._compare(pairs), strict=True)
        ]

    def affine(self, a: int, b: int) -> Floats:
        """From a to its copy b."""
        forward = np.frombuffer(self._affines[pair_of(a, b)]).copy()
        return forward if a < b else inverse(forward)

    def settle(self, pairs: list[int]) -> list[float]:
        """Like `scores`, but it finds masters first. Only one thread may be at it."""
        earlier = defaultdict(list)
        for pair, score in zip(pairs, self._compare(pairs), strict=True):
            if score >= self._threshold and self._is_in_doubt(pair):
                earlier[pair & LOW].append(pair >> 32)
        doubtful = np.array([a << 32 | b for b in sorted(earlier) for a in earlier[b]], np.int64)
        family_of = components(doubtful >> 32, doubtful & LOW, len(self._masters))
        families = defaultdict(list)
        for picture in sorted(earlier):
            families[family_of[picture]].append(picture)

        def find_masters(family: list[int]) -> None:
            for picture in family:
                if self._masters[picture] == picture:
                    self._masters[picture] = self._master_among(earlier[picture], picture)

        self._workers.map(find_masters, families.values(), "Inspecting")
        self._workers.map(self._holds, doubtful.tolist())
        return self.scores(pairs)

    def _master_among(self, candidates: list[int], picture: int) -> int:
        for master in dict.fromkeys(map(self._master_of, candidates)):
            pair = master << 32 | picture
            if self._compare([pair])[0] >= self._threshold and self._inspect(pair):
                affine = self.affine(picture, master)
                scale = zoom(self._album.features, self._rows[picture], self._rows[master], affine)
                if min(share_inside(affine), scale) >= _NEARLY_ALL:
                    return master
        return picture

    def _master_of(self, picture: int) -> int:
        while self._masters[picture] != picture:
            picture = self._masters[picture]
        return picture

    def _is_in_doubt(self, pair: int) -> bool:
        return needs_inspection(self._album.pictures[pair >> 32], self._album.pictures[pair & LOW])

    def _holds(self, pair: int) -> bool:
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
            a, b, pictures = pair >> 32, pair & LOW, self._album.pictures
            affine = self.affine(a, b)
            self._inspected[pair] = self._inspector.are_copies(pictures[a], pictures[b], affine)
        return self._inspected[pair]

    def _compare(self, pairs: list[int]) -> list[float]:
        if new := [pair for pair in pairs if pair not in self.compared]:
            places: Int64s = np.array(new, np.int64)
            rows = self._rows[places >> 32] << 32 | self._rows[places & LOW]
            tasks = [rows[first : first + _A_TASK] for first in range(0, len(rows), _A_TASK)]
            results = chain(*self._workers.map(partial(compare, self._album.features), tasks))
            for pair, (score, affine) in zip(new, results, strict=True):
                if score >= self._threshold:
                    self._affines[pair] = affine.tobytes()
                self.compared[pair] = score
        return list(map(self.compared.__getitem__, pairs))


def pair_of(a: int, b: int) -> int:
    return min(a, b) << 32 | max(a, b)
