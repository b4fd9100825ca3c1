"""Finding a phrase, landing on a passage and coming back to it, in long texts."""

import csv

import pytest
from playwright.sync_api import expect
from prose import Prose, between

import retold
from retold.render.passages import page as align_page

PHRASE = "To be, or not to be"
PLACE = """pane => {
    const { x, y } = pane.getBoundingClientRect();
    const { offsetNode, offset } = document.caretPositionFromPoint(x + 60, y + 100);
    return offsetNode.textContent.slice(offset, offset + 30);
}"""


@pytest.fixture(scope="module")
def editions():
    """One passage of 40,000 words. Its sides drift apart, and their lines differ in length."""
    prose = Prose(7)
    lines = [prose(4 if n < 2500 else 12) for n in range(5000)]
    lines[3000] = f"😀 {PHRASE}, that is the question"
    second = [
        f"{line} {prose(2)}" if n < 2000 and n % 5 == 0 else line for n, line in enumerate(lines)
    ]
    unshared = f"{prose(900)} to BE or\nnot to bé {prose(900)}"
    return retold.align({"first": "\n".join(lines), "second": " ".join(second) + f"\n\n{unshared}"})


def test_a_phrase_is_listed_counted_shown_and_stepped_through(show, editions):
    page = show(editions)
    page.get_by_role("searchbox").fill("to be or not to be")
    expect(page.locator("#hits mark")).to_have_text([PHRASE, PHRASE, "to BE or not to bé"])
    expect(page.locator("#hits tbody tr").first).to_contain_text("that is the question")
    page.locator("#hits a").first.click()
    for side in range(2):
        expect(page.locator(".text").nth(side).locator("mark.hit").first).to_be_in_viewport()
    for number in (2, 3, 1):
        page.get_by_role("button", name="Next hit").click()
        expect(page.locator("#pair .stepper")).to_contain_text(f"Hit {number} of 3")
        expect(page.locator("mark.is-current")).to_be_in_viewport()


def test_a_name_does_not_hide_the_passages_that_hold_the_word(show, prose):
    shared = [prose(30), f"{prose(15)} paradise {prose(15)}"]
    texts = {
        name: " ".join(between(name[0], x, prose) for x in shared) for name in ("paradise", "other")
    }
    page = show(retold.align(texts))
    page.get_by_role("searchbox").fill("paradise")
    expect(page.locator("#hits tbody tr")).to_have_count(2)
    page.locator("#pairs tbody a").first.click()
    expect(page.locator("mark.selected mark.is-current")).to_be_in_viewport()


def test_a_reload_and_back_bring_back_the_same_lines(show, editions):
    page = show(editions)
    page.locator("#pairs tbody a").first.click()
    panes = page.locator(".text")
    panes.first.evaluate("pane => pane.scrollTop = 0.6 * pane.scrollHeight")
    page.wait_for_function("/at=\\d{5}/.test(location.hash)")
    before = panes.first.evaluate(PLACE)
    for leave in (page.reload, lambda: (page.keyboard.press("Escape"), page.go_back())):
        leave()
        expect(panes.first).to_be_visible()
        assert panes.first.evaluate(PLACE) == before


def test_a_link_holds_in_a_report_with_another_file(show, prose):
    shared = [prose(30), prose(40)]
    texts = {name: " ".join(between(name[-1], x, prose) for x in shared) for name in ("x/m", "x/n")}
    page = show(retold.align(texts))
    page.locator("#pairs tbody a").first.click()
    page.keyboard.press("n")
    link = page.url
    page.goto("about:blank")
    show(retold.align({"a/first": " ".join(shared), **texts})).goto(link)
    expect(page.locator("#pair h2 > bdi:first-of-type")).to_have_text(["x/m", "x/n"])
    expect(page.locator("mark.selected")).to_have_text([shared[1]] * 2)
    page.goto(link.replace("x%2Fn", "gone"))
    expect(page.get_by_role("alert")).to_contain_text("not in this result")


