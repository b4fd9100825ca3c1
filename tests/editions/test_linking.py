import csv
import random

import numpy as np
import pytest
from prose import Prose
from two_editions import LINKS, A, B, pairs, summary, tei, written

import retold
from retold.editions.links import PHRASE


def test_every_kind_of_link_is_named(tmp_path):
    links = retold.link_editions(*written(tmp_path))
    assert summary(links) == summary(retold.link_editions(A, B)) == LINKS
    assert [link.similarity for link in links][:7] == [1, 1, 1, 1, 0, 1, 1]
    assert 0.4 < links[7].similarity < 0.9
    assert links.texts(links[4]) == (A["gone"], None)
    assert links.to_arrow().num_rows == len(LINKS)


@pytest.mark.parametrize("between", ["\n\n", "\r\n \r\n\r\n", "\n"])
def test_plain_text_is_linked_by_paragraph(between):
    links = retold.link_editions(between.join(A.values()), "\n\n".join(B.values()))
    assert [link.kind for link in links] == [kind for _, _, kind, _ in LINKS]
    assert links[0].a == retold.link_editions(A["same"], "other")[0].a


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Hee ſayde vnto them, Loue the citie", "He sayd unto them: love the city"),
        ("Ie ſuis le roy, & vous eſtes mon amy", "Je suis le roi, et vous êtes mon ami"),
        ("Vnd Gott ſprach, Es werde Liecht", "Und Gott sprach: Es werde Licht!"),
        ("学而时习之，不亦说乎", "學而時習之，不亦說乎"),
        ("* * *", "* * *"),
        ("Dein Name werde geheiliget.", "geheiligt werde dein Name."),
    ],
)
def test_spelling_does_not_hide_a_link(a, b):
    links = retold.link_editions({"0": a, "1": "one thing"}, {"0": b, "1": "quite another"})
    assert pairs(links) == {("0", "0")}


def test_a_collection_of_one_keeps_its_id(tmp_path):
    (tmp_path / "b.jsonl").write_text('{"id": "y", "text": "one two\\n\\nthree four"}')
    assert pairs(retold.link_editions({"x": "one two three four"}, tmp_path / "b.jsonl")) == {
        ("x", "y")
    }


def test_unrelated_editions_have_no_links():
    a, b = ([prose(40) for _ in range(300)] for prose in (Prose(1), Prose(2)))
    assert not pairs(retold.link_editions(a, b))


def test_a_refrain_is_linked_to_the_copy_in_its_place(prose):
    refrain = prose(10)
    units = [text for _ in range(50) for text in (prose(20), refrain)]
    later = [prose.reworded(text, 0.1) if text != refrain else text for text in units]
    links = retold.link_editions(units, ["an added heading", *later])
    assert pairs(links) == {(str(n), str(n + 1)) for n in range(100)}


def test_distant_editions_need_no_tuning_nor_a_number_of_threads(prose):
    a = {str(n): prose(prose.random.randint(15, 200)) for n in range(400)}
    b = {name: prose.misread(prose.reworded(text, 0.45), 0.15) for name, text in a.items()}
    order = sorted(b, key=lambda name: int(name) + 500 * (random.Random(name).random() < 0.1))
    links, again = (retold.link_editions(a, {n: b[n] for n in order}, threads=t) for t in (1, 3))
    right = sum(x == y for x, y in pairs(links))
    assert right >= 0.97 * len(a)
    assert right >= 0.99 * len(pairs(links))
    assert list(links) == list(again)


def test_phrases_are_the_same_words_on_both_sides(prose):
    a = [f"😀 {prose(300)}" for _ in range(5)]
    b = [prose.reworded(text, 0.2) for text in a]
    for link in retold.link_editions(a, b).collation.links.values():
        spans = np.frombuffer(link.phrases, PHRASE).tolist()
        phrases = [a[link.a][start:end] for start, end, _, _ in spans]
        assert phrases == [b[link.b][start:end] for _, _, start, end in spans]
        words = len(a[link.a].split()) + len(b[link.b].split()) - 2
        shared = len(" ".join(phrases).split())
        assert link.similarity == pytest.approx(2 * shared / words, abs=1e-4)


def test_units_keep_their_markup_but_not_their_notes_or_inner_units(tmp_path):
    path = tmp_path / "a.xml"
    inner = 'one <hi rend="sup">two</hi><note>aside</note> <q><p xml:id="in">inner</p></q> three'
    path.write_text(tei({"out": inner}))
    outer, nested = retold.link_editions(path, "x").collation.a.units
    assert (outer.text.split(), nested.text) == (["one", "two", "three"], "inner")
    shown = [(outer.text[i.start : i.end], i.name, i.detail) for i in outer.inlines]
    assert shown[:2] == [("two", "hi", "sup"), ("", "note", "aside")]


def test_other_elements_can_be_the_units(tmp_path):
    path = tmp_path / "a.xml"
    path.write_text('<poem><line id="x">first line here</line><line>second one</line></poem>')
    with pytest.raises(retold.InputError, match=r"has no text in <p> or <ab>\. Try element=.line."):
        retold.link_editions(path, path)
    links = retold.link_editions(path, path, element="line")
    assert (len(links), links[0].a, links[1].a[:2], links[1].b[:2]) == (2, "x", "a-", "b-")


def test_a_large_file_is_read_alike_in_a_helper(tmp_path, monkeypatch):
    monkeypatch.setattr("retold.editions.edition._BYTES_WORTH_A_PROCESS", 0)
    a, b = written(tmp_path, b=B | {"new": B["new"] + "&unknown;"})
    links = retold.link_editions(a, b, threads=2)
    assert (summary(links), "&unknown;" in links.notes[0]) == (LINKS, True)
    b.write_text("<p>")
    with pytest.raises(retold.InputError, match=r"b\.xml: broken XML"):
        retold.link_editions(a, b, threads=2)


def test_a_repeated_id_is_explained(tmp_path):
    a, b = written(tmp_path)
    b.write_text(b.read_text().replace('"right"', '"kept"'))
    with pytest.raises(retold.InputError, match=r"b\.xml: the id 'kept' .* lines 2 and 4"):
        retold.link_editions(a, b)


@pytest.mark.parametrize("name", ["kjv-small", "frankenstein"])
def test_real_editions(data, name):
    folder = data("editions") / name

    def listed(file):
        lines = (folder / file).read_text().splitlines() if (folder / file).exists() else []
        return {tuple(row[:2]) for row in csv.reader(lines[1:], delimiter="\t")}

    found = pairs(retold.link_editions(folder / "a.xml", folder / "b.xml"))
    true, found = listed("links.tsv"), found - listed("links-unsure.tsv")
    assert len(true & found) >= 0.99 * max(len(true), len(found))
