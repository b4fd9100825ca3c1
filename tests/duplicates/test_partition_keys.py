"""Sketches and partition keys lose no pair, and partition keys are used where they pay."""

import random
from functools import cache

import numpy as np
import pytest
from oracles import shingle_set

import retold
from retold.duplicates import partition_keys, sharded_join
from retold.duplicates.blocks import BlockSets
from retold.duplicates.prefix_filter import Measure
from retold.duplicates.sketches import Sketches
from retold.model.arrays import bounds_of


def short_rows(rng, count):
    words = ["".join(rng.choices("abcdefghij", k=rng.randint(2, 6))) for _ in range(150)]
    rows = [rng.choices(words, k=rng.randint(3, 9)) for _ in range(count // 2)]
    rows += [[*rng.choice(rows)[rng.randrange(2) :], rng.choice(words)] for _ in range(count // 2)]
    return list(map(" ".join, rows)), {"unit": "char", "ngram": 3}


def variants(rng, count):
    rows = [[f"w{n}" for n in range(60)] for _ in range(count)]
    for row in rows:
        for place in rng.sample(range(60), rng.randint(1, 4)):
            row[place] = f"x{rng.randrange(rng.choice([2, 30, 10**6]))}"
    return list(map(" ".join, rows)), {"unit": "word", "ngram": 3}


@cache
def similarities(kind, seed):
    """Some texts, their options, and the Jaccard similarity of every two by a matrix product."""
    texts, options = kind(random.Random(seed), 1000)
    sets = [shingle_set(text, options["ngram"], options["unit"]) for text in texts]
    columns = {shingle: n for n, shingle in enumerate(set().union(*sets))}
    matrix = np.zeros((len(sets), len(columns)), np.float32)
    for row, shingles in zip(matrix, sets, strict=True):
        row[[columns[shingle] for shingle in shingles]] = 1
    shared, sizes = (matrix @ matrix.T).astype(float), matrix.sum(axis=1)
    return texts, options, shared / (sizes + sizes[:, None] - shared)


@pytest.mark.parametrize("kind", [short_rows, variants])
@pytest.mark.parametrize("longest", [2, 6, 20])
@pytest.mark.parametrize("threshold", [0.6, 0.8, 0.9])
@pytest.mark.parametrize("cost", [0, np.inf], ids=["partition keys", "sketches alone"])
def test_dense_sets_keep_all_their_pairs(kind, longest, threshold, cost, monkeypatch):
    monkeypatch.setattr(partition_keys, "_LIST_LENGTH_LIMITS", [longest])
    monkeypatch.setattr(partition_keys.DenseSets, "cost_of_keys", lambda *_: cost)
    texts, options, jaccard = similarities(kind, longest)
    expected = np.argwhere(np.triu(jaccard >= threshold, 1)).tolist()
    found = retold.dedup(texts, threshold=threshold, **options).pairs
    assert [[int(pair.a), int(pair.b)] for pair in found] == expected != []
    found = retold.dedup(texts[:400], against=texts[400:], threshold=threshold, **options).pairs
    across = [[a, b - 400] for a, b in expected if a < 400 <= b]
    assert [[int(pair.a), int(pair.b)] for pair in found] == across


def test_ten_times_the_short_rows_collide_far_less_than_a_hundred_times_as_often(monkeypatch):
    collisions, postings_of = [], sharded_join.postings_of

    def counted(*arguments):
        postings = postings_of(*arguments)
        collisions.append(
            partition_keys.collisions_by_key(postings.probes["set"], postings.probe_lists, 0).sum()
        )
        return postings

    monkeypatch.setattr(sharded_join, "postings_of", counted)
    for count in (3_000, 30_000):
        texts, options = short_rows(random.Random(1), count)
        retold.dedup(texts, **options)
    assert collisions[1] < 11 * collisions[0]


@pytest.mark.parametrize("seed", range(5))
def test_sketches_differ_in_no_more_bits_than_their_sets(seed):
    rng = np.random.default_rng(seed)
    masks = rng.integers(0, 2**64, 8, np.uint64) ^ 1 << rng.integers(0, 64, (30, 8), np.uint64)
    sizes, bounds = np.bitwise_count(masks).sum(axis=1, dtype=np.int64), bounds_of([8] * 30)
    blocks = np.tile(rng.permutation(100)[:8].astype(np.int32), 30)
    sets = BlockSets(bounds[:-1], bounds[1:], sizes, sizes, blocks, masks.ravel())
    words = Sketches.of(sets, np.arange(30, dtype=np.int32), 30, Measure.dice(0.9)).words
    seen, true = (np.bitwise_count(rows ^ rows[:, None]).sum(axis=2) for rows in (words, masks))
    assert (seen <= true).all()
    assert seen.sum() > 0.8 * true.sum()
