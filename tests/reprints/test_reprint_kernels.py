"""The kernels of `trace` against plain Python."""

import random
from collections import Counter, defaultdict
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
import pytest

from retold.reprints import differences, evidence, shortlist
from retold.reprints.changes import CHANGE
from retold.reprints.parents import grow_trees
from retold.reprints.periods import Periods, chance_earlier
from retold.reprints.versions import Versions, spelled
from retold.text.characters import code_points
from retold.text.hashing import hash_words

pytestmark = pytest.mark.oracle

SEEDS = range(25)


def versions_of(*texts):
    words = [word for text in texts for word in text]
    bounds = np.array([0, *accumulate(map(len, texts))])
    letter_bounds = np.array([0, *accumulate(map(len, words))])
    opens = np.isin(np.arange(letter_bounds[-1] + 1), letter_bounds)
    letters = np.array([ord(letter) for letter in "".join(words)], np.uint32)
    counts = np.array([len(word) for word in words], np.int32)
    offsets = np.zeros((len(words), 2), np.int32)
    return Versions(
        bounds,
        bounds[:-1].copy(),
        bounds[1:].copy(),
        hash_words(words),
        counts,
        offsets,
        letter_bounds,
        letters,
        opens,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_words_are_spelled_without_case_and_hyphens(seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices("aBÉ中7-\n", k=chance.randint(0, 4))) for _ in range(9)]
    ends = np.array([0, *accumulate(map(len, words))])
    bounds, letters = spelled(code_points("".join(words)), ends[:-1], ends[1:])
    found = ["".join(map(chr, letters[start:end])) for start, end in pairwise(bounds)]
    assert found == ["".join(filter(str.isalnum, word.lower())) or "\0" for word in words]


def plain_anchors(a, b):
    pairs = Counter(pairwise(a))
    places = {pair: i for i, pair in enumerate(pairwise(a)) if pairs[pair] == 1}
    rows = []  # by length, the row that ends earliest in a
    for j, pair in enumerate(pairwise(b)):
        if (i := places.get(pair)) is not None and all(row[-1][0] != i for row in rows):
            n = sum(row[-1][0] < i for row in rows)
            rows[n : n + 1] = [[*(rows[n - 1] if n else []), (i, j)]]
    runs = []
    for i, j in rows[-1] if rows else []:
        if not runs or runs[-1][0] != i - j:
            runs.append((i - j, []))
        runs[-1][1].append((i, j))
    kept, before = [], 0
    for (shift, run), (after, _) in pairwise([*runs, (len(a) - len(b), [])]):
        detour = (abs(shift - before) + abs(after - shift) - abs(after - before)) // 2
        if len(run) > differences.LONGEST_STRAY or detour <= len(run):
            kept, before = kept + run, shift
    return kept


def plain_gap(a, b):
    """The words on each side and the edits, for each piece of the cheapest alignment."""
    x_text, y_text = "".join(a), "".join(b)
    if not (a and b):
        return [(len(a), len(b), len(x_text + y_text))] if a or b else []
    x_words, y_words = (
        {at: n for n, at in enumerate([0, *accumulate(map(len, side))])} for side in (a, b)
    )

    @cache
    def best(x, y):
        steps = [(1, 1, x_text[x] != y_text[y])] if x < len(x_text) and y < len(y_text) else []
        steps += [(1, 0, 1)] * (x < len(x_text)) + [(0, 1, 1)] * (y < len(y_text))
        costs = [best(x + i, y + j)[0] + differences.EDIT_COST * edit for i, j, edit in steps]
        return (
            (min(costs) - (x in x_words and y in y_words), steps[costs.index(min(costs))])
            if steps
            else (0, None)
        )

    pieces, x, y, edits, i, j = [], 0, 0, 0, 0, 0
    while step := best(x, y)[1]:
        x, y, edits = x + step[0], y + step[1], edits + step[2]
        if x in x_words and y in y_words:
            pieces.append((x_words[x] - i, y_words[y] - j, edits))
            i, j, edits = x_words[x], y_words[y], 0
    return pieces


