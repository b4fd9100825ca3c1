"""Tells an edited copy of a photograph from another picture that has the same background.

The two are aligned pixel for pixel, and the areas in which they differ are found. An area's outline
shows whose it is: the picture that has a mark has an edge around it, where the other carries on. If
all marks belong to one picture, that is a copy with a watermark or a caption. They are different
pictures in three cases:

- Each has marks that the other lacks, such as other words, or something that has moved.
- The marks are more of the print that both have, as when a slide has gained a word.
- The mark is no lettering or logo but a piece of a scene, as when someone has stepped into it.
"""

import cv2
import numpy as np

from retold.model.arrays import Flags, Floats, UInt8s
from retold.pictures.features import Pixels, gradient_of, morphed
from retold.pictures.marks import IDENTITY, aligned, sample_of, under_bars, with_matched_tone

_FLAT, _EDGE = 4, 24
"""Differences of grey: the most in a flat area, and the least at an edge."""
_LEAST_DIFFERENCE, _ABOVE_NOISE, _ABOVE_RETONING, _RIPPLE = 20, 6, 1.2, 0.2
_BAR = 16
"""The least difference of grey between a caption's bar and what it covers."""
_ROW_STEP, _MOSTLY = 4, 0.8
_GAP = 9
"""Changed pixels that are nearer to each other than this belong to one area."""
_STRONGER = 2.5
"""How many times as strong an edge must be in one picture, to be that picture's own."""
_LEAST_OUTLINE, _LEAST_OF_AREA = 12, 0.3
"""A mark has so many pixels of outline, and such a share of the outline of its area."""
_LEAST_OF_OTHER = 0.03
"""A picture's marks are ignored if their outline is under this share of the other's."""
_LEAST_PATCH = 50
_FEW, _MOST_VEIL, _LEAST_WATERMARK = 0.02, 140, 0.055
"""A watermark changes all but a few pixels in one direction, by at most about half the range of
greys, and its letters are at least this share of the shorter side in height."""
_LEAST_PRINT = 0.14
"""The share of a line of print that its upright strokes cover."""
_PUREST, _FAINTER = 0.97, 16
"""The quantile of the strokes that gives their ink, and how much fainter the same ink may look."""
_THICK = 0.04
"""A piece of a scene is at least this share of the shorter side across."""
_MOST_IN_FEW_GREYS, _MOST_STEEP, _SHOWS_THROUGH = 0.6, 0.3, 0.3


def differ(a: UInt8s, b: UInt8s, affine: Floats) -> bool:
    """Whether two grey photographs are different pictures. `affine` maps the whole of a to b."""
    if np.allclose(affine, IDENTITY):
        in_place = aligned(a, b, affine, may_move=False)
        if _is_exact(*in_place):
            return _differ_in_place(*in_place)
    return _differ_in_place(*aligned(a, b, affine, may_move=True))


def _is_exact(a: Pixels, b: Pixels, is_common: Flags) -> bool:
    """Whether most edges coincide so closely that the map needs no refining."""
    if not is_common.any():
        return False
    a, b = a[::_ROW_STEP], b[::_ROW_STEP]
    is_edge = (gradient_of(a) > _EDGE) & is_common[::_ROW_STEP]
    return bool(is_edge.any() and np.mean(cv2.absdiff(a, b)[is_edge] < _FLAT) > _MOSTLY)


