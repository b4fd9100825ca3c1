"""Adding, replacing and removing; ids; and settings."""

import datetime
import shutil
from pathlib import Path

import pytest
import samples
from prose import between

import retold
from retold.index import merging

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def ids(index):
    return [entry.id for entry in index.list()]


def segments():
    return len(list(Path("index").glob("*.segment")))


def test_adding_skips_what_is_there_and_refuses_another_text():
    index = retold.Index("index")
    assert (len(index), "a" in index) == (0, False)
    assert index.add({"a": "one two", "b": "three"}).added == ["a", "b"]
    again = index.add({"a": "one two", "c": "four"})
    assert (again.added, again.replaced, again.unchanged) == (["c"], [], ["a"])
    with pytest.raises(retold.InputError, match=r"'b'.*replace=True"):
        index.add({"d": "five", "b": "changed"})
    assert ids(index) == ["a", "b", "c"]
    assert index.add({"a": "one two", "b": "changed"}, replace=True).replaced == ["b"]
    assert (index.get("b").text, len(index), "b" in index) == ("changed", 3, True)


def test_removing_is_all_or_nothing():
    index = retold.Index("index")
    index.add(["one", "two", "three"])
    with pytest.raises(retold.InputError, match="'9'"):
        index.remove("0", "9")
    index.remove("0", "0")
    assert ids(index) == ["1", "2"]
    index.remove(["1", "2"])
    assert (ids(index), segments()) == ([], 0)


def test_results_outlast_the_source_files(prose):
    passage = prose(12)
    Path("paper.pdf").write_bytes(samples.pdf(["First page"], [passage]))
    row = {"id": "row", "text": "é😀\0\r\n", "Title": "T", "date": datetime.date(1776, 7, 4)}
    retold.Index("index").add([Path("paper.pdf"), row])
    Path("paper.pdf").unlink()
    index = retold.Index(shutil.move("index", "moved?#%41"))
    [found] = index.query(passage)
    assert (found.b, found.b_text, found.b_locator) == ("paper.pdf", passage, "page 2")
    assert index.get("row") == retold.Document(
        "row", row["text"], {"Title": "T", "date": "1776-07-04"}
    )
    assert index.list()[1] == retold.Entry("row", 1, 5, "T", None, "1776-07-04")
    assert index.add([{**row, "Title": "U"}], replace=True).replaced == ["row"]


@pytest.mark.parametrize(
    ("folder", "argument", "expected"),
    [
        (".", "deep/books", ["books/a.txt", "books/rows.jsonl:1", "named"]),
        ("deep", "books/", ["books/a.txt", "books/rows.jsonl:1", "named"]),
        ("deep/books", ".", ["books/a.txt", "books/rows.jsonl:1", "named"]),
        (".", "deep/books/a.txt", ["a.txt"]),
        (".", "deep/books/*.txt", ["a.txt"]),
        (".", "deep/*/*.txt", ["books/a.txt"]),
    ],
)
def test_ids_do_not_depend_on_the_working_folder(tmp_path, monkeypatch, folder, argument, expected):
    Path("deep/books").mkdir(parents=True)
    Path("deep/books/a.txt").write_text("one")
    Path("deep/books/rows.jsonl").write_text('{"text": "two"}\n{"id": "named", "text": "three"}')
    monkeypatch.chdir(folder)
    index = retold.Index(tmp_path / "index")
    index.add(Path(argument))
    assert ids(index) == expected
    assert index.add(Path(argument).absolute()).unchanged == expected


def test_an_index_inside_its_inputs_is_not_read():
    Path("a.txt").write_text("one")
    retold.Index("index").add(Path())
    again = retold.Index("index").add(Path())
    assert (again.added, again.skipped, len(again.unchanged)) == ([], {}, 1)


