"""Reads two files once more, where their thumbnails agree but cannot settle that they are copies.

That is so for graphics, for files of several frames, and for two RAW files.
"""

import math
from collections.abc import Generator
from contextlib import closing
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np

from retold.model.arrays import Floats, UInt8s
from retold.pictures import marks
from retold.pictures.album import Picture
from retold.pictures.comparing import compare
from retold.pictures.features import SIDE, Features, describe
from retold.pictures.graphics import are_graphics, kind_of
from retold.pictures.maps import of_wholes
from retold.pictures.settings import PictureSettings
from retold.pictures.sources import Source
from retold.readers.document import UnreadableError
from retold.readers.images import Frame, flattened, laid_on

_SIDE = 1000
"""Of a square that has as many pixels as a frame is read with, at least."""
_FRAMES_HELD = 64
_MOST_LONGER = 1.15


class _View:
    """A frame, and what a comparison may need of it."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    @cached_property
    def greys(self) -> list[UInt8s]:
        """As it shows on a page; and if that hides a white part, also on black."""
        image = self._frame.image
        shown = [flattened(image), *([laid_on(image, "black")] if image.mode == "RGBA" else [])]
        return [np.asarray(each.convert("L")) for each in shown]

    @cached_property
    def description(self) -> tuple[Features, int]:
        features, image = Features.room_for(1), flattened(self._frame.image)
        rgb = np.asarray(image.reduce(max(max(image.size) // SIDE, 1)))
        return features, kind_of(describe(rgb, self._frame.shape, features, 0))


def needs_inspection(a: Picture, b: Picture) -> bool:
    has_frames = max(a.frame_count, b.frame_count) > 1
    return has_frames or (a.is_raw and b.is_raw) or are_graphics(a.kind, b.kind)


class Inspector:
    def __init__(self, features: Features, settings: PictureSettings) -> None:
        self._features, self._settings = features, settings
        self._still, self._digest = lru_cache(_FRAMES_HELD)(self._read_still), cache(Source.digest)

    def are_copies(self, a: Picture, b: Picture, affine: Floats) -> bool:
        """`affine` is what comparing their features gave. A file that has gone is no copy."""
        try:
            if a.file_size == b.file_size and self._digest(a.source) == self._digest(b.source):
                return True
            if a.is_raw and b.is_raw:
                # Previews say too little of the sensors' data, as of a burst or a bracket.
                return False
            if max(a.frame_count, b.frame_count) > 1:
                return self._frames_agree(*sorted((a, b), key=lambda each: each.frame_count))
            whole = of_wholes(self._features, a.row, b.row, affine)
            if marks.surely_differ(a.sketch, b.sketch, whole):
                return False
            return _marks_agree(self._still(a), self._still(b), whole)
        except UnreadableError:
            return False

    def _read_still(self, picture: Picture) -> list[UInt8s]:
        with closing(self._views(picture)) as views:
            return next(views).greys

    def _views(self, picture: Picture) -> Generator[_View]:
        side = round(_SIDE * math.sqrt(max(picture.size) / min(picture.size)))
        if picture.frame_count > 1 and picture.milliseconds[0]:
            side = 2 * SIDE
        with closing(picture.source.frames(side, self._settings.max_megapixels)) as frames:
            yield from map(_View, frames)

    def _frames_agree(self, fewer: Picture, more: Picture) -> bool:
        """Frame for frame; or, if an animation has lost frames, moment for moment."""
        if fewer.frame_count == more.frame_count:
            moments = [range(n, n + 1) for n in range(more.frame_count)]
        elif not (moments := _simultaneous(fewer.milliseconds, more.milliseconds)):
            return False
        others = enumerate(self._views(more))
        held: dict[int, _View | None] = {}
        likeness = _Likeness(self._settings.threshold, is_animation=bool(more.milliseconds[0]))
        for frame, numbers in zip(self._views(fewer), moments, strict=False):
            held = {n: view for n, view in held.items() if n >= numbers.start}
            for wanted in numbers:
                while wanted not in held:
                    number, view = next(others, (wanted, None))
                    if number >= numbers.start:
                        held[number] = view
                if (other := held[wanted]) and likeness.holds(frame, other):
                    break
            else:
                return False
        return True


class _Likeness:
    """Of two files' frames. Where the first agree in every mark, a later mark is no mere edit."""

    def __init__(self, threshold: float, is_animation: bool) -> None:
        self._threshold, self._is_animation = threshold, is_animation
        self._first: Floats | None = None
        self._is_exact = False

    def holds(self, a: _View, b: _View) -> bool:
        (one, kind), (other, other_kind) = a.description, b.description
        both = Features._make(np.concatenate([one[n], other[n]]) for n in range(len(one)))
        [(similarity, affine)] = compare(both, np.array([1]))
        if similarity < self._threshold:
            return False
        whole, must_be_exact = of_wholes(both, 0, 1, affine), are_graphics(kind, other_kind)
        if self._first is None:
            self._is_exact = _marks_agree(a.greys, b.greys, whole)
            if must_be_exact and not self._is_exact:
                return False
            self._first = whole
            return True
        # Each page is scanned at a place of its own, but a frame that has moved is another moment.
        place = self._first if self._is_animation else whole
        if must_be_exact or self._is_exact:
            return _marks_agree(a.greys, b.greys, place)
        return bool(np.abs(whole - place).max() < marks.NEAR_PLACE)


def _marks_agree(a: list[UInt8s], b: list[UInt8s], whole: Floats) -> bool:
    return not any(marks.differ(x, y, whole) for x, y in zip(a, b, strict=False))


def _simultaneous(fewer: list[float], more: list[float]) -> list[range]:
    """For each of the fewer frames, those of the other animation that show at about that time."""
    lengths = sum(fewer), sum(more)
    if len(fewer) == 1 or not 0 < max(lengths) <= _MOST_LONGER * min(lengths):
        return []
    starts, other = (np.array([0, *accumulate(times)]) / sum(times) for times in (fewer, more))
    places = other.searchsorted(starts).tolist()
    return [range(max(first - 1, 0), min(last + 1, len(more))) for first, last in pairwise(places)]
