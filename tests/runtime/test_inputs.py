"""Sizes of memory, and files that are read in slices."""

import gzip
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

import retold
from retold.runtime.budget import bytes_in, machine_memory


@pytest.mark.parametrize(
    ("size", "count"),
    [("500M", 5e8), ("2g", 2e9), (" 1.5 GB", 1.5e9), ("2GiB", 2**31), (3_000_000, 3e6)],
)
def test_sizes(size, count):
    assert bytes_in(size) == count


@pytest.mark.parametrize("size", ["8", "", "-1G", "lots", "1,5G", True, "99999999999T"])
def test_what_is_no_size(size):
    with pytest.raises(retold.SettingsError, match="such as 500M"):
        retold.dedup(["a"], memory=size)


@pytest.mark.parametrize("file", ["jobs/memory.max", "memory/jobs/own/memory.limit_in_bytes"])
def test_a_containers_limit_counts(file, tmp_path):
    (membership := tmp_path / "cgroup").write_text("0::/jobs/own\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert machine_memory(tmp_path, membership) > 300_000_000
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("300000000\n")
    assert machine_memory(tmp_path, membership) == 300_000_000


@pytest.fixture
def rows(prose):
    texts = [prose(80) + " né\u2028東" for _ in range(40)]
    return [{"text": prose.random.choice(texts), "n": number} for number in range(150)]


def lines(rows, end="\n"):
    return end.join(json.dumps(row, ensure_ascii=False) for row in rows)


SAVINGS = {
    "plain.jsonl": lambda rows: lines(rows).encode(),
    "windows.jsonl": lambda rows: lines(rows, "\r\n\r\n").encode("utf-8-sig"),
    "mac.jsonl": lambda rows: lines(rows, "\r").encode(),
    "wide.jsonl": lambda rows: lines(rows).encode("utf-16"),
    "array.jsonl": lambda rows: json.dumps(rows, indent=1).encode(),
    "packed.jsonl.gz": lambda rows: gzip.compress(lines(rows).encode()),
}


@pytest.mark.parametrize("name", [*SAVINGS, "groups.parquet"])
def test_slices_number_and_keep_the_same_rows(name, rows, room_for, tmp_path):
    def outcome():
        result = retold.dedup(path)
        result.write_kept(tmp_path / "kept.jsonl")
        return list(result), result.notes, (tmp_path / "kept.jsonl").read_bytes()

    path = tmp_path / name
    if name in SAVINGS:
        path.write_bytes(SAVINGS[name](rows))
    else:
        parquet.write_table(pa.Table.from_pylist(rows), path, row_group_size=7)
    expected = outcome()
    room_for(50_000)
    assert outcome() == expected


@pytest.mark.parametrize("fault", ['{"id": 3, "text": "again"}', '{"id": "x", "text": "cut'])
def test_a_late_fault_is_placed_alike(fault, rows, room_for, tmp_path):
    numbered = [{"id": row["n"], **row} for row in rows]
    (path := tmp_path / "rows.jsonl").write_text(f"{lines(numbered)}\n\n{fault}\n", "utf-8")
    with pytest.raises(retold.InputError, match="152") as expected:
        retold.dedup(path)
    room_for(50_000)
    with pytest.raises(retold.InputError) as found:
        retold.dedup(path)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("folder", ["no-such-protocol://work", __file__ + "/work"])
def test_a_small_job_checks_its_work_folder_too(folder):
    with pytest.raises(retold.RetoldError, match=r"work.dir"):
        retold.dedup(["a"], work_dir=folder)
