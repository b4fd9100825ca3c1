"""The surviving records are the user's own data, and come back whole."""

import csv
import datetime
import decimal
import json
from pathlib import Path

import pyarrow as pa
import pytest
from prose import Prose
from pyarrow import parquet

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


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


def in_folder(files):
    for name, data in files.items():
        Path("f", name).parent.mkdir(parents=True, exist_ok=True)
        Path("f", name).write_bytes(data)
    return Path("f")


@pytest.mark.parametrize(
    ("extension", "head", "good", "bad"),
    [
        ("jsonl", b"", b'{"text": "x"}\r\n', b'{broken\n{"other": 1}\n'),
        ("csv", b"n,text\n", b"1,x\n", b'2,too,many\n3,"a"b\n'),
    ],
)
def test_an_unreadable_record_comes_back_or_the_job_fails(extension, head, good, bad):
    folder = in_folder({f"a.{extension}": head + good + bad + good})
    result = retold.dedup(folder)
    result.write_kept(f"b.{extension}")
    assert Path(f"b.{extension}").read_bytes() == head + good + bad
    for other in ("c.json", "c.tsv", "c.parquet"):
        with pytest.raises(retold.InputError, match="only unchanged"):
            result.write_kept(other)
        assert not Path(other).exists()
    in_folder({"0.jsonl.gz": b"damaged"})
    with pytest.raises(retold.InputError, match=r"0\.jsonl\.gz.*would lose it"):
        retold.dedup(folder).write_kept(f"d.{extension}")


@pytest.mark.parametrize(
    ("encoding", "named"),
    [
        ("utf-8-sig", None),
        ("utf-16", None),
        ("cp1252", None),
        ("cp1252", "cp1252"),
        ("stray", None),
    ],
)
@pytest.mark.parametrize(
    ("extension", "head", "record", "tail"),
    [
        ("csv", "text\r\n", "{}\r\n", ""),
        ("jsonl", "", ' {{"text": "{}"}}\r\n', ""),
        ("json", '[\n{"text": "x"}', ',\n{{"text":\r\n"{}"}}', "\n]\n"),
    ],
)
def test_a_record_keeps_its_bytes(extension, head, record, tail, encoding, named):
    record = record.format("Le café était déjà fermé ~ quand elle arriva très tôt à côté")

    def file(copies):
        text = head + record * copies + tail
        return (
            text.encode().replace(b"~", b"\xff") if encoding == "stray" else text.encode(encoding)
        )

    assert kept(f"a.{extension}", file(2), f"b.{extension}", encoding=named) == file(1)
    assert "déjà" in kept(f"a.{extension}", file(2), "b.tsv", encoding=named).decode()


def test_files_that_differ_in_case_and_encoding_make_one_table():
    folder = in_folder({"a.csv": "ID,text\n1,é\n".encode("utf-16"), "b.csv": b"id,Text\n2,y\n"})
    retold.dedup(folder).write_kept("b.csv")
    assert Path("b.csv").read_bytes().decode() == "ID,text\r\n1,é\r\n2,y\r\n"


@pytest.mark.parametrize("output", ["b.jsonl", "b.csv", "b.parquet"])
@pytest.mark.parametrize("extension", ["jsonl", "csv", "parquet"])
def test_partitions_are_columns(extension, output):
    for value in ("en", "a%2Fb"):
        Path(f"f/lang={value}").mkdir(parents=True)
        retold.dedup([{"text": value}]).write_kept(f"f/lang={value}/part-0.{extension}")
    retold.dedup(Path("f")).write_kept(output)
    for path in ("f", output):
        assert [d.metadata for d in retold.read(path)] == [{"lang": "a/b"}, {"lang": "en"}]


def test_a_conversion_changes_no_value():
    rows = [{"text": "a", "n": 1.5, "far": float("inf")}, {"text": "b", "n": True}]
    result = retold.dedup(rows)
    result.write_kept("b.parquet")
    assert parquet.read_table("b.parquet")["n"].to_pylist() == ["1.5", "true"]
    result.write_kept("b.json")
    assert json.loads(Path("b.json").read_text())[0]["far"] == "inf"


def test_a_spilled_job_keeps_an_unreadable_record():
    prose = Prose(1)
    lines = [json.dumps({"text": prose(400)}).encode() + b"\n" for _ in range(1000)]
    lines.insert(700, b"{broken\n")
    folder = in_folder({"a.jsonl": b"".join([*lines, lines[0]])})
    result = retold.dedup(folder, memory="10M", work_dir="work")
    assert any(Path("work").iterdir())
    result.write_kept("b.jsonl")
    assert Path("b.jsonl").read_bytes() == b"".join(lines)
    with pytest.raises(retold.InputError, match=r"a\.jsonl:701"):
        result.write_kept("b.csv")
