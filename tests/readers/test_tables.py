import functools
import gzip
import http.server
import json
import threading
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import retold
from retold.readers import blocks
from retold.results.documents import DocumentTable
from retold.writers.outputs import output_of, write_files

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FRENCH = "Le café était déjà fermé quand elle arriva, très tôt; à côté, l'épicière rêvait"
EXPECTED = {"007": FRENCH, "2": 'two "quoted"\nlines'}


def read(name, data=None, **options):
    if data is not None:
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return {document.id: document.text for document in retold.read(name, **options)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_csv_as_people_save_it(delimiter, line_end, encoding):
    rows = [
        ["Texts, 2024", ""],
        [],
        ["ID", " Text", ""],
        ["007", f'"{FRENCH}"'],
        ["", " ", ""],
        ["ID", " Text", ""],
        ["2", '"two ""quoted""\nlines"', "", ""],
    ]
    assert read("a.csv", line_end.join(map(delimiter.join, rows)).encode(encoding)) == EXPECTED


def test_rows_without_ids_are_numbered_whatever_stands_around_them():
    assert read("a.csv", 'Title\ntext\none, two\n\n"x\ny"\n') == {
        "a.csv:1": "one, two",
        "a.csv:2": "x\ny",
    }
    assert list(read("a.jsonl", '\n{"text": "x"}\n\n{"text": "y"}')) == ["a.jsonl:1", "a.jsonl:2"]


def test_tsv_that_never_quotes():
    texts = ['"Hello," he said', '"open', "middle", 'closed"', 'a 5" nail']
    data = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert list(read("a.tsv", data).values()) == texts


@pytest.mark.parametrize("block", [1, 7, 64])
def test_block_size_changes_nothing(block, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", block)
    rows = [{"id": key, "text": text} for key, text in EXPECTED.items()]
    files = {
        "a.json": json.dumps(rows, ensure_ascii=False),
        "b.json": json.dumps(rows, indent=2),
        "c.json": "\n".join(map(json.dumps, rows)),
        "a.jsonl": "\r\n".join(map(json.dumps, rows)),
        "b.jsonl": json.dumps(rows, indent=2),
        "a.csv": f'id,text\r\n007,"{FRENCH}"\r\n2,"two ""quoted""\nlines"\r\n',
    }
    assert [read(*file) for file in files.items()] == [EXPECTED] * len(files)


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_a_record_of_many_megabytes(name):
    text = "word, and " * 600_000
    assert read(
        name, f'id,text\n1,"{text}"' if "csv" in name else json.dumps({"id": 1, "text": text})
    ) == {"1": text}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "Title\nkey;body\n1;x", r"no column 'text' \(found 'key', 'body'\)"),
        ("a.csv", "id,text\n1,x\n2,one, two", r"a\.csv:3: the row has 3 cells, but the header 2"),
        ("a.csv", "id,text\n1,one\ntwo", r"a\.csv:3: the row has 1 cells"),
        ("a.csv", 'id,text\n1,"open\n2,x', r"a\.csv:2: a quote is not closed"),
        ("a.csv", "text,text\nx,y", "two columns are named 'text'"),
        ("a.csv", "id,text\n1,x\n1,x", r"used twice: at a\.csv:2 and at a\.csv:3"),
        ("a.csv", bytes(range(256)), "binary data"),
        ("a.json", '[{"text": "x"},\n{"text": }]', "not valid JSON.*line 2"),
        ("a.json", '[{"text": "x"},', "cut short"),
        ("a.json", '{"data": []}', r"no column 'text' \(found 'data'\)"),
        ("a.json", '["x"]', "not a JSON object"),
        ("a.parquet", "id,text", "not a readable Parquet file"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "x"}\n' * 99)[:-9], "damaged or cut short"),
        *((f"a.txt{suffix}", "plain text", "damaged") for suffix in (".gz", ".bz2", ".xz", ".zst")),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_bad_table_names_the_cause(name, data, message):
    with pytest.raises(retold.InputError, match=message):
        read(name, data)


def test_a_compression_bomb_is_refused_at_the_limit():
    with pytest.raises(retold.InputError, match="limit of 1 MB"):
        read("a.jsonl.gz", gzip.compress(b"x" * 1_000_000) * 10_000, max_document_mb=1)


def test_parquet_and_the_format_option():
    parquet.write_table(
        pa.table({"id": [1, 2], "Text": ["x", None], "year": [1850, None]}), "part-0"
    )
    first, second = retold.read("part-0", format="parquet")
    assert (first.id, first.text, first.metadata, second.text) == ("1", "x", {"year": 1850}, "")
    with pytest.raises(retold.InputError, match=r"no column 'body' \(found 'id', 'Text', 'year'\)"):
        read("part-0", format="parquet", text_field="body")


def test_an_archive_through_fsspec():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in ("f/b.txt", "f/a.txt", "f/.hidden", "f/c.md"):
            archive.writestr(name, name)
    assert list(read("zip://f::a.zip").values()) == ["f/a.txt", "f/b.txt", "f/c.md"]
    assert list(read("zip://f/*.txt::a.zip").values()) == ["f/a.txt", "f/b.txt"]
    with pytest.raises(retold.InputError, match="no such file"):
        read("zip://g::a.zip")


def test_a_web_server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("a.csv.gz").write_bytes(gzip.compress(b"id,text\n007,x\n"))
    parquet.write_table(pa.table({"id": ["p"], "text": ["x"]}), "a.parquet")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        result = retold.dedup(retold.read(f"{site}/a.csv.gz?key=1", f"{site}/a.parquet"))
        assert [row.id for row in result] == ["007", "p"]
        with pytest.raises(retold.InputError, match=r"missing\.csv: cannot be opened \(404"):
            read(f"{site}/missing.csv")
        server.shutdown()


@pytest.mark.parametrize(
    "data",
    [
        "id,body\n1,text\n2,x",
        "body,kind\nhello,text\nbye,code",
        ",body,kind\n0,hello,text",
        'name,body\nx,"a\ntext\nb"\ny,c',
        "body\na\nb\nc\ntext\nd",
    ],
)
def test_a_row_of_data_is_not_the_header(data):
    with pytest.raises(retold.InputError, match=r"no column 'text' \(found .*'body'"):
        read("a.csv", data)


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ('"Your\nname",text\nx,text\ny,z', ["text", "z"]),
        ("text\na\ntext\nb", ["a", "text", "b"]),
        ("Text\nid,text\n1,a", ["a"]),
        ("Sound, text, and more\nname;text\nx;a", ["a"]),
        ("Made by,export\n\nname,text\nx,a", ["a"]),
        ("text,2019\ntext,a\nb,c", ["text", "b"]),
    ],
)
def test_the_real_header_is_found(data, texts):
    assert list(read("a.csv", data).values()) == texts


