"""The files that a result writes, and its view in a notebook."""

import csv
import json

import pytest
from pyarrow import parquet

import retold
from retold.writers import outputs, tables

COLUMNS = "a a_start a_end b b_start b_end words similarity family boilerplate a_text b_text"


@pytest.fixture
def result(prose):
    text = f'{prose(8)}, "quoted"\r\n\t{prose(8)}\u2028é <b>x</b> end'
    return retold.align({"=1+1": text, "007": text})


def test_every_table_format_holds_the_same_rows(result, tmp_path):
    rows = result.to_arrow().to_pylist()
    assert list(rows[0]) == COLUMNS.split()
    assert [retold.Passage(**row) for row in rows] == list(result) == result[:] == [result[-1]]
    for extension in ("jsonl", "parquet", "csv", "TSV"):
        result.write(tmp_path / f"out.{extension}")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == rows
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == rows
    as_text = {name: str(value) for name, value in rows[0].items()}
    for name, delimiter in (("out.csv", ","), ("out.TSV", "\t")):
        with (tmp_path / name).open(newline="") as file:
            # The apostrophe keeps a spreadsheet from running the id as a formula.
            expected = {**as_text, "b": "'=1+1", "boilerplate": "false"}
            assert list(csv.DictReader(file, delimiter=delimiter)) == [expected]


def test_an_empty_result_keeps_its_columns(tmp_path):
    result = retold.align([])
    for extension in ("jsonl", "parquet", "csv", "html"):
        result.write(tmp_path / f"out.{extension}")
    assert (tmp_path / "out.jsonl").read_text() == ""
    assert (tmp_path / "out.csv").read_text().strip() == COLUMNS.replace(" ", ",")
    assert parquet.read_table(tmp_path / "out.parquet").column_names == COLUMNS.split()
    assert "No reused passages" in (tmp_path / "out.html").read_text()


def test_a_failure_midway_leaves_every_old_file_and_no_draft(result, tmp_path, monkeypatch):
    encode = tables._delimited

    def fill_the_disk(schema, delimiter, batch):
        if batch["a"] != ["a"]:  # the header has been written
            raise OSError(28, "No space left on device")
        return encode(schema, delimiter, batch)

    monkeypatch.setattr(tables, "_delimited", fill_the_disk)
    paths = [tmp_path / "first.jsonl", tmp_path / "second.csv"]
    for path in paths:
        path.write_text("old")
    with pytest.raises(retold.OutputError, match=r"second\.csv: cannot write: No space left"):
        outputs.write_files([outputs.output_of(result, path) for path in paths])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_the_notebook_view_escapes_text(result):
    view = result._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in view
    assert "<b>x" not in view
