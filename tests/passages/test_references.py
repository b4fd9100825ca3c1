"""Reference sets that are indexes, or that overlap with the inputs."""

import json
from pathlib import Path

import pytest
from prose import between

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def write(**texts):
    for name, text in texts.items():
        path = Path(f"{name.replace('_', '/')}.txt")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def pairs(result):
    return [(Path(row.a).stem, Path(row.b).stem) for row in result]


@pytest.fixture
def essays(prose, in_tmp_path):
    passed_on, quoted = prose(40), prose(30)
    write(
        class_a=between("a", passed_on, prose),
        class_b=f"{between('b', passed_on, prose)} {between('b', quoted, prose)}",
        books_book=between("book", quoted, prose),
    )
    retold.Index("index").add(Path("books"))


def test_a_folder_on_both_sides_gives_each_pair_once(essays, anywhere):
    for spelling in (Path("class"), Path("class").absolute(), Path("books/../class")):
        assert list(retold.align(Path("class"), against=spelling)) == list(
            retold.align(Path("class"))
        )
        result = retold.align(Path("class"), against=[spelling, Path("books")])
        assert pairs(result) == [("a", "b"), ("b", "book")]
        assert result[0].a_text == result[0].b_text
        assert "from 3 documents" in repr(result)
        assert result.shares.borrowed["words"][:2].tolist() == [40, 70]


def test_an_input_stays_on_side_a_of_a_reference_that_is_an_input_too(essays):
    assert pairs(retold.align(Path("class"), against=Path("class/a.txt"))) == [("b", "a")]


@pytest.mark.parametrize("options", [{}, {"preset": "paraphrase"}, {"within": True}])
def test_an_index_is_a_reference_set(essays, options, anywhere):
    for index in (Path("index"), retold.Index("index"), retold.read("index")):
        [found] = retold.align(Path("class"), against=index, **options)
        assert (found.a, found.b) == ("class/b.txt", "books/book.txt")
    mixed = retold.align(Path("class/b.txt"), against=[Path("index"), Path("class")], **options)
    assert sorted(pairs(mixed)) == [("b", "a"), ("b", "book")]


def test_an_index_inside_a_folder_is_not_read_as_files(essays):
    result = retold.align(Path("class/a.txt"), against=Path())
    assert list(result.skipped) == ["index"]


def test_the_commands_take_an_index(essays, command):
    [row] = command("align", "class", "--against", "index").stdout.splitlines()
    assert json.loads(row)["b"] == "books/book.txt"
    write(new_copy=Path("books/book.txt").read_text())
    [row] = command("dedup", "new", "class", "--against", "index").stdout.splitlines()
    assert json.loads(row)["duplicate_of"] == "books/book.txt"


def test_dedup_drops_nothing_for_matching_itself(prose, anywhere):
    twice, known = prose(80), prose(80)
    write(new_a=twice, new_b=twice, new_c=known, new_d=prose(80), old_known=known)
    assert list(retold.dedup(Path("new"), against=Path("new").absolute()).keep_mask) == [1, 0, 1, 1]
    result = retold.dedup(Path("new"), against=Path())
    assert list(result.keep_mask) == [1, 0, 0, 1]
    assert pairs(result.pairs) == [("a", "b"), ("c", "known")]
    assert list(retold.dedup(Path("new"), against=Path("new/b.txt")).keep_mask) == [0, 1, 1, 1]


def test_compare_ignores_a_template(prose, command):
    sheet, copied = prose(40), prose(20)
    a, b = (f"{sheet} {between(name, copied, prose, 19, 19)}" for name in "ab")
    write(a=a, b=b, sheet=sheet)
    assert retold.compare(a, b).containment_a == 0.6
    assert retold.compare(a, b, ignore=sheet).containment_a == 0.2
    for sides in (["a.txt", "b.txt"], ["--text", a, b]):
        assert "20.0% of A" in command("compare", *sides, "--ignore", "sheet.txt").stderr
