"""The index's kernels and packing, against plain searches and slices."""

import random

import numpy as np
import pytest

from retold.index import packed
from retold.index.files import SectionFile, write_sections
from retold.passages.candidates.lookup import _fair_share
from retold.readers.stored import lazy_document
from retold.runtime.workers import Workers
from retold.store.postings import Haystack, Shingles, Sizes, build_postings, candidates, copies

pytestmark = pytest.mark.oracle


def random_search(seed):
    rng = random.Random(seed)
    ids = rng.choices(range(rng.choice([2, 5, 300])), k=rng.randrange(400))
    bounds = [0, *sorted(rng.choices(range(len(ids) + 1), k=4)), len(ids)]
    left_out = [rng.random() < 0.2 for _ in bounds[1:]]
    query = [rng.choice([-1, 0, 1]) if rng.random() < 0.1 else symbol for symbol in ids] + [0] * 20
    gram = rng.choice([1, 2, 3, 4, 6, 7])
    spans = [(rng.randrange(len(ids) + 1), gram + rng.randrange(12)) for _ in range(60)]
    sizes = Sizes(
        buckets=rng.choice([None, 1, 7, 5000]),
        bloom_capacity=rng.choice([None, 1, 10_000]),
        bloom_error=rng.choice([0.9, 0.1, 0.001]),
    )
    haystack = Haystack(np.array(ids, np.int32), np.array(bounds), np.array(left_out))
    postings = build_postings(haystack.ids, rng.choice(["word", "char"]), gram, sizes, Workers(1))
    starts, lengths = (np.array(column, np.int32) for column in zip(*spans, strict=True))
    return postings, haystack, Shingles(np.array(query, np.int32), starts, lengths)


@pytest.mark.parametrize("seed", range(80))
def test_every_copy_of_a_shingle_is_found_and_nothing_else(seed):
    postings, haystack, shingles = random_search(seed)
    hits, counts = copies(postings, haystack, shingles, candidates(postings, shingles), 999, 99_999)
    found = iter(zip(hits.position.tolist(), hits.document.tolist(), strict=True))
    ids, bounds = haystack.ids.tolist(), haystack.bounds.tolist()
    for start, length, count in zip(shingles.starts, shingles.lengths, counts, strict=True):
        wanted = shingles.ids[start : start + length].tolist()
        assert sorted(next(found) for _ in range(count)) == [
            (position, document)
            for document in np.flatnonzero(~haystack.left_out)
            for position in range(bounds[document], bounds[document + 1] - length + 1)
            if ids[position : position + length] == wanted
        ]


@pytest.mark.parametrize("seed", range(40))
def test_damaged_tables_give_no_false_hit(seed):
    postings, haystack, shingles = random_search(seed)
    rng = np.random.default_rng(seed)
    for array in (postings.buckets, postings.tags, postings.positions):
        raw = array.view(np.uint8)
        raw[rng.random(len(raw)) < 0.1] = rng.integers(256)
    hits, counts = copies(postings, haystack, shingles, candidates(postings, shingles), 999, 99_999)
    starts, lengths = shingles.starts.repeat(counts), shingles.lengths.repeat(counts)
    for position, start, length in zip(hits.position, starts, lengths, strict=True):
        assert haystack.ids[position:][:length].tolist() == shingles.ids[start:][:length].tolist()


def test_the_bloom_filter_has_its_stated_error():
    ids, others = np.random.default_rng(0).integers(10**6, size=(2, 20_000), dtype=np.int32)
    sizes = Sizes(1, None, 0.02)
    postings = build_postings(ids, "word", 3, sizes, Workers(1))
    starts = np.arange(19_000, dtype=np.int32)
    ranges = candidates(postings, Shingles(others, starts, np.full_like(starts, 3)))
    assert 0.015 < np.mean(ranges[:, 0, 1] > 0) < 0.025


@pytest.mark.parametrize("seed", range(20))
def test_the_cap_on_hits_is_the_highest_that_fits(seed):
    counts = np.random.default_rng(seed).integers(100, size=12)
    allowed = counts.sum() * seed // 20
    fitting = [cap for cap in range(100) if np.minimum(counts, cap).sum() <= allowed]
    assert _fair_share(counts, allowed) == max(*fitting, 1)


def test_packed_text_and_offsets_come_back(tmp_path):
    rng = random.Random(0)
    text = "".join(rng.choices("ab \0\r\né源😀", k=50_000))
    edges = np.cumsum([rng.choice([0, 3, 9]) for _ in range(20_000)])
    edges[5000:] += 300
    edges[9001:] += 70_000
    arrays = packed.pack_text("t", text, Workers(2))
    arrays |= packed.pack_offsets("o", edges[::2], edges[1::2], Workers(2))
    file = SectionFile(tmp_path, write_sections(tmp_path / "f", arrays, {}))
    lazy = lazy_document('["a", {}, []]', packed.PackedText(file, "t"), 7, len(text)).text
    for _ in range(100):
        part = slice(rng.randrange(51_000), rng.choice([None, 16_377, rng.randrange(51_000)]))
        assert lazy[part] == text[7:][part]
    tokens = np.array(rng.sample(range(10_000), 500))
    assert (packed.PackedOffsets(file, "o").of(tokens) == edges.reshape(-1, 2)[tokens]).all()
