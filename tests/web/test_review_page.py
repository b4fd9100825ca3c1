"""The whole review of two editions in a browser."""

import re
import shutil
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


def press(page, keys):
    """As commands, even if a field was in use just now."""
    page.keyboard.press("Escape")
    page.keyboard.type(keys)


def selection(page):
    return page.locator("#view .selected")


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
    press(page, "jb")
    expect(page.locator(".whole")).to_contain_text("kept")
    page.get_by_role("region", name="Proposals").get_by_text("Add link").first.click()
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(2)
    page.get_by_role("searchbox").fill("A 7")
    page.keyboard.press("Enter")
    page.get_by_role("region", name="Found").get_by_text("Add link").click()
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(3)
    assert {a for a, b in pairs(project.links()) if b == "kept"} == {"same", "gone", "draft"}


def test_notes_search_and_history(page, project):
    page.locator("#who").fill(HOSTILE)
    press(page, "n")
    write_note(page, HOSTILE)
    expect(link(page, 1, 1).locator(".note")).to_have_text(HOSTILE)
    press(page, "/")
    page.get_by_role("searchbox").fill("she said/ unto")
    page.keyboard.press("Enter")
    expect(page.locator(".stepper")).to_contain_text("0 hits")
    page.get_by_role("searchbox").fill("saide unto THEM")
    page.keyboard.press("Enter")
    expect(page.locator(".unit mark")).to_have_text("ſayde vnto them")
    press(page, "n")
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
        press(page, "jc")
        expect(page.locator("#progress")).to_contain_text("2 confirmed")
        expect(page.get_by_role("alert")).to_contain_text("one has changed this")


@pytest.mark.parametrize("about", ["link", "rejected link", "unit"])
def test_two_notes_on_one_thing_are_both_kept(page, project, about):
    ids = {"a": "same"} if about == "unit" else {"a": "same", "b": "kept"}
    (page.locator(".unit").first if about == "unit" else link(page, 1, 1)).get_by_text(
        "Note"
    ).click()
    other = retold.EditionProject(project.path, who="two")
    other.note("theirs", **ids)
    if about == "rejected link":
        other.reject(**ids)
    write_note(page, "mine")
    expect(page.locator("dialog[open]")).to_contain_text("two has written a note")
    expect(page.get_by_label("Note")).to_have_value("theirs\n\nmine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".note").first).to_contain_text("theirs mine")
    assert project.history()[-1].note == "theirs\n\nmine"


def test_undo_is_the_browsers_own_after_a_reload_and_under_a_shared_name(page, project):
    page.locator("#who").fill("two")
    press(page, "c")
    expect(link(page, 1, 1)).to_contain_text("confirmedtwo")
    retold.EditionProject(project.path, who="two").confirm("draft", "final")
    page.reload()
    expect(page.locator("#who")).to_have_value("two")
    page.get_by_role("button", name="Undo: confirmed").click()
    expect(page.get_by_role("alert")).to_contain_text("Undid")
    assert [(k.a, k.confirmed_by) for k in project.links() if k.confirmed_by] == [("draft", "two")]


def test_undo_selects_its_link_wherever_that_is(page, project):
    page.keyboard.type("jjjxjju")
    expect(page.get_by_role("alert")).to_contain_text("Undid")
    expect(selection(page)).to_contain_text(re.compile(r"A\s3–B\s3"))
    page.keyboard.press("x")
    expect(page.locator("#progress")).to_contain_text("1 rejected")
    page.get_by_text("History").click()
    expect(page.locator("tbody tr").first).to_contain_text("rejected")
    page.keyboard.press("u")
    expect(selection(page)).to_contain_text(re.compile(r"split.*A\s3–B\s3"))
    retold.EditionProject(project.path, who="one").confirm("draft", "kept")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("1 confirmed")
    expect(page.locator("#undo")).to_be_disabled()


def test_typing_is_never_taken_for_commands(page, project):
    before = len(project.history())
    page.clock.set_fixed_time(0)
    for leaving in ("Enter", "Tab"):
        page.locator("#who").fill("Max")
        page.keyboard.press(leaving)
        page.keyboard.type(" excuse")
    press(page, "jp/excuse")
    expect(page.get_by_role("searchbox")).to_have_value("excuse")
    page.keyboard.press("Enter")
    expect(page.locator(".stepper")).to_contain_text("0 hits")
    page.get_by_role("link", name="Parallel").click()
    page.keyboard.type("excuse")
    expect(selection(page)).to_be_visible()
    page.clock.set_fixed_time(60)
    page.keyboard.type("nexcuse")
    page.get_by_role("button", name="Cancel").click()
    press(page, "q")
    expect(page.get_by_text("least certain first")).to_be_visible()
    assert len(project.history()) == before


def test_a_changed_source_is_announced_until_dismissed_or_linked_again(page, project):
    paths = written(project.path.parent, MARKED_UP | {"late": "an afterthought"}, B | {"more": "x"})
    page.reload()
    page.locator(".message", has_text="a.xml has changed").get_by_label("Dismiss").click()
    page.reload()
    expect(page.locator(".message")).to_have_text([re.compile("b.xml has changed")])
    retold.link_editions(*paths, project=project.path)
    page.keyboard.type("cc")
    expect(page.locator(".is-error")).to_contain_text("linked again")
    expect(page.get_by_text("an afterthought")).to_be_visible()
    expect(page.get_by_role("alert")).not_to_contain_text("has changed")
    assert not any(each.confirmed_by for each in project.links())


def test_a_project_that_is_made_anew_is_noticed(browser, tmp_path):
    retold.link_editions(*written(tmp_path), project=tmp_path / "project")
    arguments = "editions", "review", tmp_path / "project", "--port", 0, "--token", "s3"
    with serving(*arguments) as server, opened(browser, server) as page:
        page.get_by_label("Token").fill("s3")
        expect(page.locator("dialog[open]")).to_have_count(1)
        page.keyboard.press("Enter")
        link(page, 1, 1).get_by_text("Note").click()
        shutil.rmtree(tmp_path / "project")
        paths = written(tmp_path, {"early": "a new opening"} | A)
        retold.link_editions(*paths, project=tmp_path / "project")
        expect(page.get_by_role("alert")).to_contain_text("linked again")
        write_note(page, "not lost")
        expect(page.get_by_text("a new opening")).to_be_visible()
        link(page, 2, 1).get_by_text("Note").click()
        expect(page.get_by_label("Note")).to_have_value("not lost")
        assert not retold.EditionProject(tmp_path / "project").history()


def test_it_works_under_a_path_and_stays_when_a_file_is_dropped(browser, served):
    page, address = browser.new_page(), served[0].address

    def forward(route):
        assert "/library/" in route.request.url
        route.fulfill(response=route.fetch(url=route.request.url.replace("/library/", "/")))

    page.route("**/*", forward)
    page.goto(f"{address}library/#unit/A/whole")
    expect(page.get_by_role("region", name="Links").locator(".link")).to_have_count(2)
    files = page.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File([''], 'x')); return d }"
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    expect(page.get_by_role("alert")).to_contain_text("takes no files")
    page.goto(f"{address}library/#parallel/A/unknown")
    expect(page.get_by_role("alert")).to_contain_text("has no unit 'unknown'")
    page.unroute_all(behavior="ignoreErrors")
    page.close()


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
