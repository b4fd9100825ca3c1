"""Each kernel on pictures against plain Python."""

import numba
import numpy as np
import pytest

from retold.pictures import agreement, comparing, geometry, maps, neighbours, sketches, spots
from retold.pictures.comparing import share_inside
from retold.pictures.features import Features, _oriented, _shape_hashes
from retold.runtime.workers import Workers

pytestmark = pytest.mark.oracle

SEEDS = range(8)


def called(inner):
    """An inner kernel has no entry from Python."""
    return numba.njit(lambda *arguments: inner(*arguments))


match, fit, agree = map(called, (geometry.match, geometry.fit, agreement.agreement))
map_with_borders = called(comparing._map_with_borders)


def noisy_codes(rng, count):
    """Ten codes, each many times with a tenth of its bits wrong."""
    bits = (rng.random((10, 256)) < 0.5)[np.arange(count) % 10] ^ (rng.random((count, 256)) < 0.1)
    return np.packbits(bits, axis=1, bitorder="little").view(np.uint64), bits


@pytest.mark.parametrize("seed", SEEDS)
def test_codes_meet_their_nearest_successor(seed):
    rng = np.random.default_rng(seed)
    packed, bits = noisy_codes(rng, 200)
    codes = neighbours.Codes(
        packed, rng.integers(20, size=200, dtype=np.int32), rng.random(200) < 0.5
    )
    chosen, expected = np.random.default_rng(seed).permutation(256)[:34], []
    order = sorted(range(200), key=lambda n: bits[n, chosen].tolist())
    for rank, code in enumerate(order):
        others = [n for n in order[rank + 1 : rank + 5] if codes.owner[n] != codes.owner[code]]
        apart = {
            n: (bits[n] != bits[code]).sum() for n in others if codes.is_upright[[n, code]].any()
        }
        if apart and apart[best := min(apart, key=apart.get)] <= 45:
            expected.append(min(code, best) << 32 | max(code, best))
    assert neighbours._close_pairs(codes, 45, seed).tolist() == expected != []


