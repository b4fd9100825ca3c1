"""Each kernel on pictures against plain Python."""

import numba
import numpy as np
import pytest

from retold.pictures import agreement, geometry, neighbours
from retold.pictures.comparing import share_inside
from retold.pictures.features import Features

SEEDS = range(8)


def called(inner):
    """An inner kernel has no entry from Python."""
    return numba.njit(lambda *arguments: inner(*arguments))


match, fit, agree = map(called, (geometry.match, geometry.fit, agreement.agreement))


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
    for rank, own in enumerate(order):
        others = [n for n in order[rank + 1 : rank + 5] if codes.owner[n] != codes.owner[own]]
        apart = {
            n: (bits[n] != bits[own]).sum() for n in others if codes.is_upright[[n, own]].any()
        }
        if apart and apart[best := min(apart, key=apart.get)] <= 45:
            expected.append(min(own, best) << 32 | max(own, best))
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
