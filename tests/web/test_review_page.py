"""The whole review of two editions in a browser, and their report."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from serving import Client, opened, serving
from two_editions import A, B, pairs, written

import retold

HOSTILE = "<img src=x onerror=alert(1)>"
ESCAPED = HOSTILE.replace("<", "&lt;")
FIRST, SECOND, REST = A["same"].split(" ", 2)
MARKED_UP = A | {
    "same": f'😀 {FIRST} <hi rend="{ESCAPED}">{SECOND}</hi><note>{ESCAPED}</note> {REST}',
    "gone": f"<script>alert(1)</script> {ESCAPED} Hee ſayde vnto them. {B['kept'][:60]}",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    retold.link_editions(*written(folder, MARKED_UP), project=folder / "project")
    with serving("editions", "review", folder / "project", "--port", 0, "--who", "one") as client:
        yield client, folder / "project"


@pytest.fixture
def project(served):
    project = retold.EditionProject(served[1])
    yield project
    for decision in project.history()[::-1]:
        if decision.action != "undid" and project.history()[decision.number - 1].stands:
            retold.EditionProject(project.path, who=decision.who).undo()
    retold.link_editions(*written(project.path.parent, MARKED_UP), project=project.path)


@pytest.fixture
def page(browser, served, project):
    with opened(browser, served[0]) as page:
        expect(page.locator(".link.selected")).to_be_visible()
        yield page


def link(page, a, b):
    return page.locator(".link").filter(has_text=re.compile(rf"A\s{a}\D+B\s{b}")).first


def write_note(page, text):
    page.get_by_label("Note").fill(text)
    page.keyboard.press("Control+Enter")


def test_shared_words_are_marked_inside_the_markup(page):
    unit = page.locator(".unit").first
    expect(unit.locator(".italic mark")).to_have_text(SECOND)
    expect(unit.locator(".source-note")).to_have_text(HOSTILE)
    assert "".join(unit.locator("mark").all_text_contents()) == A["same"].rstrip(".")
    expect(page.locator(".unit.unlinked").nth(0)).to_contain_text(HOSTILE)
    link(page, 2, 7).get_by_text("B 7").click()
    expect(page.locator(".row:has(.selected) .unit")).to_contain_text("moved")
    page.locator(".map svg").click(position={"x": 5, "y": 5})
    expect(page.locator(".link.selected")).to_contain_text("A 1")


def test_the_queue_is_worked_through_by_keys(page, project):
    page.keyboard.press("q")
    expect(page.get_by_text("least certain first")).to_be_visible()
    least = min((k for k in project.links() if k.certainty), key=lambda k: k.certainty)
    page.keyboard.type("xcjkc")
    expect(page.locator("#progress")).to_have_text("2 confirmed, 1 rejected, 4 open")
    assert (least.a, least.b) not in pairs(project.links())
    page.keyboard.type("uuu")
    expect(page.locator("#progress")).to_have_text("0 confirmed, 0 rejected, 7 open")
    expect(page.locator("#undo")).to_be_disabled()
    page.keyboard.press("?")
    expect(page.get_by_text("Confirm or add the link")).to_be_visible()


def test_nothing_is_decided_unseen(page):
    page.set_viewport_size({"width": 900, "height": 400})
    page.evaluate("scrollTo(0, 9999)")
    page.keyboard.type("cq")
    page.get_by_text("least certain first").wait_for()
    page.get_by_role("button", name="Reject").first.dblclick(delay=300)
    page.keyboard.press("/")
    page.get_by_role("searchbox").wait_for()
    expect(page.locator("#progress")).to_contain_text("0 confirmed, 1 rejected")


def test_links_are_deleted_proposed_found_and_added(page, project):
    link(page, 1, 1).get_by_text("Confirm").click()
    expect(link(page, 1, 1)).to_contain_text("confirmedone")
    link(page, 1, 1).get_by_text("Delete").click()
    expect(page.locator(".unit").first).to_contain_text("dropped")
    page.locator(".unit").first.get_by_text("A 1").click()
    page.get_by_role("region", name="Rejected").get_by_text("Add link").click()
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(1)
    page.keyboard.type("jb")
    page.get_by_role("region", name="Proposals").get_by_text("Add link").first.click()
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(2)
    page.get_by_role("searchbox").fill("A 7")
    page.keyboard.press("Enter")
    page.get_by_role("region", name="Found").get_by_text("Add link").click()
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(3)
    assert {a for a, b in pairs(project.links()) if b == "kept"} == {"same", "gone", "draft"}


def test_notes_search_and_history(page, project):
    page.locator("#who").fill(HOSTILE)
    page.keyboard.press("Enter")
    page.keyboard.press("n")
    write_note(page, HOSTILE)
    expect(link(page, 1, 1).locator(".note")).to_have_text(HOSTILE)
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("she said/ unto")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("0 units")
    page.get_by_role("searchbox").fill("saide unto THEM")
    page.keyboard.press("Enter")
    expect(page.locator(".unit mark")).to_have_text("ſayde vnto them")
    page.keyboard.press("n")
    write_note(page, "lost in B")
    expect(page.locator(".unit .note")).to_have_text("lost in B")
    page.get_by_text("History").click()
    expect(page.locator("tbody tr")).to_contain_text(["lost in B", HOSTILE])
    assert (project.links()[0].note, project.history()[-1].who) == (HOSTILE, HOSTILE)


def test_two_tabs_cannot_overwrite_each_other(page, browser, served, project):
    with opened(browser, served[0]) as other:
        link(other, 1, 1).get_by_text("Confirm").click()
        expect(link(other, 1, 1)).to_contain_text("confirmed")
        link(page, 1, 1).get_by_text("Reject").click()
        expect(page.get_by_role("alert")).to_contain_text("one has changed this")
        expect(link(page, 1, 1)).to_contain_text("confirmed")
        link(other, 1, 1).get_by_text("Note").click()
        write_note(other, "theirs")
        expect(other.locator(".note")).to_have_text("theirs")
    link(page, 1, 1).get_by_text("Note").click()
    write_note(page, "mine")
    expect(page.locator("dialog[open]")).to_contain_text("now reads: “theirs”")
    expect(page.get_by_label("Note")).to_have_value("mine")
    assert project.links()[0].note == "theirs"
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".note")).to_have_text("mine")


def test_a_changed_source_is_announced_until_it_is_linked_again(page, project):
    paths = written(project.path.parent, MARKED_UP, B | {"more": "a late addition"})
    page.reload()
    expect(page.locator("#warnings")).to_contain_text("b.xml has changed")
    retold.link_editions(*paths, project=project.path)
    page.keyboard.press("c")
    expect(page.get_by_role("alert")).to_contain_text("linked again")
    assert project.links()[0].confirmed_by is None
    expect(page.get_by_text("a late addition")).to_be_visible()
    expect(page.locator("#warnings")).to_be_empty()


@pytest.mark.outer
def test_a_decision_survives_a_kill(project):
    command = [sys.executable, "-m", "retold", "editions", "review", project.path, "--port", "0"]
    decision = {"a": "gone", "b": "new", "field": "verdict", "value": "confirmed", "who": "two"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            client = Client.of(process)
            seen = [client("GET", "/page/state?who=")[1]["generation"], 0]
            assert (
                client("POST", "/page/decide", decision | {"seen": seen}, Origin="null")[0] == 403
            )
            assert client("POST", "/page/decide", decision | {"seen": seen, "b": "x"})[0] == 404
            assert client("POST", "/page/decide", decision | {"seen": seen})[0] == 200
        finally:
            process.kill()
    assert ("gone", "new") in pairs(retold.EditionProject(project.path).links())


def test_the_report_pages_filters_and_follows_moves(browser, tmp_path, prose):
    more = {f"more{n}": prose(20) for n in range(60)}
    moved = {name: text for name, text in B.items() if name != "moved"} | more
    paths = written(tmp_path, MARKED_UP | more, moved | {"moved": B["moved"]})
    retold.link_editions(*paths).write(tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("status")).to_have_text("1–50 of 68 rows")
    link(page, 2, 67).get_by_text("B 67").click()
    expect(page.get_by_role("status")).to_have_text("51–68 of 68 rows")
    page.get_by_label("Show").select_option("dropped")
    expect(page.locator(".unit")).to_contain_text([HOSTILE])
    page.get_by_label("Show").select_option("")
    page.get_by_label("Search").fill(more["more59"])
    expect(page.locator(".unit")).to_have_count(2)
    assert not page.locator("img").count()