def test_only_a_new_or_empty_folder_becomes_an_index():
    Path("books").mkdir()
    Path("books/a.txt").write_text("one")
    for path, cause in [("books", "holds other files"), ("books/a.txt", "Not a directory")]:
        with pytest.raises(retold.InputError, match=cause):
            retold.Index(path).add("text")
    assert [path.name for path in Path("books").iterdir()] == ["a.txt"]
    with pytest.raises(retold.InputError, match="no index yet"):
        retold.Index("typo").query("text")
    with pytest.raises(retold.InputError, match="no such file"):
        retold.Index("typo").add(Path("missing"))
    assert not Path("typo").exists()


def test_a_first_add_that_fails_fixes_no_settings():
    with pytest.raises(retold.InputError, match="twice"):
        retold.Index("index").add([{"id": 1, "text": "a"}, {"id": 1, "text": "b"}], stem="german")
    assert retold.Index("index", stem="french").add("text").added == ["0"]


@pytest.mark.parametrize(
    "option",
    [
        {"preset": "ocr"},
        {"stem": "german"},
        {"unit": "char"},
        {"ngram": 4},
        {"fold_marks": True},
        {"stop_words": ["of"]},
        {"normalize_case": False},
        {"start_tags": ["<p>"]},
        {"bloom_error": 0.5},
    ],
)
def test_conflicting_settings_are_refused_by_name(option):
    index = retold.Index("index")
    index.add("text", stem="english", stop_words=["the", "a"])
    for call in (index.add, index.query, index.similar, lambda _, **o: retold.Index("index", **o)):
        with pytest.raises(retold.SettingsError, match=next(iter(option))):
            call("text", **option)
    same = {"stem": "English", "stop_words": ["a", "the"], "ngram": 3, "normalize_case": True}
    assert retold.Index("index", preset="default", unit="word", **same).add("text").unchanged


def test_stored_settings_apply_unasked():
    Path("a.xml").write_text("<t><p>skipped</p><b>one <n>x</n> two three four</b></t>")
    tags = {"start_tags": ["<b>"], "omit_tags": [{"start": "<n>", "end": "</n>"}]}
    retold.Index("index", min_words=4, stem="english", **tags).add([])
    index = retold.Index("index")
    index.add(Path("a.xml"))
    assert index.get("a.xml").text.split() == ["one", "two", "three", "four"]
    assert index.query("ones two threes fours")[0].words == 4


def test_table_sizes_change_the_file_and_not_the_results(prose):
    text, found, sizes = prose(3000), [], []
    for name, options in enumerate(
        [{"num_shingle_buckets": 1}, {}, {"bloom_error": 1e-6}, {"bloom_capacity": 10**6}]
    ):
        index = retold.Index(str(name), **options)
        index.add(text)
        found.append(list(index.query(text[500:900])))
        sizes.append(next(index.path.glob("*.segment")).stat().st_size)
    assert found == [found[0]] * 4 != [[]] * 4
    assert sizes == sorted(set(sizes))


def test_small_segments_merge_and_removed_text_is_dropped(prose, monkeypatch):
    monkeypatch.setattr(merging, "FULL_CHARACTERS", 100_000)
    index, passage = retold.Index("index"), prose(15)
    for n in range(70):
        index.add({str(n): between(f"m{n}", passage, prose, 20, 20)})
        assert segments() <= 10
    size = sum(path.stat().st_size for path in index.path.glob("*.segment"))
    index.remove(map(str, range(5, 70)))
    assert sum(path.stat().st_size for path in index.path.glob("*.segment")) < size / 4
    assert [found.b for found in index.query(passage)] == list("01234")
    index.add({f"long {n}": prose(9000) for n in range(5)})
    assert segments() >= 3
    index.check()


def test_a_result_keeps_its_snapshot_and_an_open_index_sees_changes(prose):
    text, index = prose(50), retold.Index("index")
    index.add(text)
    found = index.query(text)
    retold.Index("index").remove("0")
    assert (found[0].b_text, len(index.query(text))) == (text, 0)