def test_a_report_quotes_its_header_and_leaves_numbers_alone():
    Path("a.csv").write_text('id,text,"a,\nb"\n-1,-1+1,x\n')
    write_files([output_of(DocumentTable(lambda: retold.read("a.csv")), Path("b.csv"))])
    assert Path("b.csv").read_text() == 'id,text,"a,\nb"\n-1,\'-1+1,x\n'


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_fields_and_chats(name):
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    turns = [{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}]
    rows = [
        {"meta": {"body": "x", "key": "007", "n": 1}, "messages": said, "conversations": turns},
        {"meta": None, "messages": [], "conversations": None},
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    parquet.write_table(pa.Table.from_pylist(rows), "a.parquet")
    first, second = retold.read(name, text_field="meta.body", id_field="meta.key")
    assert (first.id, first.text, first.metadata["meta"], second.text) == ("007", "x", {"n": 1}, "")
    fields = {"text": "Hi\n\nYes?", "conversations": "a\n\nb", "messages.0.content": "Hi"}
    for field, text in fields.items():
        assert list(read(name, text_field=field).values()) == [text, ""]
        assert not retold.dedup(Path(name), text_field=field, against=[{field: text}]).keep_mask[0]
    with pytest.raises(retold.InputError, match=r"no column 'meta\.bdy' \(found 'meta\.body'"):
        read(name, text_field="meta.bdy")


def test_parts_of_messages_and_calls_to_tools():
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": "u"}}]
    call = {"content": None, "tool_calls": [{"function": {"name": "f", "arguments": "Paris"}}]}
    row = {"id": 1, "messages": [{"content": parts}, call]}
    assert read("a.jsonl", json.dumps(row)) == {"1": "Look\n\nf\n\nParis"}
    with pytest.raises(retold.InputError, match="'said', not chat messages"):
        read("a.jsonl", '{"messages": [{"said": "x"}]}')


def test_a_parquet_value_that_python_cannot_hold():
    days = pa.array([0, 3_000_000], pa.date32())
    nested = pa.StructArray.from_arrays([days], ["day"])
    parquet.write_table(pa.table({"text": ["a", "b"], "day": days, "in": nested}), "a.parquet")
    first, second = (document.metadata for document in retold.read("a.parquet"))
    assert first["day"].year == 1970
    assert second == {"day": "10183-09-21", "in": {"day": "10183-09-21"}}


def test_the_reference_set_may_name_its_text_differently():
    Path("a.jsonl").write_text(json.dumps({"text": FRENCH, "q": "other"}))
    Path("b.jsonl").write_text(json.dumps({"q": FRENCH}))
    for job in (retold.dedup, retold.align):
        for against in (Path("b.jsonl"), retold.read("b.jsonl"), [{"q": FRENCH}]):
            assert len(job(Path("a.jsonl"), against=against, against_field="q")) == 1
        assert len(job(Path("a.jsonl"), against=Path("a.jsonl"), against_field=["q"])) == 0
        with pytest.raises(retold.SettingsError, match="Give against="):
            job(Path("a.jsonl"), against_field="q")
