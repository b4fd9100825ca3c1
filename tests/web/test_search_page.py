"""Clicks through each view of the search server's page."""

import os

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
        name = client("POST", "/page/query", {"text": ESSAY})[1]
        assert client("GET", f"/page/result?name={name}")[0] == 200
        yield client


@pytest.fixture
def page(browser, server):
    with opened(browser, server) as page:
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def drop(page, files):
    """Outside any drop zone."""
    make = """files => {
        const transfer = new DataTransfer();
        for (const name in files) transfer.items.add(new File([files[name]], name));
        return transfer;
    }"""
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(make, files)})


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
    def check(name, text):
        drop(page, {name: text})
        button(page, "Find sources").click()

    button(page, "Find sources").click()
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    check("essay.pdf", "not one")
    expect(page.get_by_role("alert")).to_contain_text("essay.pdf: not a PDF")
    check("own.txt", "all my own work")
    expect(page.get_by_role("alert")).to_contain_text("No passages")
    check("essay.txt", ESSAY)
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
        for text in ("m", "mo", ""):  # each is a request that is refused
            page.evaluate("hash => location.hash = hash", f"#documents?named={text}")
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
    page.locator("#documents").get_by_role("link", name="essay", exact=True).click()
    expect(page.locator("#sources mark")).to_have_text([FIRST, SECOND])
    page.close()


def test_back_reload_and_a_copied_link_show_the_same_result(browser, server, page):
    for text in (ESSAY, SECOND):
        page.goto(f"{server.address}#check")
        page.get_by_label("The document").fill(text)
        button(page, "Find sources").click()
        expect(page.locator("#sources .text")).to_have_text(text)
    page.go_back()
    page.go_back()
    expect(page.locator("#sources .text")).to_have_text(ESSAY)
    page.get_by_label("Count first").uncheck()
    page.reload()
    expect(page.locator(".score b")).to_have_text("25%")
    with opened(browser, server) as other:
        other.goto(page.url)
        expect(other.locator(".score b")).to_have_text("25%")
        other.goto(f"{server.address}#sources/x?result=forgotten")
        expect(other.get_by_role("alert")).to_contain_text("Search again")
    page.get_by_text("← Back").click()
    expect(page.get_by_label("The document")).to_have_value(SECOND)


def test_a_file_that_has_changed_must_be_chosen_again(page, tmp_path):
    (essay := tmp_path / "essay.txt").write_text(ESSAY)
    page.locator("#check input[type=file]").set_input_files(essay)
    button(page, "Find sources").click()
    page.get_by_text("← Back").click()
    essay.write_text(SECOND)
    os.utime(essay, (0, essay.stat().st_mtime + 10))
    button(page, "Find sources").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")


def test_a_comparison_shows_its_warnings_and_plain_headings(page):
    page.get_by_role("link", name="Compare two texts").click()
    page.get_by_label("Text A").fill(FIRST)
    file = {"name": "b.txt", "mimeType": "text/plain", "buffer": f"{FIRST} déjà".encode("cp1252")}
    page.locator("#compare input[type=file]").last.set_input_files(file)
    button(page, "Compare").click()
    expect(page.locator("#pair h2 > bdi:first-of-type")).to_have_text(["First text", "b.txt"])
    expect(page.locator(".message.is-warning")).to_contain_text("b.txt")


def test_weak_passages_can_be_left_out(page):
    words = FIRST.split()
    words[::10] = ["other"] * 5
    page.get_by_label("The document").fill(f"{' '.join(words)} {prose(60)} {SECOND}")
    page.get_by_label("Least similarity").fill("99")
    button(page, "Find sources").click()
    expect(page.locator("#sources mark")).to_have_text([SECOND])


@pytest.fixture
def own_page(browser, tmp_path):
    """On the documents of an index that the test may change. Its limit is 1 MB."""
    index = retold.Index(tmp_path / "index")
    rows = [{"id": name, "text": f"old {name}"} for name in ("a.txt", "b.txt", "c.txt", ".", "..")]
    dated = {"text": "filler", "date": "1987-02-26T15:01:01Z"}
    index.add(rows + [{"id": f"more {n:03}", **dated} for n in range(150)])
    with (
        serving("serve", index.path, "--port", 0, "--max-upload-mb", 1) as server,
        opened(browser, server) as page,
    ):
        page.get_by_role("link", name="Documents").click()
        expect(page.locator("#documents tbody tr")).to_have_count(50)
        yield page, index


def test_a_batch_adds_what_it_can_and_replaces_only_what_was_agreed(own_page):
    page, index = own_page
    clashing = {"a.txt": "new a", "b.txt": "new b", "c.txt": "old c.txt"}
    drop(page, clashing | {"good.txt": "fine", "bad.pdf": "no", "huge.txt": "x " * 600_000})
    expect(page.get_by_role("dialog").locator("label")).to_have_text(
        ["a.txt", "b.txt"], timeout=60_000
    )
    page.get_by_role("dialog").get_by_label("a.txt").check()
    button(page, "Replace").click()
    message = page.get_by_role("alert")
    expect(message).to_contain_text("1 document added, 1 replaced, 1 already there, 1 not replaced")
    expect(message.locator("li")).to_contain_text(["bad.pdf: not a PDF", "huge.txt is over"])
    assert "max_upload" not in message.text_content().replace("-", "_")
    texts = [index.get(name).text for name in ("a.txt", "b.txt", "good.txt")]
    assert texts == ["new a", "old b.txt", "fine"]


def test_a_long_list_stays_as_it_is_and_messages_are_in_view(own_page):
    page, _ = own_page
    rows = page.locator("#documents tbody tr")
    drop(page, {"0 first.txt": "sorts before the others"})
    expect(page.get_by_role("alert")).to_contain_text("1 document added", timeout=60_000)
    button(page, "Show more").click()
    expect(rows).to_have_count(100)
    assert len(set(rows.all_text_contents())) == 100
    expect(rows.last.locator("small")).to_have_text("1987-02-26")
    button(page, "Remove more 090").click()
    button(page, "Remove").click()
    expect(page.get_by_text("Removed more 090")).to_be_in_viewport()
    expect(page.get_by_role("link", name="more 090")).to_have_count(0)
    expect(rows).to_have_count(100)
    expect(page.get_by_role("link", name="more 089")).to_be_in_viewport()


def test_documents_named_by_dots_can_be_read_and_removed(own_page):
    page, index = own_page
    for name in (".", ".."):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#stored .text")).to_have_text(f"old {name}")
        page.go_back()
        button(page, f"Remove {name}").click()
        button(page, "Remove").click()
        expect(page.get_by_role("alert")).to_contain_text(f"Removed {name}.", timeout=60_000)
        assert name not in index
