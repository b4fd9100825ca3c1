"""Parts and shuffles, against plain Python."""

import fsspec
import numpy as np
import pytest

from retold.model.arrays import rows_in_ranges
from retold.runtime import shuffle
from retold.runtime.folder import Folder
from retold.runtime.workspace import Memory


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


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
    work.write("sample", {"before": "text", "rows": rows, "none": rows[:0]})
    part = work["sample"]
    for count in (0, 1, 20, 3000):
        taken = rng.integers(0, len(rows), count)
        starts, stops = np.sort(rng.integers(0, len(rows), 2 * count)).reshape(-1, 2).T
        expected = [rows[:0], *(rows[i:j] for i, j in zip(starts, stops, strict=True))]
        assert np.array_equal(part.take("rows", taken), rows[taken])
        assert np.array_equal(part.ranges("rows", starts, stops), np.concatenate(expected))
    assert (part.value("before", str), part["none"].shape) == ("text", (0, 2))
    work.clear()
    work.remove_if_empty()


def test_rows_arrive_in_order_though_memory_runs_out_midway(rng, tmp_path):
    folder = Folder(fsspec.filesystem("file"), str(tmp_path))
    work, names, everything = Memory(5000, lambda: folder), ["first", "second", "third"], []
    for name in names:
        rows = np.zeros(200, np.dtype([("to", "i1"), ("value", "f8")], align=True))
        rows["to"], rows["value"] = rng.integers(0, 5, 200), rng.random(200)
        work.write(name, shuffle.sent("rows", rows, rows["to"], 6))
        everything += rows.tolist()
        assert (name in folder) == (name != "first")
    for destination in range(6):
        received = shuffle.received(work, names, "rows", destination)
        assert received.tolist() == [row for row in everything if row[0] == destination]
        assert received.dtype.isalignedstruct
