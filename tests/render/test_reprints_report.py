"""Goes through the report of reprints in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from stories import changed, dated, lineage

import retold
from retold.render.reprints import page as report

ODD = "<img src=x>/#?"


@pytest.fixture
def documents(prose):
    texts = {name: text.replace(" ", " 😀 ", 9) for name, text in lineage(prose).items()}
    texts[ODD], other = texts.pop("d"), prose(150)
    pair = dated({"x": other, "y": changed(other, 70)}, "1860", None, papers=["Post", "Mail"])
    return dated(texts, papers=["Star", "Sun", "Times", "Sun"]) + pair


def test_a_tree_is_walked_by_keyboard_and_shows_the_readings_of_each_link(show, documents):
    page = show(retold.trace(documents, series="paper"))
    expect(page.locator("#families tbody tr").first).to_contain_text("30 days")
    page.locator("#families td a").first.press("Enter")
    expect(page.locator(".lanes a[aria-current]")).to_be_focused()
    for key in ("ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    for _ in range(2):
        expect(page.locator(".lanes a[aria-current]")).to_contain_text(ODD)
        expect(page.locator("#changes td:last-child mark")).to_have_text(
            ["quixotry65", "quixotry215"]
        )
        shared = ["quixotry40", "quixotry90", "quixotry140"]
        expect(page.locator("#support mark.shared")).to_have_text(shared)
        expect(page.locator(".versions .is-chosen mark.shared")).to_have_text(shared)
        expect(page.locator(".versions th")).to_have_count(4)
        page.reload()
    lines = page.locator(".versions tbody tr", has_text="quixotry90").locator("td")
    assert len({tuple(text.split()[:3]) for text in lines.all_inner_texts()}) == 1
    page.go_back()
    expect(page.locator("#families")).to_be_visible()


def test_a_long_gap_is_cut_short_and_each_row_names_its_parent(show, prose):
    dates = "1815-11-08", "1817-01-01", "1817-01-02", "1817-01-04"
    page = show(retold.trace(dated(lineage(prose), *dates)))
    page.click("#families td a")
    expect(page.locator(".lanes .source")).to_have_text(["", "from 1", "from 2", "from 1"])
    expect(page.locator(".tree .break")).to_have_text(["420 days"])
    places = [float(dot.get_attribute("cx")[:-1]) for dot in page.locator(".tree circle").all()]
    assert places == pytest.approx([0, 14, 100, 14 + 86 / 3])


def test_a_phrase_is_found_counted_and_marked_in_view(show, documents):
    page = show(retold.trace(documents))
    expect(page.locator("#families tbody tr")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("Quixotry140")
    expect(page.locator("#families tbody tr")).to_have_count(1)
    for count in (1, 2):
        page.keyboard.press("Enter")
        expect(page.locator(".stepper")).to_contain_text(f"Hit {count} of 2")
        expect(page.locator(".versions .is-chosen mark.is-current")).to_be_in_viewport()


def test_a_pair_of_papers_leads_to_its_link_and_an_open_date_is_shown(show, documents):
    page = show(retold.trace(documents, series="paper"))
    page.locator("#copying tr", has_text="Mail").locator("a").click()
    expect(page.locator("#families tbody tr")).to_have_count(1)
    page.click("#families td a")
    expect(page.locator("#family .warning")).to_contain_text("A date is missing")
    expect(page.locator(".tree circle.is-vague")).to_have_count(2)


def test_a_bookmark_holds_in_a_report_with_more_documents(show, documents):
    page = show(retold.trace(documents[4:]))
    page.click("#families td a")
    page.click(".lanes a >> nth=1")
    bookmark = page.url
    show(retold.trace(documents)).goto(bookmark)
    expect(page.locator(".lanes a[aria-current]")).to_contain_text("undated")


def test_a_report_without_room_for_all_says_so(show, documents, monkeypatch):
    monkeypatch.setattr(report, "MOST_WORDS", 1300)
    page = show(retold.trace(documents))
    expect(page.locator(".notice")).to_contain_text("room for 5 of 6")
    page.click("#families td a >> nth=0")
    expect(page.locator(".lanes a")).to_have_count(3)


def test_the_samples_tree_is_family_1_and_its_labels_fit(show):
    samples = Path(__file__).parents[2] / "docs/samples/printings.jsonl"
    page = show(retold.trace(samples, series="paper"))
    page.set_viewport_size({"width": 1200, "height": 800})
    page.click("#families td a >> nth=0")
    expect(page.locator("#family .controls").first).to_contain_text("Family 1:")
    labels = page.locator(".lanes a > *")
    assert labels.evaluate_all("all => all.every(x => x.scrollWidth <= x.clientWidth)")
    thistlewick = page.locator(".versions td").nth(2)
    expect(thistlewick.locator("mark", has_text="Saved")).to_have_class("changed")
