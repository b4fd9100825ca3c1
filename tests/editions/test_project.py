import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from two_editions import LINKS, A, B, pairs, summary, written

import retold

TEI = {"": "http://www.tei-c.org/ns/1.0"}
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def linked(folder, **editions):
    return retold.link_editions(*written(folder, **editions), project=folder / "project")


@pytest.fixture
def project(tmp_path):
    linked(tmp_path)
    return retold.EditionProject(tmp_path / "project", who="one")


def test_kinds_follow_the_decisions(project):
    assert summary(project.links()) == LINKS
    project.reject("whole", "right")
    project.confirm("gone", "right")
    links = project.links()
    assert summary(links)[2:4] == [
        ("whole", "left", "revised", False),
        ("gone", "right", "revised", False),
    ]
    assert (links[3].certainty, links[3].confirmed_by, links[2].confirmed_by) == (None, "one", None)
    assert links[3].confirmed_at == project.history()[1].when
    assert [(p.a, p.b) for p in project.proposals(b="right")][:1] == [("whole", "right")]


def test_linking_again_keeps_every_decision(project, tmp_path):
    project.reject("same", "kept")
    project.confirm("gone", "new")
    project.note("why", a="gone", b="new")
    project.note("alone", b="kept")
    before = list(project.links())
    assert list(linked(tmp_path)) == before == list(project.links())
    assert {"why", "alone"} <= {note for link in before for note in (link.note, link.b_note)}


def test_decisions_wait_for_a_unit_that_has_gone(project, tmp_path):
    project.confirm("gone", "new")
    project.confirm("same", "kept")
    a = {name: text for name, text in A.items() if name != "gone"} | {"same": A["same"] + " more"}
    notes = " ".join(linked(tmp_path, a=a).notes)
    assert "no longer there: gone ↔ new" in notes
    assert "changed since: same ↔ kept" in notes
    links = linked(tmp_path)
    assert (("gone", "new") in pairs(links), links.notes) == (True, [])


def test_a_generated_id_outlasts_a_correction(tmp_path):
    first = linked(tmp_path, ids=False)[0]
    retold.EditionProject(tmp_path / "project").reject(first.a, first.b)
    for _ in range(2):
        links = linked(tmp_path, a=A | {"same": A["same"] + " typo"}, ids=False)
        assert (first.a, None, "dropped", False) in summary(links)


def test_decisions_stay_with_their_copy_of_a_short_line(tmp_path):
    lines = [text for unit in A.values() for text in (unit, "Come hether.")]
    b = "\n".join(lines)
    first = retold.link_editions(b, b, project=tmp_path)
    retold.EditionProject(tmp_path).note("here", a=first[3].a)
    for lines[3] in ("Come hether.", "Come hither."):
        links = retold.link_editions("\n".join(["Come hether.", *lines]), b, project=tmp_path)
        assert [(link.a, link.b) for link in links if link.a_note] == [(first[3].a, first[3].b)]


def test_a_project_put_back_from_a_copy_is_read_anew(project, tmp_path):
    copy = (project.path / "project.sqlite").read_bytes()
    project.reject("same", "kept")
    assert summary(project.links()) != LINKS
    (project.path / "project.sqlite").write_bytes(copy)
    assert summary(project.links()) == LINKS


def test_a_note_on_a_rejected_link_is_in_the_rows_of_its_units(project):
    project.note("own", a="whole")
    project.note("a formula", a="whole", b="right")
    project.reject("whole", "right")
    rows = {(link.a, link.b): link for link in project.links()}
    assert rows["whole", "left"].a_note == "own\nRejected link with right: a formula"
    assert rows[None, "right"].b_note == "Rejected link with whole: a formula"


def test_linking_again_keeps_the_elements(tmp_path):
    (path := tmp_path / "a.xml").write_text("<d><head>A heading</head><p>Some text</p></d>")
    links = retold.link_editions(path, path, element=["p", "head", "haed"], project=tmp_path)
    assert "has no <haed>" in links.notes[0]
    assert len(retold.link_editions(path, path, project=tmp_path)) == 2


def test_swapped_editions_are_refused(project, tmp_path):
    project.confirm("same", "kept")
    with pytest.raises(retold.InputError, match="Swap the two"):
        retold.link_editions(tmp_path / "b.xml", tmp_path / "a.xml", project=project.path)


def test_a_changed_source_is_noticed_but_a_moved_pair_is_not(project, tmp_path_factory, tmp_path):
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("else") / "where")
    (tmp_path / "a.xml").write_text("<p>other</p>")
    (tmp_path / "b.xml").unlink()
    changed, gone = project.links().notes
    assert ("a.xml has changed" in changed, "b.xml can no longer be read" in gone) == (True, True)
    assert summary(project.links()) == LINKS
    assert retold.EditionProject(moved / "project").links().notes == []


