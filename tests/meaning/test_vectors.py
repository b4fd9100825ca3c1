"""The kernels against plain Python, and where sentences start."""

import numpy as np
import pytest

from retold.meaning import table, vectors
from retold.meaning.vectors import NEIGHBOURS, NO_SERIES, SCALE, Nearest, Numbered
from retold.text.sentences import sentence_starts

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("seed", range(6))
def test_nearest_agrees_with_sorting_in_whatever_order_targets_come(seed, monkeypatch):
    monkeypatch.setattr(vectors, "_QUERIES_AT_ONCE", 7)
    random = np.random.default_rng(seed)
    series = random.integers(NO_SERIES, 3, 90).astype(np.int32)
    numbered = Numbered(random.integers(-2, 3, (90, 4)).astype(np.int8), np.arange(90), series)
    nearest = Nearest(numbered)
    for rows in np.array_split(random.permutation(90), 3):
        nearest.offer(numbered.take(rows))
    products = (numbered.vectors.astype(int) @ numbered.vectors.T).tolist()
    for query, (numbers, cosines) in enumerate(zip(*nearest.found(), strict=True)):
        apart = [abs(n - query) > 2 and series[n] == NO_SERIES for n in range(90)]
        allowed = [n for n in range(90) if series[n] != series[query] or apart[n]]
        best = sorted((-products[query][n], n) for n in allowed if products[query][n] > 0)
        found = [(round(-c * SCALE**2), n) for c, n in zip(cosines, numbers, strict=True) if n >= 0]
        assert found == best[:NEIGHBOURS]


@pytest.mark.parametrize("seed", range(3))
def test_rows_are_added_up(seed):
    random = np.random.default_rng(seed)
    rows, chosen = random.integers(0, 9, (12, 5)).astype(np.float32), random.integers(0, 12, 40)
    bounds, sums = np.sort(random.integers(0, 41, 9)), np.zeros((8, 5), np.float32)
    table._add_rows(rows, chosen, bounds, sums)
    for n, total in enumerate(sums.tolist()):
        in_sum = chosen[bounds[n] : bounds[n + 1]]
        assert total == [sum(rows[row, column] for row in in_sum) for column in range(5)]


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |“Why?” |Nobody knew! |So be it.",
        "Dr. Ward and J. Doe met in the U.S. Senate, e.g. on Monday. |It cost 3.50 in all.",
        "A wrapped\nline goes on\n\n|but a paragraph ends",
        "下雨了。|“为什么？”|没人知道",
        "बारिश हुई। |कोई नहीं आया।",
    ],
)
def test_sentences_start(marked):
    text = marked.replace("|", "")
    assert list(map("".join, np.split(list(text), sentence_starts(text)))) == marked.split("|")
