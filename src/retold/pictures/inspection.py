"""Reads two files again, where their thumbnails agree but cannot prove that they are copies.

That is so for graphics, for files of several frames, for two RAW files, and for photographs whose
thumbnails differ in a spot.
"""

import math
from collections.abc import Generator
from contextlib import closing
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np

from retold.model.arrays import Floats, UInt8s
from retold.pictures import changes, marks
from retold.pictures.comparing import compare
from retold.pictures.features import SIDE, Features, describe
from retold.pictures.graphics import are_graphics, kind_of
from retold.pictures.maps import including_borders
from retold.pictures.picture_set import Picture
from retold.pictures.settings import PictureSettings
from retold.pictures.sources import Source
from retold.readers.document import UnreadableError
from retold.readers.images import Frame, flattened, laid_on

_SIDE = 1000
"""A still or a page is decoded with at least as many pixels as a square of this side has."""
_FRAMES_CACHED = 64
_MOST_DURATION_RATIO = 1.15
"""How many times as long as the other an animation may last, and still be its copy."""


class _FrameView:
    """A frame, with the forms of it that a comparison may need, each computed on first use."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    @cached_property
    def greys(self) -> list[UInt8s]:
        """The frame in grey as a page shows it; and on black too, if it has an alpha channel.

        A white page would hide its white parts.
        """
        image = self._frame.image
        shown = [flattened(image), *([laid_on(image, "black")] if image.mode == "RGBA" else [])]
        return [np.asarray(each.convert("L")) for each in shown]

    @cached_property
    def description(self) -> tuple[Features, int]:
        """The frame's features, and whether it is a graphic."""
        features, image = Features.room_for(1), flattened(self._frame.image)
        rgb = np.asarray(image.reduce(max(max(image.size) // SIDE, 1)))
        return features, kind_of(describe(rgb, self._frame.shape, features, 0))


def needs_inspection(a: Picture, b: Picture) -> bool:
    has_frames = max(a.frame_count, b.frame_count) > 1
    return has_frames or (a.is_raw and b.is_raw) or are_graphics(a.kind, b.kind)


class Inspector:
    def __init__(self, features: Features, settings: PictureSettings) -> None:
        self._features, self._settings = features, settings
        self._still, self._digest = (
            lru_cache(_FRAMES_CACHED)(self._read_still),
            cache(Source.digest),
        )

    def are_copies(self, a: Picture, b: Picture, affine: Floats) -> bool:
        """Whether the files are copies. `affine` is the map that comparing their features gave.

        A file that can no longer be read is no copy.
        """
        try:
            if a.file_size == b.file_size and self._digest(a.source) == self._digest(b.source):
                return True
            if a.is_raw and b.is_raw:
                # The previews of a burst or a bracket look alike, though the sensor data differ.
                return False
            if max(a.frame_count, b.frame_count) > 1:
                return self._frames_agree(*sorted((a, b), key=lambda each: each.frame_count))
            whole = including_borders(self._features, a.row, b.row, affine)
            if marks.surely_differ(a.sketch, b.sketch, whole):
                return False
            return _marks_agree(self._still(a), self._still(b), whole)
        except UnreadableError:
            return False

    def show_the_same(self, a: Picture, b: Picture, affine: Floats) -> bool:
        """Whether two still photographs are one picture, apart from what was laid over one of them.

        A file that can no longer be read is no copy.
        """
        whole = including_borders(self._features, a.row, b.row, affine)
        try:
            return not changes.differ(self._still(a)[0], self._still(b)[0], whole)
        except UnreadableError:
            return False

    def _read_still(self, picture: Picture) -> list[UInt8s]:
        with closing(self._views(picture)) as views:
            return next(views).greys

    def _views(self, picture: Picture) -> Generator[_FrameView]:
        side = round(_SIDE * math.sqrt(max(picture.size) / min(picture.size)))
        if picture.frame_count > 1 and picture.milliseconds[0]:
            side = 2 * SIDE
        with closing(picture.source.frames(side, self._settings.max_megapixels)) as frames:
            yield from map(_FrameView, frames)

    def _frames_agree(self, fewer: Picture, more: Picture) -> bool:
        """Whether each frame of `fewer` is like its counterpart in `more`.

        If the counts differ, as when an animation has lost frames, the counterpart may be any frame
        that is shown at about the same time. Both files are decoded once, in order.
        """
        if fewer.frame_count == more.frame_count:
            moments = [range(n, n + 1) for n in range(more.frame_count)]
        elif not (moments := _simultaneous(fewer.milliseconds, more.milliseconds)):
            return False
        others = enumerate(self._views(more))
        held: dict[int, _FrameView | None] = {}
        comparer = _FrameComparer(self._settings.threshold, is_animation=bool(more.milliseconds[0]))
        for frame, numbers in zip(self._views(fewer), moments, strict=False):
            held = {n: view for n, view in held.items() if n >= numbers.start}
            for wanted in numbers:
                while wanted not in held:
                    number, view = next(others, (wanted, None))
                    if number >= numbers.start:
                        held[number] = view
                if (other := held[wanted]) and comparer.agree(frame, other):
                    break
            else:
                return False
        return True


class _FrameComparer:
    """Compares the frames of two files, pair by pair and in order.

    If the first pair agrees in every mark, no edit such as a caption was made to the whole file. A
    differing mark in a later pair is then other content.
    """

    def __init__(self, threshold: float, is_animation: bool) -> None:
        self._threshold, self._is_animation = threshold, is_animation
        self._first: Floats | None = None
        self._is_exact = False

    def agree(self, a: _FrameView, b: _FrameView) -> bool:
        (one, kind), (other, other_kind) = a.description, b.description
        both = Features._make(np.concatenate([one[n], other[n]]) for n in range(len(one)))
        # The packed pair 1 means rows 0 and 1.
        [(similarity, affine)] = compare(both, np.array([1]))
        if similarity < self._threshold:
            return False
        whole, must_be_exact = including_borders(both, 0, 1, affine), are_graphics(kind, other_kind)
        if self._first is None:
            self._is_exact = _marks_agree(a.greys, b.greys, whole)
            if not self._is_exact and (
                must_be_exact or changes.differ(a.greys[0], b.greys[0], whole)
            ):
                return False
            self._first = whole
            return True
        # Each scanned page has an offset of its own. But a frame that has moved shows another
        # moment, so an animation must keep the map of its first frames.
        place = self._first if self._is_animation else whole
        if must_be_exact or self._is_exact:
            return _marks_agree(a.greys, b.greys, place)
        return bool(np.abs(whole - place).max() < marks.NEAR_PLACE)


def _marks_agree(a: list[UInt8s], b: list[UInt8s], whole: Floats) -> bool:
    return not any(marks.differ(x, y, whole) for x, y in zip(a, b, strict=False))


def _simultaneous(fewer: list[float], more: list[float]) -> list[range]:
    """Returns for each frame of `fewer` the frames of `more` that are shown at about that time.

    The arguments are the frames' durations. The result is empty if the two cannot be one animation.
    """
    lengths = sum(fewer), sum(more)
    if len(fewer) == 1 or not 0 < max(lengths) <= _MOST_DURATION_RATIO * min(lengths):
        return []
    starts, other = (np.array([0, *accumulate(times)]) / sum(times) for times in (fewer, more))
    places = other.searchsorted(starts).tolist()
    return [range(max(first - 1, 0), min(last + 1, len(more))) for first, last in pairwise(places)]
