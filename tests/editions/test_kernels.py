"""Each kernel of the linker against plain Python."""

import itertools
import random
from functools import cache

import numpy as np
import pytest
from prose import Prose

from retold.editions import order, retrieval
from retold.editions.calibration import calibrated
from retold.editions.claims import claim, free_stretches
from retold.editions.collation import _longest_non_decreasing
from retold.editions.linker import Linker
from retold.editions.pairing import MOST_BIGRAMS, OVERLAP, UNPAIRED, align_all
from retold.editions.words import prepare
from retold.runtime.workers import Workers
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

pytestmark = pytest.mark.oracle

SEEDS = range(12)


def editions_of(seed, units):
    prose = Prose(seed)
    a = [f"{prose(prose.random.randint(2, 9))}, {prose(4)}. {prose(3)}" for _ in range(units)]
    b = [prose.misread(prose.reworded(text, 0.3), 0.05) for text in a]
    return prepare(a, b, WordRules(TextSettings()), Workers(1))


def random_overlaps(rng, count, size):
    starts = [(rng.randrange(size - 9), size + rng.randrange(size - 9)) for _ in range(count)]
    rows = [(a, a + rng.randint(1, 9), b, b + rng.randint(1, 9), rng.random()) for a, b in starts]
    return np.array(rows, OVERLAP)


def plain_score(words, model, i, j):
    most = model.equal + min(words.surprise[i], words.surprise[j])
    if words.key[i] == words.key[j]:
        return max(most, 0.25)
    x, y = int(words.letters[i]), int(words.letters[j])
    size = min(x.bit_count() + y.bit_count(), 2 * MOST_BIGRAMS)
    known = model.substitute_scores[words.key[i]][model.substitutes[words.key[i]] == words.key[j]]
    return min(max([model.spelled[size, min((x & y).bit_count(), MOST_BIGRAMS)], *known]), most)


def plain_evidence(words, model, a, a_end, b, b_end):
    def gap(length):
        return model.gap_open + (length - 1) * model.gap_extend

    @cache
    def reached(i, j):
        """The best path to here that is not empty."""
        if i == a or j == b:
            return -np.inf
        ways = [best(i - 1, j - 1) + plain_score(words, model, i - 1, j - 1)]
        ways += [best(k, j) - gap(i - k) for k in range(a, i)]
        return max(ways + [best(i, k) - gap(j - k) for k in range(b, j)])

    def fresh(i, j):
        return -words.cut[i] - words.cut[j]

    def best(i, j):
        return max(reached(i, j), fresh(i, j))

    cells = itertools.product(range(a, a_end + 1), range(b, b_end + 1))
    return max(reached(*c) + fresh(*c) for c in cells if reached(*c) > fresh(*c))


@pytest.mark.parametrize("seed", SEEDS)
def test_alignment_is_the_best_there_is(seed):
    editions = editions_of(seed, 40)
    linked, bounds = Linker(editions, Workers(1)).run(), editions.tokens.bounds.tolist()
    model = calibrated(editions, linked.overlaps, linked.partner)
    ranges = [(*bounds[n : n + 2], *bounds[40 + n : 42 + n]) for n in range(5)]
    partner = np.full(bounds[-1], UNPAIRED, np.int32)
    records = np.array([(*edges, 0) for edges in ranges], OVERLAP)
    found = align_all(editions.words, model, records, Workers(1), partner)
    for edges, (*narrowed, evidence) in zip(ranges, found.tolist(), strict=True):
        for ranges_tried in (edges, narrowed):
            assert evidence == pytest.approx(
                plain_evidence(editions.words, model, *ranges_tried), abs=1e-3
            )
        partners = [other for other in partner[narrowed[0] : narrowed[1]] if other != UNPAIRED]
        assert partners == [n for n in range(*narrowed[2:]) if partner[n] != UNPAIRED]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_first_to_claim_a_word_has_it(seed):
    overlaps, claimed = random_overlaps(random.Random(seed), 40, 100), np.zeros(200, np.bool_)
    taken, accepted = set(), []
    for a, a_end, b, b_end, _ in overlaps.tolist():
        words = {*range(a, a_end), *range(b, b_end)}
        accepted.append(not words & taken)
        taken |= words if accepted[-1] else set()
    assert claim(overlaps, claimed).tolist() == accepted
    assert set(np.flatnonzero(claimed)) == taken


@pytest.mark.parametrize("seed", SEEDS)
def test_support_comes_from_the_best_chain_each_way(seed):
    overlaps = random_overlaps(random.Random(seed), 50, 300)

    def carried(rows):
        support = {}
        for row in sorted(rows, key=lambda row: row[0]):
            gaps = {other: (row[0] - other[1], row[2] - other[3]) for other in support}
            ways = [
                0.8 / (1 + (abs(x) + abs(y)) / 30) * (support[other] + other[4])
                for other, (x, y) in gaps.items()
                if min(x, y) > -4 and x + y < 300
            ]
            support[row] = max(ways, default=0)
        return np.array([support[row] for row in rows])

    mirrored = [(-a1, -a0, -b1, -b0, e) for a0, a1, b0, b1, e in overlaps.tolist()]
    expected = carried(overlaps.tolist()) + carried(mirrored)
    assert order.chain_support(overlaps) == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_shortlists_rank_by_shared_rare_features(seed):
    editions = editions_of(seed, 30)
    a, b = free_stretches(editions, np.zeros(len(editions.words.key), np.bool_))
    features, sets = retrieval.Features(editions), [set() for _ in range(60)]
    for feature, stretch in zip(*features.of(a, b, Workers(1)), strict=True):
        sets[stretch].add(feature)

    def weight(some):
        return sum(np.log1p(60 / sum(feature in held for held in sets)) for feature in some)

    best = retrieval.Shortlists(features, a, b, Workers(1)).best_for(range(5), 3)
    for query, row in enumerate(best.tolist()):
        scores = {
            n: weight(sets[query] & sets[n]) / (weight(sets[n]) + 20) ** 0.5 for n in range(30, 60)
        }
        expected = sorted(scores.values(), reverse=True)[:3]
        assert [scores.get(n, 0) for n in row] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_as_few_links_as_possible_count_as_moved(seed):
    values = random.Random(seed).choices(range(6), k=seed)
    chosen = [values[place] for place in _longest_non_decreasing(values)]
    rising = (s for n in range(seed + 1) for s in itertools.combinations(values, n))
    assert chosen == sorted(chosen)
    assert len(chosen) == max(len(some) for some in rising if list(some) == sorted(some))