def plain_differences(a, b):
    i = j = 0
    for a_next, b_next in [*plain_anchors(a, b), (len(a), len(b))]:
        a_end, b_end = a_next, b_next
        while i < a_end and j < b_end and a[i] == b[j]:
            i, j = i + 1, j + 1
        while i < a_end and j < b_end and a[a_end - 1] == b[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
        for in_a, in_b, edits in plain_gap(a[i:a_end], b[j:b_end]):
            x, y = a[i : i + in_a], b[j : j + in_b]
            if x != y:
                rarest = (min(map(len, side), default=0) for side in (x, y))
                letters = max(len("".join(x)), len("".join(y)))
                yield 0, i, i + in_a, len(a) + j, len(a) + j + in_b, edits, letters, *rarest
            i, j = i + in_a, j + in_b
        i, j = a_next + 1, b_next + 1


def found_between(a, b):
    return differences.differences_of(versions_of(a, b), np.array([0]), np.array([1])).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_differences_are_those_of_the_plain_alignment(prose, seed):
    prose.random.seed(seed)
    a = prose.words(prose.random.randint(3, 60))
    b = prose.misread(prose.reworded(" ".join(a), 0.15), 0.06).split()
    b[seed:seed] = a[-3:]
    assert found_between(a, b) == list(plain_differences(a, b))


def test_a_difference_is_the_fewest_whole_words():
    found = found_between(
        ["the", "gar", "den", "was", "very", "stlll"], ["the", "garden", "was", "still"]
    )
    assert [row[1:6] for row in found] == [(1, 3, 7, 8, 0), (4, 5, 9, 9, 4), (5, 6, 9, 10, 1)]


def test_a_huge_gap_is_one_difference():
    a, b = ([f"{side}{n}" for n in range(400)] for side in "ab")
    assert [row[1:5] for row in found_between(a, b)] == [(0, 400, 400, 800)]


@pytest.mark.parametrize("seed", SEEDS)
def test_objections_are_summed_half_word_by_half_word(seed):
    chance, words = random.Random(seed), 20
    child = np.repeat([0, 1], [chance.randint(1, 5), chance.randint(1, 5)])
    times = np.concatenate(
        [sorted(chance.choices([1.0, 2.0, np.inf], k=n)) for n in np.bincount(child)]
    )
    rows = []
    for pair, version in enumerate(child):
        for start in sorted(chance.sample(range(version * words, version * words + words - 2), 3)):
            rows.append((pair, 0, 0, start, start + chance.randint(0, 3), chance.choice([0.25, 1])))

    def halves(start, end):
        return range(2 * start + 1, 2 * end) or range(2 * start, 2 * start + 1)

    def chance_at(pair, place):
        near = range(place - evidence.BLUR, place + evidence.BLUR + 1)
        return max(
            [row[5] for row in rows if row[0] == pair and set(near) & set(halves(*row[3:5]))],
            default=0,
        )

    expected = np.zeros((3, len(child)))
    is_plain = np.array([chance.random() < 0.7 for _ in rows])
    for (pair, _, _, start, end, sure), plain in zip(rows, is_plain, strict=True):
        rivals = np.flatnonzero(child == child[pair])
        weight = (1 + evidence.FURTHER_WORD_WEIGHT * max(end - start - 1, 0)) / len(
            halves(start, end)
        )
        for place in halves(start, end):
            earlier = min(
                [chance_at(n, place) for n in rivals if times[n] < times[pair]], default=1
            )
            least = min(chance_at(n, place) for n in rivals)
            expected[:2, pair] += weight * np.array(
                [max(sure - earlier, 0) ** 2, max(min(sure, earlier) - least, 0)]
            )
        expected[2, pair] += plain and all(
            any(chance_at(n, place) == 0 for n in rivals) for place in halves(start, end)
        )
    pairs = evidence.Pairs(child, child + 2, times)
    found = evidence.objections(np.array(rows, CHANGE), is_plain, pairs, np.arange(5) * words)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_readings_vote_for_their_first_holders(prose, seed):
    prose.random.seed(seed)
    source = prose(12)
    texts = [prose.reworded(source, 0.3).split() for _ in range(20)]
    versions, possible = versions_of(*texts), np.minimum(np.arange(20) + seed % 4 + 1, 20)
    readings = np.empty(len(versions.hashes), np.int64)
    count = shortlist._list_readings(versions.hashes, versions.bounds, 0, 1, readings)
    readings, holders = np.unique(readings[:count]), defaultdict(list)
    for reading in readings.tolist():
        holders[reading >> 32].append(reading & 0xFFFFFFFF)
    pairs = {pair for text in texts for pair in pairwise(text)}
    assert sorted(holders.values()) == sorted(
        [n for n, text in enumerate(texts) if pair in pairwise(text)] for pair in pairs
    )

    for printing, chosen in enumerate(shortlist.most_voted(readings, possible, 0).tolist()):
        votes = Counter({0: np.inf})
        for held_by in (held_by for held_by in holders.values() if printing in held_by):
            held_by = [holder for holder in held_by if holder < possible[printing]]
            for rank, holder in enumerate(held_by[: shortlist.VOTES_PER_READING]):
                votes[holder] += 1 / (len(held_by) * (rank + 1))
        for holder in (holder for holder in votes if votes[holder] >= shortlist.LEAST_VOTES):
            shared = [held_by for held_by in holders.values() if {printing, holder} <= {*held_by}]
            kinship = sum(np.log(20 / len(held_by)) for held_by in shared if len(held_by) <= 10)
            votes[holder] *= (1 + kinship) ** shortlist.RARE_READINGS_POWER
        best = sorted(votes.keys() - {printing}, key=lambda holder: (-votes[holder], holder))
        assert chosen == (best + [-1] * len(chosen))[: len(chosen)]


@pytest.mark.parametrize("seed", SEEDS)
def test_trees_take_each_link_that_closes_no_circle(seed):
    chance = np.random.default_rng(seed)
    (child, parent), order, parents, expected = (
        chance.integers(8, size=(2, 20)),
        chance.permutation(20),
        {},
        [],
    )
    for link in order:
        top = parent[link]
        while top in parents:
            top = parents[top]
        if child[link] not in parents and top != child[link]:
            parents[child[link]] = parent[link]
            expected.append(link)
    assert np.flatnonzero(grow_trees(child, parent, order, 8)).tolist() == sorted(expected)


def test_the_chance_of_being_earlier_is_that_of_random_times():
    chance = np.random.default_rng(0)
    starts = chance.integers(4, size=(2, 40)).astype(float)
    ends = starts + chance.integers(1, 4, size=(2, 40))
    a, b = chance.uniform(starts, ends, (20_000, 2, 40)).swapaxes(0, 1)
    found = chance_earlier(*map(Periods, starts, ends))
    assert found == pytest.approx((a < b).mean(axis=0), abs=0.015)