@pytest.mark.parametrize("seed", SEEDS)
def test_each_descriptor_keeps_the_best_that_chose_it(seed):
    packed, bits = noisy_codes(np.random.default_rng(seed), 90)
    apart, scratch = (bits[:50, None] != bits[None, 50:]).sum(axis=2), geometry.Scratch.new()
    match(packed[:50], packed[50:], scratch)
    for j in range(40):
        choosers = [i for i in range(50) if apart[i].argmin() == j and apart[i, j] <= 64]
        assert scratch.nearest[j] == min(choosers, key=lambda i: apart[i, j], default=-1)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_map_is_the_least_squares_one_of_the_true_matches(seed):
    rng = np.random.default_rng(seed)
    sources, targets, noise = (rng.random((3, 60, 2)) @ [1, 1j]).astype(np.complex64)
    targets[:25] = sources[:25] * 1.3 * np.exp(1j * seed) + 2 + noise[:25] / 500
    expected = np.linalg.lstsq(np.column_stack([sources[:25], np.ones(25)]), targets[:25])[0]
    assert fit(sources, targets) == pytest.approx((25, *expected), abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_agreement_is_the_share_of_detailed_blocks_that_correlate(seed):
    rng, features = np.random.default_rng(seed), Features.room_for(2)
    a = rng.integers(200, size=(64, 64))
    a[40:48] = 9
    b = a + rng.random((8, 8)).repeat(8, 0).repeat(8, 1) * rng.integers(400, size=(64, 64)) * (
        a != 9
    )
    features.thumbnail[:] = a, np.roll(b // 3, 16, axis=1)
    shifted = np.array([1, 0, 0.25, 0, 1, 0.0])
    blocks = [
        np.s_[i : i + 8, j : j + 8] for i in range(0, 64, 8) for j in range(0, 48, 8) if i != 40
    ]
    expected = np.mean([np.corrcoef(a[s].ravel(), b[s].ravel() // 3)[0, 1] > 0.7 for s in blocks])
    assert agree(features, 0, 1, shifted) == pytest.approx(expected)
    assert share_inside(shifted) == 0.75


@pytest.mark.parametrize("seed", SEEDS)
def test_the_nearest_earlier_sketches_have_the_least_largest_difference(seed, monkeypatch):
    monkeypatch.setattr(sketches, "_TASK_SIZE", 7)
    rng = np.random.default_rng(seed)
    each = rng.integers(190, size=(2, 160, 160), dtype=np.uint8)[rng.integers(2, size=30)]
    for sketch in each:
        sketch.flat[rng.integers(sketch.size, size=3)] += rng.integers(65, size=3, dtype=np.uint8)
    expected = []
    for b in range(len(each)):
        apart = [np.abs(each[a].astype(int) - each[b]).max() for a in range(b)]
        expected += [(a, b) for a in sorted(range(b), key=apart.__getitem__)[:2] if apart[a] <= 48]
    assert list(zip(*sketches.nearest_earlier(list(each), Workers(2)), strict=True)) == expected
    assert expected


@pytest.mark.parametrize("seed", SEEDS)
def test_with_frames_each_point_stays_at_its_place_in_the_whole(seed):
    rng, features, affine = np.random.default_rng(seed), Features.room_for(3), np.empty(6)
    features.inside[:], features.corner[:] = rng.uniform(0.5, 0.8, (3, 2)), rng.random((3, 2)) / 5
    features.size[:] = (400, 300), (200, 150), (200, 200)
    assert [map_with_borders(features, 0, b, affine) for b in (0, 2, 1)] == [False, False, True]
    point = rng.random(2)
    there = affine.reshape(2, 3) @ [*point, 1]
    assert features.corner[1] + there * features.inside[1] == pytest.approx(
        features.corner[0] + point * features.inside[0], abs=1e-5
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hash_in_each_orientation_is_that_of_the_turned_thumbnail(seed):
    thumbnail = np.random.default_rng(seed).integers(256, size=(64, 64), dtype=np.uint8)
    expected = [_shape_hashes(turned)[0].tolist() for turned in _oriented(thumbnail)]
    assert _shape_hashes(thumbnail).tolist() == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_the_inverse_map_is_that_of_the_matrix(seed):
    affine, back = np.random.default_rng(seed).normal(size=6), np.empty(6)
    matrix = np.vstack([affine.reshape(2, 3), [0, 0, 1]])
    assert maps.invert(affine, back) == pytest.approx(np.linalg.det(matrix))
    assert back == pytest.approx(np.linalg.inv(matrix)[:2].ravel())


@pytest.mark.parametrize("bar", [0, 8])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_spot_is_measured_against_the_median_error_at_its_slope(seed, bar):
    rng = np.random.default_rng(seed)
    a = 60 + rng.integers(50, size=(64, 64))
    b = a + 9 + rng.integers(3, size=(64, 64))
    b[30:33, 20:24] += 5 * seed
    b[:bar] = 0
    places = [(i, j) for i in range(bar + 2, 62) for j in range(2, 62)]
    gain, offset = np.polyfit([b[p] for p in places], [a[p] for p in places], 1)
    errors = {}
    for i, j in places:
        slope = sum(abs(a[p] - a[i, j]) for p in [(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)])
        errors.setdefault(min(slope // 16, 5), []).append(abs(a[i, j] - gain * b[i, j] - offset))
    least = max(4, abs(offset) / 2 - 8, abs(255 * gain + offset - 255) / 2 - 8)
    expected = max(
        max(each) / (least + 2 * int(4 * sorted(each)[(len(each) - 1) // 2]))
        for each in errors.values()
    )
    scratch = np.empty((64, 64)), np.zeros((6, 64), np.int32), np.zeros(6)
    pictures, identity = np.array([a, b], np.uint8), np.array([1.0, 0, 0, 0, 1, 0])
    assert spots._excess(*pictures, identity, *scratch) == pytest.approx(expected, rel=1e-3)