@pytest.mark.parametrize("against", [True, False])
def test_many_sources_stay_apart_and_unticked(show, prose, against):
    sources = {f"source {n}": prose(60 - n) for n in range(20)}
    essay = {
        "essay": " ".join(between(f"e{n}", x, prose, 5, 5) for n, x in enumerate(sources.values()))
    }
    page = show(retold.align(essay, against=sources) if against else retold.align(essay | sources))
    page.get_by_role("searchbox").fill("essay")
    page.get_by_role("link", name="See 20 sources").click()
    colours = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    expect(page.locator("#sources .passage")).to_have_count(20)
    assert len(set(page.eval_on_selector_all("#sources .passage", colours))) == 20
    page.get_by_label("Count source 0").uncheck()
    page.reload()
    expect(page.get_by_label("Count source 0")).not_to_be_checked()
    expect(page.locator(".score")).to_contain_text(f"{sum(range(41, 60))} words")


def test_any_amount_can_be_read_around_a_passage(show, prose):
    shared = prose(30)
    texts = [between(x, shared, prose, 3000, 3000) for x in "ab"]
    page = show(retold.align(texts))
    page.locator("#pairs tbody a").first.click()
    pane, mark = page.locator(".text").first, page.locator("mark").first
    pane.get_by_role("button", name="Read on").click()
    pane.get_by_role("button", name="Read back").click()
    expect(mark).to_be_in_viewport()
    page.wait_for_function("location.hash.includes('open=')")
    shown = pane.text_content()
    assert 4000 < len(shown) < 5500
    page.reload()
    expect(pane).to_have_text(shown)
    page.get_by_label("Context").select_option(label="The whole text")
    expect(pane).to_have_text(texts[0])


def test_a_large_report_shares_out_its_room_and_holds_the_context_asked_for(
    show, prose, monkeypatch
):
    monkeypatch.setattr(align_page, "TEXT_BYTES", 1_100_000)
    shared = prose(30)
    texts = [between(x, shared, prose, 150_000, 150_000) for x in "ab"]
    page = show(retold.align(texts))
    expect(page.locator("#left-out")).to_contain_text("beyond 327,680 characters")
    assert len(page.content()) < 1_300_000
    show(retold.align(texts, context=10**7))
    expect(page.locator("#left-out")).to_have_count(0)
    page.get_by_role("searchbox").fill(" ".join(texts[1].split()[-6:]))
    page.locator("#hits a").click()
    expect(page.locator("mark.is-current")).to_be_in_viewport()


def test_dates_and_fields_are_columns_filters_and_exported(show, prose):
    story, ballad = prose(40), prose(60)
    rows = [
        {"id": name, "text": between(name[-1], text, prose, 29, 29), "date": date, "paper": paper}
        for name, text, date, paper in [
            ("=a", story, "24 March 1850", "Sun"),
            ("b", story, "1849-12-01", "Post"),
            ("c", ballad, "13/2/1861", "Post"),
            ("d", ballad, "", "Star"),
        ]
    ]
    page = show(retold.align(rows, show_field=["paper"]))
    names = page.locator("#documents td:first-child a")
    page.get_by_role("button", name="Date", exact=True).click()
    expect(names).to_have_text(["b", "=a", "c", "d"])
    page.get_by_label("Dated since").fill("1850")
    expect(names).to_have_text(["=a", "c"])
    with page.expect_download() as saved:
        page.locator("#documents").get_by_role("button", name="Save as CSV").click()
    first, _ = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    wanted = {"Document": "'=a", "Date": "24 March 1850", "paper": "Sun", "Shared": "0.4"}
    assert wanted.items() <= first.items()
    page.get_by_label("paper").select_option("Post")
    page.reload()
    expect(names).to_have_text(["c"])
    expect(page.locator("#pairs tbody tr")).to_have_count(1)


def test_a_source_shows_who_drew_on_it(show, prose):
    first, second = prose(30), prose(20)
    essays = {"one": between("a", first, prose), "two": between("b", second, prose)}
    page = show(retold.align(essays, against={"book": f"{first} {prose(50)} {second}"}))
    page.locator("#references").get_by_role("link", name="See 2 documents").click()
    expect(page.locator(".score")).to_contain_text("50% shared")
    expect(page.locator("#sources .passage")).to_have_text([first, second])


def test_real_books_open_on_the_words_that_are_sought(show, data):
    page = show(retold.align(data("books")))
    for phrase in ("To be or not to be", "Better to reign in hell"):
        page.get_by_role("searchbox").fill(phrase)
        expect(page.locator("#hits mark").first).to_contain_text(phrase[-4:], ignore_case=True)
        page.locator("#hits a").first.click()
        for pane in page.locator(".text").all():
            expect(pane.locator("mark.selected mark.hit").first).to_be_in_viewport()
        page.keyboard.press("Escape")
