"""Decides which pairs are copies, comparing each once and inspecting as few as possible.

A picture that proves to be a part of a better one, at no finer a scale, has that one as its
*master*. Two pictures with the same master need no inspection, so a group of any size takes one
inspection for each member.

Photographs are read again only if their thumbnails differ in a spot. One that shows a part of a
better one without any spot has that one as its *twin*, and twins share their second readings. A
watermarked copy is then read once, however many other copies there are.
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
from retold.pictures.spots import has_spot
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
        self._twins = list(self._masters)
        self._spotted: dict[int, bool] = {}
        self._read_again: dict[int, bool] = {}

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
        earlier, photographs = defaultdict(list), []
        for pair, score in zip(pairs, self._compare(pairs), strict=True):
            if score >= self._threshold and self._is_in_doubt(pair):
                earlier[pair & LOW].append(pair >> 32)
            elif score >= self._threshold:
                photographs.append(pair)
        self._find_twins(photographs)
        # Pairs with the same twins are put side by side, so that their files are still cached.
        photographs.sort(key=lambda pair: self._twins[pair >> 32])
        self._workers.map(self._photographs_agree, photographs)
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
            is_copy = self._compare([pair])[0] >= self._threshold and self._inspect(pair)
            if is_copy and self._is_part(picture, master):
                return master
        return picture

    def _is_part(self, picture: int, whole: int) -> bool:
        """Whether `whole` shows nearly all of its copy `picture`, at no coarser a scale."""
        affine = self.affine(picture, whole)
        scale = zoom(self._picture_set.features, self._rows[picture], self._rows[whole], affine)
        return min(share_inside(affine), scale) >= _NEARLY_ALL

    def look_alikes(self) -> list[int]:
        """Returns the photographs that only a second reading has told from another."""
        pairs = [pair for pair, is_same in self._read_again.items() if not is_same]
        told_apart = {self._twins[n] for pair in pairs for n in (pair >> 32, pair & LOW)}
        return [picture for picture, twin in enumerate(self._twins) if twin in told_apart]

    def _find_twins(self, pairs: list[int]) -> None:
        """Finds twins among the pairs, and then among the twins that the pairs lead to."""
        twins = self._twins
        for _ in range(2):
            for pair in sorted(pairs):
                earlier, picture = pair >> 32, pair & LOW
                is_free = earlier != picture == twins[picture]
                if is_free and self._is_plain_copy(pair) and self._is_part(picture, earlier):
                    twins[picture] = earlier
            # A twin comes before its picture, so one pass shortens every chain to a step.
            for picture, twin in enumerate(twins):
                twins[picture] = twins[twin]
            pairs = list({pair_of(twins[pair >> 32], twins[pair & LOW]) for pair in pairs})

    def _is_plain_copy(self, pair: int) -> bool:
        """Whether the thumbnails alone show that two pictures are copies."""
        are_alike = self._compare([pair])[0] >= self._threshold
        return are_alike and not self._is_in_doubt(pair) and not self._has_spot(pair)

    def _has_spot(self, pair: int) -> bool:
        if pair not in self._spotted:
            a, b, thumbnails = pair >> 32, pair & LOW, self._picture_set.features.thumbnail
            one, other = thumbnails[self._rows[a]], thumbnails[self._rows[b]]
            self._spotted[pair] = has_spot(one, other, self.affine(a, b))
        return self._spotted[pair]

    def _photographs_agree(self, pair: int) -> bool:
        """Whether two photographs have no spot, or pass a second reading.

        If their twins have a spot too and pass, the pair needs no reading of its own.
        """
        a, b = self._twins[pair >> 32], self._twins[pair & LOW]
        if a == b or not self._has_spot(pair):
            return True
        twins = pair_of(a, b)
        is_telling = self._compare([twins])[0] >= self._threshold and self._has_spot(twins)
        return (is_telling and self._show_the_same(twins)) or self._show_the_same(pair)

    def _show_the_same(self, pair: int) -> bool:
        if pair not in self._read_again:
            a, b, pictures = pair >> 32, pair & LOW, self._picture_set.pictures
            affine = self.affine(a, b)
            self._read_again[pair] = self._inspector.show_the_same(pictures[a], pictures[b], affine)
        return self._read_again[pair]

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
            return self._photographs_agree(pair)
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
