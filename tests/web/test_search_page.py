"""Clicks through each view of the search server's page."""

import pytest
from playwright.sync_api import expect
from prose import Prose, between
from serving import opened, serving

import retold

prose = Prose(3)
FIRST, SECOND = prose(50), prose(25)
ESSAY = f"{FIRST} <b>mine</b> {prose(22)} {SECOND}"
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    index = retold.Index(tmp_path_factory.mktemp("served") / "index")
    index.add({"first": between("x", FIRST, prose), HOSTILE: between("y", SECOND, prose)})
    index.add({f"more {n:02}": f"filler {n}" for n in range(60)})
    return index.path


@pytest.fixture(scope="module")
def server(folder):
    with serving("serve", folder, "--port", 0) as client:
        # Kernels may have to compile, which takes longer than the browser waits.
        assert client("POST", "/page/query", {"text": ESSAY})[0] == 200
        yield client


@pytest.fixture
def page(browser, server):
    with opened(browser, server) as page:
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_sources_are_coloured_scored_left_out_and_opened(page):
    page.get_by_label("The document").fill(ESSAY)
    button(page, "Find sources").click()
    expect(page.locator(".score b")).to_have_text("75%")
    expect(page.locator("#sources .text")).to_have_text(ESSAY)
    expect(page.locator("#sources mark")).to_have_text([FIRST, SECOND])
    colours = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    assert len(set(page.eval_on_selector_all("#sources mark", colours))) == 2

    page.get_by_label("Count first").uncheck()
    expect(page.locator(".score b")).to_have_text("25%")
    page.locator("#sources mark").click()
    expect(page.locator("#pair mark")).to_have_text([SECOND, SECOND])
    expect(page.locator("#pair h2").last).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")
    expect(page.locator(".score b")).to_be_visible()
    expect(page.locator(".score b")).to_have_text("25%")
    page.get_by_text("← Back").click()
    expect(page.get_by_label("The document")).to_have_value(ESSAY)


def test_a_dropped_file_is_checked_and_a_bad_one_explained(page):
    def drop(name, text):
        make = (
            "([n, t]) => { const d = new DataTransfer(); d.items.add(new File([t], n)); return d }"
        )
        transfer = page.evaluate_handle(make, [name, text])
        page.dispatch_event("#check .source-box", "drop", {"dataTransfer": transfer})
        button(page, "Find sources").click()

    button(page, "Find sources").click()
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    drop("essay.pdf", "not one")
    expect(page.get_by_role("alert")).to_contain_text("essay.pdf: not a PDF")
    drop("own.txt", "all my own work")
    expect(page.get_by_role("alert")).to_contain_text("No passages")
    drop("essay.txt", ESSAY)
    expect(page.locator("#sources h2")).to_have_text("essay.txt")


def test_two_texts_are_compared(page):
    page.get_by_role("link", name="Compare two texts").click()
    page.get_by_label("Text A").fill("one two three four")
    file = {"name": "b.txt", "mimeType": "text/plain", "buffer": b"zero two three four"}
    page.locator("#compare input[type=file]").last.set_input_files(file)
    page.get_by_label("Look for").select_option("tiles")
    button(page, "Compare").click()
    expect(page.locator("#pair mark")).to_have_text(["two three four"] * 2)
    page.get_by_text("← Back").click()
    expect(page.get_by_label("Text A")).to_be_visible()


def test_documents_are_browsed_added_replaced_and_removed(page):
    def upload(data):
        file = {"name": "new #1.txt", "mimeType": "text/plain", "buffer": data}
        page.locator("#documents input[type=file]").set_input_files(file)

    page.get_by_role("link", name="Documents").click()
    expect(page.locator("#documents tbody tr")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator("#documents tbody tr")).to_have_count(62)
    upload(b"old words")
    expect(page.get_by_role("alert")).to_have_text("1 document added.")
    upload(HOSTILE.encode())
    button(page, "Replace").click()
    expect(page.get_by_role("alert")).to_contain_text("1 replaced")
    page.get_by_label("Search documents").fill("NEW")
    expect(page.locator("#documents tbody tr")).to_have_count(1)
    page.get_by_role("link", name="new #1.txt").click()
    expect(page.locator("#stored .text")).to_have_text(HOSTILE)
    page.go_back()
    button(page, "Remove new #1.txt").click()
    button(page, "Remove").click()
    expect(page.locator("#documents .more span")).to_have_text("0 documents")


def test_the_page_asks_for_the_token(browser, folder):
    arguments = "serve", folder, "--port", 0, "--token", "s3", "--read-only"
    with serving(*arguments) as server, opened(browser, server) as page:
        page.get_by_role("link", name="Documents").click()
        for token, question in [("wrong", "needs its token"), ("s3", "is wrong")]:
            expect(page.get_by_role("dialog")).to_contain_text(question)
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator("#documents tbody tr")).to_have_count(50)
        expect(page.get_by_role("button", name="Remove")).to_have_count(0)


def test_the_report_of_a_query_opens_on_its_sources(browser, folder, tmp_path):
    retold.Index(folder).query({"essay": ESSAY}).write(tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".score b")).to_have_text("75%")
    page.get_by_text("← Overview").click()
    page.locator("#documents").get_by_role("link", name="essay").click()
    expect(page.locator("#sources mark")).to_have_text([FIRST, SECOND])
    page.close()