def test_undo_goes_back_through_ones_own_decisions(project):
    other = retold.EditionProject(project.path, who="two")
    project.note("first", a="same")
    project.note("second", a="same")
    project.reject("same", "kept")
    other.confirm("same", "kept")
    assert project.undo().note == "second"
    assert (project.links()[0].a_note, project.links()[0].confirmed_by) == ("first", "two")
    other.undo()
    assert ("same", "kept") not in pairs(project.links())
    assert [project.undo().action, project.undo().action] == ["rejected", "noted"]
    assert summary(project.links()) == LINKS
    assert not any(decision.stands for decision in project.history())
    with pytest.raises(retold.InputError, match="no decision to undo"):
        project.undo()


def test_many_can_decide_at_once(project):
    def decide(name):
        retold.EditionProject(project.path, who=name).confirm(name, "new")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decide, A))
    assert {link.confirmed_by for link in project.links() if link.b == "new"} == set(A)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_killed_linking_changes_nothing(tmp_path, is_first):
    if not is_first:
        linked(tmp_path)
    code = """import os, sys, retold
from retold.editions.project_file import ProjectFile
ProjectFile.add_links = lambda *_: os._exit(9)
retold.link_editions("x " + "." * 9_000_000, "y", project=sys.argv[1])"""
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "project"], check=False)
    assert (done.returncode, len(list(tmp_path.glob("project/*-journal")))) == (9, 1)
    links = linked(tmp_path) if is_first else retold.EditionProject(tmp_path / "project").links()
    assert summary(links) == LINKS


def test_wrong_ids_and_files_are_explained(project, tmp_path):
    with pytest.raises(retold.InputError, match=r"B, .*b\.xml, has no unit 'same'"):
        project.confirm("same", "same")
    with pytest.raises(retold.InputError, match="is no project"):
        retold.EditionProject(tmp_path)
    file = project.path / "project.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(retold.InputError, match=r"version 99.*Upgrade"):
        project.links()
    file.write_bytes(b"junk" * 1000)
    with pytest.raises(retold.InputError, match="is damaged"):
        linked(tmp_path)
    assert file.read_bytes() == b"junk" * 1000


def test_tei_has_links_notes_and_who_decided(project, tmp_path):
    project.confirm("moves", "moved")
    project.reject("same", "kept")
    project.note("<b>&\x01", a="gone")
    (tmp_path / "out").mkdir()
    project.export(tmp_path / "out" / "links.xml")
    root = ElementTree.parse(tmp_path / "out" / "links.xml")
    first, *others = root.findall("standOff/linkGrp/link", TEI)
    assert (first.get("target"), first.get("subtype")) == ("../a.xml#moves ../b.xml#moved", "moved")
    assert (len(others), len(root.findall(".//ptr", TEI))) == (5, 4)
    named = {f"#{element.get(XML_ID)}": element for element in root.iter()}
    assert named[first.get("resp")].findtext("name", namespaces=TEI) == "one"
    assert named[first.get("change")].get("when") == project.history()[0].when
    notes = [(note.get("type"), note.text) for note in root.findall("standOff/note", TEI)]
    assert notes == [("rejected", None), ("unit", "<b>&\ufffd")]


def test_copies_carry_the_generated_ids_and_sources_stay_as_they_are(tmp_path):
    a, b = tmp_path / "a.xml", tmp_path / "b.txt"
    units = f'<p rend="a>b">é {A["same"]}</p><!-- <p> --><p\nxml:id="">{A["moves"]}</p>'
    a.write_text(f'\n<?xml version="1.0" encoding="latin1"?><d>{units}</d>', "latin1")
    b.write_text("\n\n".join(B.values()) + " < &")
    before, links = a.read_bytes(), retold.link_editions(a, b, project=tmp_path / "project")
    project = retold.EditionProject(tmp_path / "project")
    project.export(tmp_path / "links.xml", copies=tmp_path / "copies")
    again = retold.link_editions(tmp_path / "copies/a.xml", tmp_path / "copies/b.xml")
    assert list(again) == list(links)
    assert not any(edition.has_generated_ids for edition in again.collation.editions)
    assert again.texts(again[0])[0].startswith("é")
    assert f'"copies/a.xml#{links[0].a} copies/b.xml#' in (tmp_path / "links.xml").read_text()
    for export in (
        lambda: project.export(a),
        lambda: project.export(copies=tmp_path),
        lambda: links.write(a),
    ):
        with pytest.raises(retold.SettingsError, match="would be overwritten"):
            export()
    assert a.read_bytes() == before
    (tmp_path / "copies/b.xml").write_text("edited since")
    with pytest.raises(retold.SettingsError, match="would be overwritten"):
        project.export(copies=tmp_path / "copies")


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).parent.glob("formats/*")), ids=lambda p: p.name
)
def test_every_format_version_opens_whole(sample, tmp_path):
    project = retold.EditionProject(shutil.copytree(sample, tmp_path / "old"), who="one")
    project.export(tmp_path / "links.jsonl", copies=tmp_path)
    assert (tmp_path / "links.jsonl").read_text() == (sample / "links.jsonl").read_text()
    assert '<hi rend="italic">' in (tmp_path / "a.xml").read_text()
    assert project.undo().action == "rejected"
    assert project.proposals(a=project.links()[0].a).to_arrow().column_names[2] == "similarity"