def _differ_in_place(a: Pixels, b: Pixels, is_common: Flags) -> bool:
    """Whether two aligned photographs are different pictures, judging by the pixels in common."""
    if not is_common.any():
        return False
    is_common = is_common & ~under_bars(cv2.absdiff(a, b) > _BAR, is_common)
    everywhere = sample_of(is_common)
    if not len(everywhere):
        return False
    toned = with_matched_tone(a, b, everywhere)
    error, steps = cv2.absdiff(a, toned), (gradient_of(a), gradient_of(toned))
    noise = float(np.median(error.flat[everywhere]))
    # A strong change of tone clips some colours and not others, which no fit of greys can follow.
    retoning = float(cv2.absdiff(b.flat[everywhere], toned.flat[everywhere]).max())
    limit = max(_ABOVE_NOISE * noise, _ABOVE_RETONING * retoning, _LEAST_DIFFERENCE)
    # Compression and a slight shift leave errors along the edges that both pictures have.
    ripples = cv2.convertScaleAbs(np.minimum(*steps), alpha=_RIPPLE, beta=limit)
    is_changed = (error > ripples) & is_common
    if not is_changed.any():
        return False
    is_lighter = is_changed & (a > toned)
    lengths = _own_outlines((is_lighter, is_changed & ~is_lighter), error, steps, noise)
    lighter = np.count_nonzero(is_lighter) / np.count_nonzero(is_changed)
    # Translucent lettering dims the detail under it, which can pass for the other picture's marks.
    is_faint = error[is_changed].max() <= _MOST_VEIL + retoning
    is_veil = is_faint and min(lighter, 1 - lighter) < _FEW
    if max(lengths) < _LEAST_OUTLINE:
        return False
    if min(lengths) > _LEAST_OF_OTHER * max(lengths) and not is_veil:
        return True
    marked, plain = (a, toned) if lengths[0] > lengths[1] else (toned, a)
    height = _line_height(is_changed)
    is_watermark = is_veil and height > _LEAST_WATERMARK * min(a.shape)
    if not is_watermark and _is_more_print(marked, plain, is_changed, height):
        return True
    return _is_scenery(marked, plain, is_changed)


def _own_outlines(
    changes: tuple[Flags, Flags], error: Pixels, steps: tuple[Pixels, Pixels], noise: float
) -> list[int]:
    """Returns how many pixels of outline the marks of each picture have.

    `changes` are the pixels where the first is lighter and where it is darker, which keeps apart
    two words in one ink that overlap. `steps` are the pictures' gradients.
    """
    box = _box_of(changes[0] | changes[1])
    is_steep = gradient_of(error[box]) > _EDGE
    owned = [
        is_steep & (one[box] > cv2.convertScaleAbs(other[box], alpha=_STRONGER, beta=_EDGE / 2))
        for one, other in (steps, steps[::-1])
    ]
    outlines = [_outlines(each[box]) for each in changes if each.any()]
    lengths = _lengths(outlines, owned)
    if min(lengths):
        is_unlike = error > max(_ABOVE_NOISE * noise / 2, _FLAT)
        for is_owned, other in zip(owned, steps[::-1], strict=True):
            is_owned &= ~_patches(other, is_unlike)[box]
        lengths = _lengths(outlines, owned)
    return lengths


def _box_of(flags: Flags) -> tuple[slice, slice]:
    """Returns the rows and columns that hold the set flags, with a margin."""
    x, y, width, height = cv2.boundingRect(flags.view(np.uint8))
    return slice(max(y - _GAP, 0), y + height + _GAP), slice(max(x - _GAP, 0), x + width + _GAP)


def _outlines(is_changed: Flags) -> tuple[Flags, Pixels]:
    """Returns the outline of the changed pixels, and for each pixel the number of its area."""
    changed = is_changed.view(np.uint8)
    # Holes are closed, since their outlines are those of whatever the mark covers.
    is_outline = gradient_of(morphed(changed, cv2.MORPH_CLOSE, 5, 5)) > 0
    return is_outline, cv2.connectedComponents(morphed(changed, cv2.MORPH_DILATE, _GAP, _GAP))[1]


def _lengths(outlines: list[tuple[Flags, Pixels]], owned: list[Flags]) -> list[int]:
    """Sums each picture's own outline, over the areas in which it has a fair part of it."""
    totals = np.zeros(2, np.int64)
    for is_outline, areas in outlines:
        count = areas.max() + 1
        lengths = np.array(
            [np.bincount(areas[is_outline & each], minlength=count) for each in owned]
        )
        is_mark = lengths >= np.maximum(_LEAST_OF_AREA * lengths.sum(0), _LEAST_OUTLINE)
        totals += (lengths * is_mark).sum(1)
    return [int(total) for total in totals]


