"""The kernels of `dedup`'s stages, against plain Python."""

from collections import Counter

import numpy as np
import pytest

from retold.duplicates import counting, shards
from retold.duplicates.blocks import prefix_lengths
from retold.model.arrays import bounds_of
from retold.runtime.job import Job
from retold.runtime.workers import Workers

pytestmark = pytest.mark.oracle


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def test_a_repeated_hash_is_coded_by_its_band_and_first_position(rng):
    pool = rng.integers(0, 2**64, 3000, np.uint64)

    def batch():
        starts = rng.zipf(1.2, rng.choice([0, 5, 300])) % len(pool)
        return np.concatenate([pool[:0], *(pool[n : n + rng.integers(1, 9)] for n in starts)])

    segments = [[batch() for _ in range(rng.integers(1, 4))] for _ in range(4)]
    job, names = Job.in_memory(Workers(2)), [f"segment-{n}" for n in range(len(segments))]
    job.task_bytes = 5_000
    for name, batches in zip(names, segments, strict=True):
        chunks = [chunk for hashes in batches for chunk in counting.chunks_of(hashes)]
        job.work.write(name, counting.write_for_counting(job.work, name, chunks))
        for hashes, chunk in zip(batches, chunks, strict=True):
            assert len(chunk.entries) <= 1.2 * len(set(hashes.tolist()))
    codes = counting.count_shingles(job, names)

    hashes = [int(value) for batches in segments for some in batches for value in some]
    found = np.concatenate([codes.of(job.work, n) for n in range(len(names))]).tolist()
    copies = Counter(hashes)
    assert len(set(zip(hashes, found, strict=True))) == len(copies)
    for value, code in zip(hashes, found, strict=True):
        band, position = divmod(code, 1 << counting.POSITION_BITS)
        if copies[value] == 1:
            assert code == counting.SINGLE
        else:
            assert position == hashes.index(value)
            assert band - (copies[value] - 1).bit_length() in (0, 1)


def test_prefix_lengths(rng):
    masks = [rng.integers(1, 2**9, rng.integers(30), np.uint64) for _ in range(40)]
    bits = [[int(mask).bit_count() for mask in of_set] for of_set in masks]
    wanted = np.array([rng.integers(-3, sum(counts) + 1) for counts in bits])
    lengths = prefix_lengths(bounds_of(list(map(len, masks))), np.concatenate(masks), wanted)
    assert lengths.tolist() == [
        sum(sum(counts[:stop]) < least for stop in range(len(counts)))
        for counts, least in zip(bits, wanted, strict=True)
    ]


def random_keys(rng, count, distinct):
    keys = np.sort(rng.choice(distinct, count))
    masks, sets = rng.integers(1, 16, count, np.uint64), rng.integers(0, 40, count)
    return {"keys": keys, "key masks": masks, "key sets": sets}


def sets_sharing_a_key(shard, other):
    return sorted(
        {
            number
            for key, mask, number in zip(*shard.values(), strict=True)
            if any(k == key and m & mask for k, m, _ in zip(*other.values(), strict=True))
        }
    )


def test_the_sets_of_two_shards_that_share_a_key(rng):
    distinct = rng.integers(0, 2**64, 60, np.uint64)
    a, b = random_keys(rng, 50, distinct), random_keys(rng, 50, distinct)
    found = [side.tolist() for side in shards.sets_with_common_keys(a, b)]
    assert found == [sets_sharing_a_key(a, b), sets_sharing_a_key(b, a)]


def test_only_shards_with_a_common_key_are_joined(rng):
    distinct, job = rng.integers(0, 2**64, 100, np.uint64), Job.in_memory(Workers(1))
    listed, job.task_bytes = [random_keys(rng, 8, distinct) for _ in range(9)], 1_000
    overlaps = shards._shards_with_common_keys(job, [job.put("shard", keys) for keys in listed])
    assert overlaps.tolist() == [
        [i <= j and bool(sets_sharing_a_key(a, b)) for j, b in enumerate(listed)]
        for i, a in enumerate(listed)
    ]
