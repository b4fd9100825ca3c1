"""Decides whether two pictures are copies: first as wholes, then by their features."""

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.pictures.agreement import agreement, mapped
from retold.pictures.features import ORIENTATIONS, Features
from retold.pictures.geometry import Scratch, fit, match
from retold.pictures.neighbours import distance
from retold.runtime.kernel import inner_kernel, kernel

CLOSE_SHAPES, CLOSE_COLOURS = 80, 8
_CONCLUSIVE = 0.95
_LEAST_POINTS = 6
_LEAST_OVERLAP = 0.5
_SAME_SHAPE = 0.02
# For each orientation, what it does to the unit square.
_FLIPS = [
    ((-1, 0, 1) if n & 1 else (1, 0, 0), (0, -1, 1) if n & 2 else (0, 1, 0)) for n in range(4)
]
_ORIENTED = np.array([x + y for x, y in _FLIPS] + [y + x for x, y in _FLIPS], np.float64)


def compare(features: Features, pairs: Int64s) -> list[tuple[float, Floats]]:
    """Each pair has its first picture in the high 32 bits.

    Gives its similarity, and the map from the first's unit square to the second's.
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
    for n in range(len(pairs)):
        a, b = pairs[n] >> 32, pairs[n] & 0xFFFFFFFF
        for way in range(ORIENTATIONS + 3):
            if way >= ORIENTATIONS and similarity[n] >= _CONCLUSIVE:
                break
            if way < ORIENTATIONS:
                is_likely = _as_wholes(features, a, b, way, maps[0])
            elif way == ORIENTATIONS + 2:
                is_likely = _with_frames(features, a, b, maps[0])
            else:
                is_likely = _by_features(features, a, b, way - ORIENTATIONS, scratch, maps[0])
            score = _agreement_of(features, a, b, maps) if is_likely else 0.0
            if score > similarity[n]:
                similarity[n] = score
                for place in range(6):
                    affines[n, place] = maps[0, place]


@inner_kernel
def _as_wholes(features: Features, a: int, b: int, orientation: int, affine: Floats) -> bool:
    for place in range(6):
        affine[place] = _ORIENTED[orientation, place]
    shapes, colours = features.shape_hashes, features.colour_hashes
    return bool(
        distance(shapes[a, orientation], shapes[b, 0]) <= CLOSE_SHAPES
        or distance(colours[a, orientation], colours[b, 0]) <= CLOSE_COLOURS
    )


@inner_kernel
def _with_frames(features: Features, a: int, b: int, affine: Floats) -> bool:
    """A margin, such as an icon's, can be cut at another place in a copy of another size."""
    is_cut_apart = False
    for axis in range(2):
        scale = features.inside[a, axis] / features.inside[b, axis]
        shift = (features.corner[a, axis] - features.corner[b, axis]) / features.inside[b, axis]
        affine[4 * axis], affine[1 + 2 * axis], affine[2 + 3 * axis] = scale, 0.0, shift
        is_cut_apart |= scale != 1
    first, other = features.size[a], features.size[b]
    return bool(is_cut_apart and abs(first[0] / first[1] * other[1] / other[0] - 1) < _SAME_SHAPE)


@inner_kernel
def _by_features(
    features: Features, a: int, b: int, mirrored: int, scratch: Scratch, affine: Floats
) -> bool:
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
    for place, term in enumerate((factor * sign * a_width, factor * 1j * a_height, shift)):
        affine[place], affine[3 + place] = term.real / width, term.imag / height
    return agreeing >= _LEAST_POINTS


@inner_kernel
def _extent(features: Features, n: int) -> tuple[float, float]:
    """Width and height, in the unit of the points."""
    size, inside = features.size[n], features.inside[n]
    width, height = size[0] * inside[0], size[1] * inside[1]
    return width / max(width, height), height / max(width, height)


@inner_kernel
def _agreement_of(features: Features, a: int, b: int, maps: Floats) -> float:
    """The picture that shows more sets the grid, since the other has the detail to spare."""
    p, q, x, r, s, y = maps[0, 0], maps[0, 1], maps[0, 2], maps[0, 3], maps[0, 4], maps[0, 5]
    area, back = p * s - q * r, maps[1]
    back[0], back[1], back[2] = s / area, -q / area, (q * y - s * x) / area
    back[3], back[4], back[5] = -r / area, p / area, (r * x - p * y) / area
    if max(share_inside(maps[0]), share_inside(back)) < _LEAST_OVERLAP:
        return 0.0
    return agreement(features, a, b, maps[0]) if abs(area) >= 1 else agreement(features, b, a, back)


@kernel
def share_inside(affine: Floats) -> float:
    """Of the unit square, what the map leaves inside it."""
    inside, steps = 0, 20
    for i in range(steps):
        for j in range(steps):
            x, y = mapped(affine, (j + 0.5) / steps, (i + 0.5) / steps)
            inside += 0 < x < 1 and 0 < y < 1
    return inside / steps**2
