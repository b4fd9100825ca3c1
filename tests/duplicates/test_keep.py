"""The surviving records are the user's own data, and come back whole."""

import csv
import datetime
import decimal
import json
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import retold

pytestmark = pytest.mark.usefixtures("in_own_folder")


def kept(name, data, output, **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    retold.dedup(Path(name), **options).write_kept(output)
    return Path(output).read_bytes()


def test_json_lines_come_back_as_written():
    lines = [
        '{"id":"007", "text":"caf\\u00e9", "n": 1.10}',
        '{"text":"CAFÉ"}',
        '{"text":null,"x":NaN}',
    ]
    assert kept("a.jsonl", "\n".join(lines), "b.jsonl").decode() == f"{lines[0]}\n{lines[2]}\n"


def test_csv_keeps_its_dialect_title_and_formulas():
    head = "\ufeffExport;;\r\nid;Text;note\r\n"
    rows = ['"007";"one\r\ntwo";=1+1\r\n', "8;ONE two;\r\n", "9;other;-3"]
    assert kept("a.csv", head + "".join(rows), "b.csv").decode() == f"{head}{rows[0]}{rows[2]}\r\n"


def test_parquet_keeps_its_types():
    table = pa.table(
        {
            "text": pa.array(["same", "same", "other"], pa.large_string()),
            "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
            "when": pa.array([1, 2, 3], pa.timestamp("ns")),
            "price": [decimal.Decimal("1.10"), None, None],
            "tags": pa.array([[1], [], None], pa.list_(pa.int8())),
        },
        metadata={"origin": "test"},
    )
    parquet.write_table(table, "a.parquet")
    result = retold.dedup(Path("a.parquet"))
    result.write_kept("b.parquet")
    original, copy = parquet.read_table("a.parquet"), parquet.read_table("b.parquet")
    assert copy.schema.equals(original.schema, check_metadata=True)
    assert copy.to_pylist() == original.take([0, 2]).to_pylist()
    result.write_kept("b.jsonl")
    first = json.loads(Path("b.jsonl").read_text().splitlines()[0])
    assert (first["when"], first["price"]) == ("1970-01-01 00:00:00.000000001", "1.10")


def test_records_with_different_columns_and_types_convert():
    rows = [
        {"id": "007", "text": "one", "meta": {}},
        {"id": 8, "text": "=two", "tags": ["a"], "n": 2**70},
        {"id": 9, "text": "one", "gone": True},
    ]
    data = "\n".join(map(json.dumps, rows))
    table = list(csv.DictReader(kept("a.jsonl", data, "b.csv").decode().splitlines()))
    assert table[1] == {
        "id": "8",
        "text": "=two",
        "meta": "",
        "tags": '["a"]',
        "n": str(2**70),
        "gone": "",
    }
    kept("a.jsonl", data, "b.parquet")
    columns = parquet.read_table("b.parquet").to_pydict()
    assert (columns["id"], columns["tags"], columns["meta"]) == (
        ["007", "8"],
        [None, ["a"]],
        ["{}", None],
    )
    assert json.loads(kept("a.jsonl", data, "b.json")) == rows[:2]
    assert kept("c.json", json.dumps(rows, indent=2), "c.jsonl").count(b"\n") == 2


@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("extension", [".jsonl", ".json", ".csv", ".tsv", ".parquet"])
def test_what_is_kept_reads_back(extension, compression):
    awkward = 'a "quote",\ttab;\r\nline\u2028é'
    day = datetime.date(1850, 1, 2)
    rows = (
        {"id": i, "text": t, "day": day} for i, t in [("007", awkward), ("7", awkward), ("8", "")]
    )
    retold.dedup(rows).write_kept(f"out{extension}{compression}")
    documents = retold.read(f"out{extension}{compression}")
    found = [(d.id, d.text, str(d.metadata["day"])) for d in documents]
    assert found == [("007", awkward, "1850-01-02"), ("8", "", "1850-01-02")]


def test_files_become_records_of_id_and_text():
    Path("f").mkdir()
    for name, text in {"a": "one", "b": "one", "c": "two"}.items():
        Path("f", name).write_text(text)
    result = retold.dedup(Path("f"))
    result.write("f/0-report.html")
    result.write_kept("f/0-kept.csv")
    assert Path("f/0-kept.csv").read_bytes() == b"id,text\r\nf/a,one\r\nf/c,two\r\n"


def test_the_columns_stay_when_no_record_does():
    assert kept("a.csv", "text,n\nx,1\n", "b.csv", against="x") == b"text,n\n"
    kept("a.csv", "text,n\nx,1\n", "b.parquet", against="x")
    assert parquet.read_table("b.parquet").to_pydict() == {"text": [], "n": []}


def test_an_input_is_never_overwritten():
    Path("link.jsonl").symlink_to("a.jsonl")
    with pytest.raises(retold.SettingsError, match="is an input"):
        kept("a.jsonl", '{"text": "x"}\n' * 2, "link.jsonl")
    assert Path("a.jsonl").read_text().count("x") == 4


@pytest.mark.parametrize("later", ["text\nx\n", "text\nx\nx\ny\n", "text\nx\nlonger\n"])
def test_an_input_that_changed_is_noticed(later):
    Path("a.csv").write_text("text\nx\nx\n")
    result = retold.dedup(Path("a.csv"))
    Path("a.csv").write_text(later)
    with pytest.raises(retold.InputError, match="has changed"):
        result.write_kept("b.csv")
    assert not Path("b.csv").exists()
