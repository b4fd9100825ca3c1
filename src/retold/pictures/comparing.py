"""Scores pairs of pictures: finds how one maps onto the other, and how well they then agree."""

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.pictures.agreement import agreement, mapped
from retold.pictures.features import ORIENTATIONS, Features
from retold.pictures.geometry import Scratch, fit, match
from retold.pictures.maps import invert
from retold.pictures.neighbours import distance
from retold.runtime.kernel import inner_kernel, kernel

CLOSE_SHAPES, CLOSE_COLOURS = 80, 8
"""How many of their 256 bits the shape hashes, or the colour hashes, of copies may differ in."""
_CONCLUSIVE = 0.95
_LEAST_POINTS = 6
_LEAST_OVERLAP = 0.5
_ASPECT_TOLERANCE = 0.02
# `_ORIENTED` has the affine map of the unit square for each of the eight orientations.
_FLIPS = [
    ((-1, 0, 1) if n & 1 else (1, 0, 0), (0, -1, 1) if n & 2 else (0, 1, 0)) for n in range(4)
]
_ORIENTED = np.array([x + y for x, y in _FLIPS] + [y + x for x, y in _FLIPS], np.float64)


def compare(features: Features, pairs: Int64s) -> list[tuple[float, Floats]]:
    """Returns each pair's similarity, and the affine map from its first picture to the other.

    A pair is two rows of `features`, the first in the high 32 bits.
    """
    similarity, affines = np.zeros(len(pairs)), np.zeros((len(pairs), 6))
    _compare(features, pairs, Scratch.new(), np.empty((2, 6)), similarity, affines)
    return list(zip(similarity.tolist(), affines, strict=True))


@kernel
def _compare(
    features: Features,
    pairs: Int64s,
    scratch: Scratch,
    maps: Floats,
    similarity: Floats,
    affines: Floats,
) -> None:
    """Fills `similarity` and `affines` with the score and the map of each pair's best overlay.

    It tries up to eleven maps: the whole picture in eight orientations, a fit of the matched
    features as they are and mirrored, and the whole picture with its border. The last three are
    skipped once a score is conclusive, so a resized copy needs no matching of features. At worst a
    pair costs twice `POINTS`² Hamming distances, and eleven overlays of thumbnails.

    `similarity` must start as zeros. `maps` is scratch space for a map and its inverse.
    """
    for n in range(len(pairs)):
        a, b = pairs[n] >> 32, pairs[n] & 0xFFFFFFFF
        for attempt in range(ORIENTATIONS + 3):
            if attempt >= ORIENTATIONS and similarity[n] >= _CONCLUSIVE:
                break
            if attempt < ORIENTATIONS:
                is_likely = _map_by_orientation(features, a, b, attempt, maps[0])
            elif attempt == ORIENTATIONS + 2:
                is_likely = _map_with_borders(features, a, b, maps[0])
            else:
                is_likely = _map_by_features(
                    features, a, b, attempt - ORIENTATIONS, scratch, maps[0]
                )
            score = _agreement_of(features, a, b, maps) if is_likely else 0.0
            if score > similarity[n]:
                similarity[n] = score
                for place in range(6):
                    affines[n, place] = maps[0, place]


@inner_kernel
def _map_by_orientation(
    features: Features, a: int, b: int, orientation: int, affine: Floats
) -> bool:
    """Sets `affine` to the orientation's map. Returns whether the global hashes support it."""
    for place in range(6):
        affine[place] = _ORIENTED[orientation, place]
    shapes, colours = features.shape_hashes, features.colour_hashes
    return bool(
        distance(shapes[a, orientation], shapes[b, 0]) <= CLOSE_SHAPES
        or distance(colours[a, orientation], colours[b, 0]) <= CLOSE_COLOURS
    )


@inner_kernel
def _map_with_borders(features: Features, a: int, b: int, affine: Floats) -> bool:
    """Sets `affine` to the map under which the whole pictures coincide, borders included.

    A margin, such as an icon's, can be cropped at another place in a copy of another size. Returns
    whether that may be so: the crops differ, and the pictures have the same aspect ratio.
    """
    crops_differ = False
    for axis in range(2):
        scale = features.inside[a, axis] / features.inside[b, axis]
        shift = (features.corner[a, axis] - features.corner[b, axis]) / features.inside[b, axis]
        affine[4 * axis], affine[1 + 2 * axis], affine[2 + 3 * axis] = scale, 0.0, shift
        crops_differ |= scale != 1
    first, other = features.size[a], features.size[b]
    return bool(
        crops_differ and abs(first[0] / first[1] * other[1] / other[0] - 1) < _ASPECT_TOLERANCE
    )


@inner_kernel
def _map_by_features(
    features: Features, a: int, b: int, mirrored: int, scratch: Scratch, affine: Floats
) -> bool:
    """Sets `affine` to the map that fits the matched ORB features. Returns whether enough agree.

    `mirrored` is 1 to match a's mirror image, and otherwise 0.
    """
    first, other = features.descriptors[a, mirrored], features.descriptors[b, 0]
    match(first[: features.found[a]], other[: features.found[b]], scratch)
    count, sign = 0, 1 - 2 * mirrored
    for j in range(features.found[b]):
        if scratch.nearest[j] >= 0:
            point = features.points[a, scratch.nearest[j]]
            scratch.sources[count] = complex(sign * point.real, point.imag)
            scratch.targets[count] = features.points[b, j]
            count += 1
    agreeing, factor, shift = fit(scratch.sources[:count], scratch.targets[:count])
    (a_width, a_height), (width, height) = _extent(features, a), _extent(features, b)
    # Turns `z * factor + shift` into a map between unit squares. The three terms are where a's x
    # axis, y axis and origin go.
    for place, term in enumerate((factor * sign * a_width, factor * 1j * a_height, shift)):
        affine[place], affine[3 + place] = term.real / width, term.imag / height
    return agreeing >= _LEAST_POINTS


@inner_kernel
def _extent(features: Features, n: int) -> tuple[float, float]:
    """Returns the width and height inside the border, with the longer of them as 1."""
    size, inside = features.size[n], features.inside[n]
    width, height = size[0] * inside[0], size[1] * inside[1]
    return width / max(width, height), height / max(width, height)


@inner_kernel
def _agreement_of(features: Features, a: int, b: int, maps: Floats) -> float:
    """Returns the agreement under the map `maps[0]`, or 0 if the pictures overlap too little.

    The picture that shows more of the scene sets the grid of blocks, since the other has detail to
    spare. `maps[1]` is overwritten with the inverse map.
    """
    back = maps[1]
    area = invert(maps[0], back)
    if max(share_inside(maps[0]), share_inside(back)) < _LEAST_OVERLAP:
        return 0.0
    return agreement(features, a, b, maps[0]) if abs(area) >= 1 else agreement(features, b, a, back)


@kernel
def share_inside(affine: Floats) -> float:
    """Returns the share of the unit square that the map keeps inside it, from 400 sample points.

    A shift to the right by a quarter gives 0.75.
    """
    inside, steps = 0, 20
    for i in range(steps):
        for j in range(steps):
            x, y = mapped(affine, (j + 0.5) / steps, (i + 0.5) / steps)
            inside += 0 < x < 1 and 0 < y < 1
    return inside / steps**2
