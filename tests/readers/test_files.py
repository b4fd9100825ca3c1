import json
import os
from pathlib import Path

import pyarrow as pa
import pytest
import samples

import retold

TEXT = (
    "Le café était déjà fermé quand elle arriva.\r\n« Très bien », dit-elle à son frère, "
    "« nous irons ailleurs : la journée ne fait que commencer et il fait beau. »\rFin\n"
)

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def save(name, data):
    samples.save(name, data)
    return name


def read(*paths, **options):
    return {document.id: document.text for document in retold.read(*paths, **options)}


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "latin-1", "cp1252"]
)
def test_text_is_the_same_in_every_encoding_and_keeps_its_line_ends(encoding):
    assert read(save("a.txt", TEXT.encode(encoding))) == {"a.txt": TEXT}


def test_a_guessed_encoding_is_named_and_can_be_set():
    save("a.txt", TEXT.encode("cp1252"))
    assert "a.txt" in retold.align(Path("a.txt")).notes[0]
    assert read(save("b.txt", "Привет".encode("koi8-r")), encoding="koi8-r") == {"b.txt": "Привет"}
    with pytest.raises(retold.InputError, match=r"a\.txt: not valid utf-8"):
        read("a.txt", encoding="utf-8")


@pytest.mark.parametrize(
    ("data", "text"), [(b"", ""), (b"\xef\xbb\xbf", ""), (b"one\0two three", "one\0two three")]
)
def test_empty_files_and_stray_nuls_are_text(data, text):
    assert read(save("a.txt", data)) == {"a.txt": text}


@pytest.mark.parametrize("data", [bytes(range(256)) * 8, bytes(500), TEXT.encode("utf-16-le")[:8]])
def test_binary_data_is_refused(data):
    with pytest.raises(retold.InputError, match=r"a\.txt: binary data"):
        read(save("a.txt", data))


def test_folders_are_recursive_sorted_and_without_hidden_files():
    for name in ["f/b.txt", "f/a/z.txt", "f/.hidden", "f/.git/x", "f/c[1].md"]:
        save(name, "x")
    assert list(read("f")) == ["f/a/z.txt", "f/b.txt", "f/c[1].md"]
    assert list(read("f/**/*.txt")) == ["f/a/z.txt", "f/b.txt"]
    assert list(read("f/c[1].md")) == ["f/c[1].md"]


def test_unreadable_files_in_a_folder_are_skipped_and_counted():
    save("f/good.txt", "words")
    save("f/picture.png", bytes(range(256)))
    save("f/paper.pdf", "%PDF-1.4")
    save("f/rows.jsonl", '{"text": "kept"}\n{"text": \n')
    os.mkfifo("f/pipe")
    Path("f/dangling").symlink_to("nowhere")
    Path("f/loop").symlink_to(".")
    names = ["dangling", "loop", "paper.pdf", "picture.png", "pipe", "rows.jsonl:2"]
    assert list(retold.align(Path("f")).skipped) == [f"f/{name}" for name in names]
    assert read("f") == {"f/good.txt": "words", "f/rows.jsonl:1": "kept"}
    with pytest.raises(retold.InputError, match="f/dangling"):
        read("f", strict=True)


def test_a_name_that_is_not_unicode_still_gives_an_id():
    save(os.fsdecode(b"f/caf\xe9.txt"), "x")
    assert list(read("f")) == ["f/caf\\xe9.txt"]


@pytest.mark.parametrize("name", ["big.txt", "big.jsonl"])
def test_a_document_past_the_limit_is_refused(name):
    save(name, json.dumps({"text": "x" * 1_000_000}))
    with pytest.raises(retold.InputError, match="limit of 1 MB; max_document_mb="):
        read(name, max_document_mb=1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n \n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_lines_as_people_save_them(encoding, line_end):
    rows = [{"id": "007", "text": TEXT}, {"ID": 7, " Text": "second"}]
    data = line_end.join(json.dumps(row, ensure_ascii=False) for row in rows).encode(encoding)
    assert read(save("a.jsonl", data)) == {"007": TEXT, "7": "second"}


def test_json_values_that_other_writers_emit():
    lines = r"""{"id": 1.10, "text": null}
        {"id": 1.1, "text": "half \ud83d pair", "score": NaN}
        {"text": 42, "id": null}"""
    assert read(save("a.jsonl", lines)) == {
        "1.10": "",
        "1.1": "half \ufffd pair",
        "a.jsonl:3": "42",
    }


def test_chosen_fields_are_joined_and_the_others_are_metadata():
    save("a.jsonl", '{"key": "k", "title": "T", "body": "B", "year": 1850}')
    (document,) = retold.read("a.jsonl", text_field=["title", "body"], id_field="key")
    assert (document.id, document.text, document.metadata) == ("k", "T\n\nB", {"year": 1850})


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ('{"text": "cut', r"a\.jsonl:2: not valid JSON"),
        ("[1]", r"a\.jsonl:2: not a JSON object"),
        ("[" * 100_000, r"a\.jsonl:2: JSON that is nested too deeply"),
        ('{"body": "x"}', r"no column 'text' \(found 'body'\); text_field="),
        ('{"text": [1]}', "holds list data"),
        ('{"id": "1", "text": "y"}', r"'1' is used twice: at a\.jsonl:1 and at a\.jsonl:2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_in_a_named_file_is_an_error(second_line, message):
    with pytest.raises(retold.InputError, match=message):
        read(save("a.jsonl", '{"id": 1, "text": "x"}\n' + second_line))


def test_an_empty_id_field_numbers_the_rows():
    save("a.jsonl", '{"id": 1, "text": "x"}\n' * 2)
    assert list(read("a.jsonl", id_field="")) == ["a.jsonl:1", "a.jsonl:2"]


def test_python_collections(prose):
    text = prose(20)
    paths = [Path(save(name, text)) for name in "xy"]
    for collection, ids in [
        ([text, None, text], ("0", "2")),
        ((text for _ in range(2)), ("0", "1")),
        ({"x": text, "y": text}, ("x", "y")),
        (paths, ("x", "y")),
        (retold.read("x", "y"), ("x", "y")),
        (list(retold.read("x", "y")), ("x", "y")),
        (pa.table({"id": [3, 4], "text": [text, text]}), ("3", "4")),
        (pa.chunked_array([[text], [text]]), ("0", "1")),
    ]:
        assert [(found.a, found.b) for found in retold.align(collection)] == [ids]


def test_a_string_is_text_even_if_it_names_a_file(prose):
    assert not retold.align([save(name, prose(0) + "same words " * 20) for name in "xy"])


@pytest.mark.parametrize("collection", [b"bytes", 7, [7], {"a": 7}])
def test_other_values_are_refused(collection):
    with pytest.raises(retold.InputError, match="of type"):
        retold.align(collection)


def test_markdown_link_targets_are_not_compared_but_are_written_back(tmp_path):
    source = 'See [the tides](http://a.org/x_(y) "Tides") now.\n\n[1]: http://b.org\n\n`f[i](x)`\n'
    (path := tmp_path / "a.md").write_text(source)
    [read] = retold.read(path)
    assert read.text.split() == ["See", "[the", "tides](", ")", "now.", "`f[i](x)`"]
    assert len(read.text) == len(source)
    retold.dedup(path).write_kept(tmp_path / "kept.jsonl")
    assert [each.text for each in retold.read(tmp_path / "kept.jsonl")] == [source]
