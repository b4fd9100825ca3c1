"""Decisions stay with their texts when a source is corrected and linked again."""

import json
import shutil
from pathlib import Path

import pytest
from two_editions import NEW, A, B, tei

import retold


def as_file(name, write):
    def source(folder, side, texts):
        (path := folder / f"{side}.{name}").write_text(write(texts), "utf-8")
        return path

    return source


SOURCES = {
    "text": as_file("txt", "\n\n".join),
    "xml": as_file("xml", lambda texts: tei(dict(enumerate(texts)), ids=False)),
    "renumbered": as_file("xml", lambda texts: tei({f"p{n}": t for n, t in enumerate(texts)})),
    "csv": as_file("csv", lambda texts: "text\n" + "".join(f'"{t}"\n' for t in texts)),
    "jsonl": as_file("jsonl", lambda texts: "".join(f"\n{json.dumps({'text': t})}" for t in texts)),
    "list": lambda folder, side, texts: texts,
}
FIRST, *OTHERS = A.values()
WORDS = FIRST.split()
CORRECTIONS = {
    "inserted": ([NEW[::-1], FIRST, *OTHERS], FIRST),
    "moved and edited": ([*OTHERS, f"{FIRST} Amen"], f"{FIRST} Amen"),
    "cut": ([cut := " ".join(WORDS[:12]), *OTHERS], cut),
    "split": ([" ".join(WORDS[:9]), rest := " ".join(WORDS[9:]), *OTHERS], rest),
    "respelled": ([old := " ".join(w[0] + w.upper() for w in WORDS), *OTHERS], old),
    "beside a near copy": ([" ".join(WORDS[:22]), f"{FIRST}!", *OTHERS], f"{FIRST}!"),
}


@pytest.fixture(params=SOURCES)
def link(request, tmp_path):
    """Links texts with B. The first link of A's has been confirmed."""

    def linked(texts):
        source = SOURCES[request.param]
        sides = source(tmp_path, "a", texts), source(tmp_path, "b", list(B.values()))
        return retold.link_editions(*sides, project=tmp_path / "project")

    first = linked(list(A.values()))[0]
    retold.EditionProject(tmp_path / "project").confirm(first.a, first.b)
    return linked


def confirmed(links):
    return [links.texts(link) for link in links if link.confirmed_by]


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_decision_follows_its_text(link, correction):
    texts, heir = CORRECTIONS[correction]
    assert confirmed(link(texts)) == [(heir, FIRST)]
    assert confirmed(link(list(A.values()))) == [(FIRST, FIRST)]


def test_a_decision_waits_for_its_text_and_passes_to_no_other(link):
    for texts in (OTHERS, [NEW[::-1], *OTHERS]):
        links = link(texts)
        assert (confirmed(links), "no longer there" in links.notes[0]) == ([], True)
    assert confirmed(link([*OTHERS, FIRST])) == [(FIRST, FIRST)]


def test_a_row_that_is_replaced_takes_its_decision_along(tmp_path):
    retold.link_editions([FIRST, *OTHERS], [FIRST], project=tmp_path)
    retold.EditionProject(tmp_path).confirm("0", "0")
    assert not confirmed(retold.link_editions([NEW, *OTHERS], [FIRST], project=tmp_path))


def test_the_rows_of_a_first_format_project_keep_their_decisions(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("formats") / "1/rows", tmp_path / "old")
    assert confirmed(retold.EditionProject(folder).links()) == [(FIRST, FIRST)]
    a = SOURCES["csv"](tmp_path, "a", [NEW, FIRST, *OTHERS])
    links = retold.link_editions(a, SOURCES["csv"](tmp_path, "b", B.values()), project=folder)
    assert (confirmed(links), links.notes) == ([(FIRST, FIRST)], [])


def test_a_novel_that_is_respelled_and_cut_keeps_every_note(data, tmp_path):
    source = data("editions") / "frankenstein"
    a, b = retold.link_editions(source / "a.xml", source / "b.xml").collation.editions
    texts, later = [unit.text for unit in a.units], "\n\n".join(unit.text for unit in b.units)
    first = retold.link_editions("\n\n".join(texts), later, project=tmp_path).collation.a
    noted, project = range(1, len(texts), 20), retold.EditionProject(tmp_path)
    for number in noted:
        project.note(str(number), a=first.units[number].id)
    old = [text.translate(str.maketrans("suy", "ſvi")) for text in texts]
    kept = "\n\n".join(text for number, text in enumerate(old) if number % 10)
    links = retold.link_editions(kept, later, project=tmp_path)
    notes = {int(link.a_note): links.texts(link)[0] for link in links if link.a_note}
    assert notes == {number: old[number] for number in noted}
