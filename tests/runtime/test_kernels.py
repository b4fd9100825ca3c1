"""Each kernel of the stages, against plain Python."""

import fsspec
import numpy as np
import pytest
from retold.passages.seeds import REPRESENTATIVES
from retold.passages.sides import Side
from retold.passages.spilled import blocks, pairing

from retold.model.arrays import bounds_of, rows_in_ranges
from retold.runtime.folder import Folder


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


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