def _patches(steps: Pixels, is_unlike: Flags) -> Flags:
    """Returns where a picture has a flat patch of its own, such as a bar or a logo's ground.

    The edges that the other picture has there are hidden detail, and not marks.
    """
    is_flat = morphed((steps <= _FLAT).view(np.uint8), cv2.MORPH_OPEN, 3, 3)
    count, patches = cv2.connectedComponents(is_flat, connectivity=4)
    some, unlike = patches[::2, ::2], is_unlike[::2, ::2]
    sizes = np.bincount(some.ravel(), minlength=count)
    is_own = (np.bincount(some[unlike], minlength=count) > sizes / 2) & (sizes > _LEAST_PATCH)
    is_own[0] = False
    return morphed(is_own[np.asarray(patches, np.int32)].view(np.uint8), cv2.MORPH_DILATE, 5, 5) > 0


def _line_height(is_changed: Flags) -> int:
    """Returns the height of the largest shape, once neighbouring letters are joined."""
    words = morphed(is_changed[_box_of(is_changed)].view(np.uint8), cv2.MORPH_CLOSE, 2 * _GAP, 1)
    shapes = cv2.connectedComponentsWithStats(words)[2][1:]
    return max(int(shapes[shapes[:, cv2.CC_STAT_AREA].argmax(), cv2.CC_STAT_HEIGHT]), _GAP)


def _is_more_print(marked: Pixels, plain: Pixels, is_changed: Flags, height: int) -> bool:
    """Whether both pictures have a line of print in the ink, and of the height, of the marks.

    Such a line is a long band of upright strokes, with few of them just above and below it.
    """
    if np.mean(marked[is_changed] > plain[is_changed]) < 0.5:
        marked, plain = 255 - marked, 255 - plain
    if 4 * height > len(plain):
        return False
    ink, both = np.quantile(marked[is_changed], _PUREST), np.minimum(marked, plain)
    contrast = morphed(both, cv2.MORPH_TOPHAT, height // 3 | 1, 1)
    # The edges of strokes in a stronger ink pass through this one, and must not count.
    is_ink = (both > ink - 2 * _EDGE) & (morphed(both, cv2.MORPH_DILATE, 5, 5) < ink + 1.5 * _EDGE)
    strokes = (is_ink & (contrast > _EDGE)).view(np.uint8) * np.uint8(255)
    density = cv2.blur(strokes, (7 * height, height // 2), borderType=cv2.BORDER_CONSTANT)
    beside = np.maximum(density[: -2 * height], density[2 * height :])
    clearness = cv2.addWeighted(density[height:-height], 1, beside, -2, 0)
    _, most, _, (x, y) = cv2.minMaxLoc(clearness)
    if most < _LEAST_PRINT * 255:
        return False
    line = np.s_[y + height // 2 : y + 3 * height // 2, max(x - 4 * height, 0) : x + 4 * height]
    beyond_ink = np.quantile(both[line][strokes[line] > 0], _PUREST) - ink
    return bool(beyond_ink > -_FAINTER)


def _is_scenery(marked: Pixels, plain: Pixels, is_changed: Flags) -> bool:
    """Whether the marks have a solid, opaque part that is shaded like a photograph.

    A logo has few greys, outlined lettering is full of steep edges, and a watermark is translucent.
    """
    side = max(round(_THICK * min(marked.shape)), _GAP) | 1
    box = _box_of(is_changed)
    marked, plain, is_changed = marked[box], plain[box], is_changed[box]
    filled = morphed(is_changed.view(np.uint8), cv2.MORPH_CLOSE, 3, 3)
    is_solid = morphed(morphed(filled, cv2.MORPH_OPEN, side, side), cv2.MORPH_ERODE, 5, 5) > 0
    if not is_solid.any():
        return False
    in_few_greys = np.sort(np.bincount(marked[is_solid] // 2))[-4:].sum() / is_solid.sum()
    steep = np.mean(gradient_of(marked)[is_solid] > 3 * _EDGE)
    over, under = (cv2.Laplacian(each, cv2.CV_32F, ksize=3)[is_solid] for each in (marked, plain))
    if in_few_greys > _MOST_IN_FEW_GREYS or steep > _MOST_STEEP:
        return False
    return bool(over @ under < _SHOWS_THROUGH * np.sqrt((over @ over) * (under @ under)))
