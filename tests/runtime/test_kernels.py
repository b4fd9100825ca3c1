"""Each kernel of the stages, against plain Python."""

from collections import Counter

import fsspec
import numpy as np
import pytest

from retold.duplicates import shuffle
from retold.duplicates.blocks import BlockSets
from retold.duplicates.counting import bands
from retold.duplicates.measures import Measure
from retold.duplicates.postings import prefix_lengths
from retold.duplicates.repeats import POSITION_BITS, SINGLE, dealt
from retold.duplicates.settings import DedupSettings
from retold.duplicates.spilled import shards
from retold.model.arrays import bounds_of, rows_in_ranges
from retold.passages.seeds import REPRESENTATIVES
from retold.passages.sides import Side
from retold.passages.spilled import blocks, pairing
from retold.runtime.budget import Scale
from retold.runtime.folder import Folder
from retold.runtime.job import Job
from retold.runtime.workers import Workers


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def test_a_shuffle_codes_each_hash_by_its_first_position(rng, tmp_path):
    pool = rng.integers(0, 2**64, 3000, np.uint64)
    sources = [
        [
            pool[rng.zipf(1.2, rng.choice([0, 5, 900])) % len(pool)]
            for _ in range(rng.integers(1, 4))
        ]
        for _ in range(4)
    ]
    job = Job(Scale(None, tmp_path, None, Workers(2)), None)
    job.room, names = 20_000, [f"source-{n}" for n in range(len(sources))]
    for name, batches in zip(names, sources, strict=True):
        chunks = [chunk for hashes in batches for chunk in dealt(hashes, shuffle.BUCKET_BITS)]
        job.work.write(name, shuffle.deal_out(job.work, name, chunks, most_copies=2))
        sent = Counter((job.work[f"dealt-{name}"]["entries"] >> np.uint64(20)).tolist())
        assert max(sent.values(), default=0) <= 2 * len(chunks)
    counted = shuffle.count(job, "count", names, lambda _, *own: np.minimum(bands(*own), 1))

    hashes = [int(value) for batches in sources for own in batches for value in own]
    copies = Counter(hashes)
    expected = [1 << POSITION_BITS | hashes.index(h) if copies[h] > 1 else SINGLE for h in hashes]
    codes = [counted.codes(job.work, source) for source in range(len(sources))]
    assert np.concatenate(codes).tolist() == expected


def test_bands(rng):
    numbers = np.append(np.arange(50), rng.zipf(1.3, 2000) % 50).astype(np.int32)
    counts = Counter(numbers.tolist())
    assert bands(numbers, 50).tolist() == [(counts[n] - 1).bit_length() for n in range(50)]


def test_prefix_lengths(rng):
    masks = [rng.integers(1, 2**9, rng.integers(30), np.uint64) for _ in range(40)]
    bits = [[int(mask).bit_count() for mask in own] for own in masks]
    repeated, bounds = np.array(list(map(sum, bits))), bounds_of(list(map(len, masks)))
    sizes, measure = repeated + rng.integers(1, 9, 40), Measure.of(DedupSettings(threshold=0.6))
    sets = BlockSets(
        bounds[:-1], bounds[1:], sizes, repeated, np.empty(0, np.int32), np.concatenate(masks)
    )
    assert prefix_lengths(sets, measure).tolist() == [
        sum(sum(own[first:]) >= least for first in range(len(own)))
        for own, least in zip(bits, measure.least_with_any(sizes), strict=True)
    ]


def test_the_sets_of_two_shards_that_meet(rng):
    def shard():
        keys, masks = np.sort(rng.integers(0, 60, 50)), rng.integers(1, 16, 50, np.uint64)
        return {"keys": keys, "key masks": masks, "key owners": rng.integers(0, 40, 50)}

    def meeting(own, other):
        return sorted(
            {
                owner
                for key, mask, owner in zip(*own.values(), strict=True)
                if any(k == key and m & mask for k, m, _ in zip(*other.values(), strict=True))
            }
        )

    a, b = shard(), shard()
    assert [own.tolist() for own in shards.meeting(a, b)] == [meeting(a, b), meeting(b, a)]


def test_matches(rng):
    sought, offered = (np.sort(rng.integers(0, 40, n, np.uint64)) for n in (60, 30))
    listed = offered.tolist()
    assert list(zip(*pairing._matches(sought, offered), strict=True)) == [
        (row, listed.index(code), listed.count(code))
        for row, code in enumerate(sought.tolist())
        if code in listed
    ]


@pytest.mark.parametrize("same", [False, True])
def test_the_seeds_of_two_blocks(rng, same):
    def block():
        bounds = bounds_of(rng.integers(0, 12, 9))
        side = Side(*np.empty((2, 0), np.int32), bounds, np.arange(9, dtype=np.int32), bounds)
        codes = rng.integers(0, 9, bounds[-1], np.uint64)
        places = np.argsort(codes, kind="stable").astype(np.int32)
        whole = blocks.Block(side, rng.integers(0, 4, 9, np.uint64), bounds)
        return whole, blocks.Listing(codes[places], places), np.arange(9).repeat(np.diff(bounds))

    a, sought, of_a = first = block()
    b, offered, of_b = first if same else block()
    matches = pairing._matches(sought.codes, offered.codes)
    (seeds,) = pairing._seeds(a, b, sought, offered, matches)
    assert list(zip(of_b[seeds.b], *seeds, strict=True)) == sorted(
        (of_b[j], i, j)
        for code, i in zip(*sought, strict=True)
        for other, j in zip(*offered, strict=True)
        if code == other and a.series[of_a[i]] != b.series[of_b[j]] and (j < i or not same)
    )


def test_first_of_each_series(rng):
    candidates = np.zeros(200, blocks.CANDIDATE)
    candidates["code"], candidates["place"] = np.sort(rng.integers(0, 30, 200)), np.arange(200)
    candidates["series"], firsts = rng.integers(0, 5, 200), {}
    for code, series, _, place in candidates.tolist():
        firsts.setdefault(code, {}).setdefault(series, place)
    expected = [place for own in firsts.values() for place in [*own.values()][:REPRESENTATIVES]]
    assert blocks.first_of_each_series(candidates)["place"].tolist() == expected


@pytest.mark.parametrize("longest", [1, 10, 2000])
def test_rows_in_short_and_long_ranges(rng, longest):
    rows, starts = rng.random((5000, 2)), rng.integers(0, 3000, 20)
    lengths = rng.integers(0, longest, 20)
    expected = [
        row for i, n in zip(starts, lengths, strict=True) for row in rows[i : i + n].tolist()
    ]
    assert rows_in_ranges(rows, starts, lengths).tolist() == expected


@pytest.mark.parametrize("protocol", ["file", "memory"])
def test_any_rows_of_a_part(rng, protocol, tmp_path):
    work, rows = Folder(fsspec.filesystem(protocol), str(tmp_path)), rng.random((300_000, 2))
    work.write("own", {"before": "text", "rows": rows, "none": rows[:0]})
    part = work["own"]
    for count in (0, 1, 20, 3000):
        taken = rng.integers(0, len(rows), count)
        starts, stops = np.sort(rng.integers(0, len(rows), 2 * count)).reshape(-1, 2).T
        expected = [rows[:0], *(rows[i:j] for i, j in zip(starts, stops, strict=True))]
        assert np.array_equal(part.take("rows", taken), rows[taken])
        assert np.array_equal(part.ranges("rows", starts, stops), np.concatenate(expected))
    assert (part.value("before", str), part["none"].shape) == ("text", (0, 2))
    work.clear()
    work.remove_if_empty()
