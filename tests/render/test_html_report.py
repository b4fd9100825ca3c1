"""Clicks through the report in a real browser."""

import pytest
from playwright.sync_api import expect
from prose import Prose, between

import retold
from retold.render.passages import page as align_page

HOSTILE = '</script><img src=x onerror="document.title=1"><!-- {{ 7 }}'


@pytest.fixture(scope="module")
def library():
    prose = Prose(4)
    licence, long, short = prose(60), prose(90), f"zebra crossing {prose(12)}"
    edited = long.split()
    edited[40] = "CHANGED"
    texts = {
        "alpha": f"😀 {between('a', long, prose, 900, 900)} {between('a', short, prose)}",
        "beta": f"{between('b', short, prose, 900, 900)} {between('b', ' '.join(edited), prose)}",
        "gamma": between("c", short, prose),
        "delta": prose(300),
    }
    return retold.align({name: f"{licence} {name} {text}" for name, text in texts.items()})


def test_overview_sorts_searches_and_hides_boilerplate(show, library):
    page = show(library)
    rows = page.locator("#pairs tbody tr")
    expect(rows).to_have_count(6)
    expect(page.locator("#pairs tr.boilerplate")).to_have_count(3)
    expect(rows.first).to_contain_text("beta")
    page.get_by_label("List boilerplate").uncheck()
    page.get_by_role("button", name="Document A").click()
    page.get_by_role("button", name="Document A").click()
    expect(rows.first.locator("a")).to_have_text(["beta", "gamma"])
    for query, count in [
        ("GAMMA", 2),
        ("changed", 1),
        ("Zebra, crossing", 3),
        ("no such", 0),
        ("", 3),
    ]:
        page.get_by_role("searchbox").fill(query)
        expect(rows).to_have_count(count)


def test_a_family_lists_its_copies(show, library):
    page = show(library)
    page.locator("#families summary", has_text="zebra").click()
    expect(page.locator("#families li")).to_have_count(3)
    page.locator("#families li a").first.click()
    expect(page.locator("mark.selected").first).to_contain_text("zebra crossing")


def test_pair_view_marks_jumps_and_unfolds(show, library):
    page = show(library)
    page.locator("#pairs tbody a").first.click()
    left, right = (page.locator(".text").nth(n) for n in range(2))
    expect(left.locator("mark.boilerplate")).to_have_count(1)
    page.get_by_label("Boilerplate (1)").uncheck()
    long, short = (p for p in library if (p.a, p.b, p.boilerplate) == ("alpha", "beta", False))
    assert left.locator("mark").all_text_contents() == [long.a_text, short.a_text]
    assert right.locator("mark").all_text_contents() == [short.b_text, long.b_text]
    assert right.locator(".changed").all_text_contents() == ["CHANGED"]
    expect(page.locator(".strip g")).to_have_count(2)

    right.get_by_role("button", name="Show all").nth(1).click()
    assert len(right.text_content()) > 5000
    twin = right.locator("mark").first
    right.evaluate("pane => pane.scrollTop = 1e6")
    expect(twin).not_to_be_in_viewport()
    left.locator("mark").last.click()
    expect(twin).to_be_in_viewport()
    expect(twin).to_contain_class("selected")


def test_references_are_the_columns_of_the_matrix_and_inputs_its_rows(show, prose):
    sources = {"atlas": prose(40), "bestiary": prose(40)}
    page = show(retold.align({"essay": " and ".join(sources.values())}, against=sources))
    expect(page.locator(".matrix tbody th")).to_have_text(["essay"])
    assert sorted(page.locator(".matrix thead bdi").all_text_contents()) == list(sources)
    expect(page.locator(".matrix td a")).to_have_count(2)


def test_the_keyboard_is_enough(show, library):
    page = show(library)
    page.locator(".matrix a[tabindex='0']").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowUp")
    square = page.locator(".matrix a:focus").get_attribute("aria-label")
    page.keyboard.press("Enter")
    for key, status in [("p", "Passage 1 of"), ("n", "Passage 2 of")]:
        expect(page.locator("#pair")).to_be_visible()
        page.keyboard.press(key)
        expect(page.locator("#pair .status")).to_contain_text(status)
    page.keyboard.press("Escape")
    expect(page.locator(".matrix a:focus")).to_have_attribute("aria-label", square)


def test_dark_follows_the_system_and_the_button(show, library):
    page = show(library)
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 248, 243)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")
    page.get_by_role("button", name="Light / dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 248, 243)")


def test_markup_in_texts_ids_and_metadata_stays_text(show, prose):
    text = f"{prose(10)} {HOSTILE} {prose(10)}"
    rows = [{"id": f"{n}{HOSTILE}", "text": text, "title": HOSTILE} for n in range(2)]
    page = show(retold.align([*rows, {"id": f"empty{HOSTILE}", "text": ""}]))
    page.locator("#pairs tbody a").first.click()
    expect(page.locator("mark")).to_have_text([text, text])
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title("Reused passages · retold")


def test_right_to_left_text_starts_at_the_right(show):
    page = show(retold.align(["בראשית ברא אלהים את השמים ואת הארץ"] * 2))
    page.locator("#pairs tbody a").first.click()
    mark, line = (page.locator(name).first.bounding_box() for name in ("mark", ".stretch"))
    assert mark["x"] + mark["width"] == pytest.approx(line["x"] + line["width"], abs=2)
    assert mark["x"] > line["x"] + 50


def test_a_report_over_its_budget_says_what_it_left_out(show, prose, monkeypatch):
    monkeypatch.setattr(align_page, "TEXT_BYTES", 40_000)
    shared = [prose(5000), *(prose(20) for _ in range(80))]
    page = show(retold.align([" ".join(between(x, text, prose) for text in shared) for x in "ab"]))
    for omission in ("passages: boilerplate first", "unmatched text of 2", "later part of 1 very"):
        expect(page.locator("#left-out")).to_contain_text(omission)
    page.locator("#pairs tbody a").first.click()
    expect(page.locator("#pair .status")).to_contain_text("more not in this report")
    expect(page.locator(".fold", has_not=page.locator("button")).first).to_contain_text(
        "characters not in this report"
    )


def test_jumps_land_in_texts_too_long_to_lay_out_at_once(show, prose):
    shared = [prose(400) for _ in range(120)]
    texts = [
        " ".join(between(x, text, prose) for text in shared[::way])
        for x, way in (("a", 1), ("b", -1))
    ]
    page = show(retold.align(texts))
    page.locator("#pairs tbody a").first.click()
    assert page.locator(".block:empty").count() > 10
    for key in "pppnnnn":
        page.keyboard.press(key)
        for side in range(2):
            expect(page.locator("mark.selected").nth(side)).to_be_in_viewport(ratio=0.2)


def test_a_comparison_opens_at_its_pair(show):
    page = show(retold.compare("GATTACAGG", "CCATTACAT", "tiles", unit="char"))
    expect(page.locator("#pair mark")).to_have_text(["ATTACA", "ATTACA"])
    expect(page.locator("#pair .status")).to_contain_text("6 characters")
    page.keyboard.press("Escape")
    expect(page.locator(".settings")).to_contain_text("tiles")


def test_a_writers_own_stretch_is_neither_counted_nor_marked(show, prose):
    first, second, inserted = prose(45), prose(45), "and here I say what I myself make of this"
    result = retold.align(f"{first} {inserted} {second}", against=f"{first} {prose(9)} {second}")
    assert len(result) == 1
    page = show(result)
    page.get_by_role("link", name="See ").first.click()
    expect(page.locator(".score")).to_contain_text("90% reused")
    marked = [text.strip() for text in page.locator("#sources mark").all_text_contents()]
    assert marked == [first, second]


def test_a_verse_is_credited_to_the_source_that_has_most_of_its_words(show, prose):
    verse, long = prose.words(24), prose(200)
    looser = " ".join([*verse[:8], "other", "words", *verse[10:]])
    sources = {
        "large": f"{long} {between('l', looser, prose)}",
        "exact": between("e", " ".join(verse), prose),
    }
    page = show(retold.align(f"{long} {between('q', ' '.join(verse), prose)}", against=sources))
    page.get_by_role("link", name="See ").first.click()
    expect(page.locator("#sources mark").last).to_have_attribute("title", "exact")
    expect(page.locator("#sources mark").last).to_have_text(" ".join(verse))


def test_an_essay_that_is_a_reference_too_shows_all_its_sources(show, prose, tmp_path):
    passed_on, quoted = prose(40), prose(30)
    (folder := tmp_path / "class").mkdir()
    (folder / "a.txt").write_text(between("a", passed_on, prose))
    (folder / "b.txt").write_text(f"{passed_on} {between('b', quoted, prose, 14, 14)}")
    page = show(retold.align(folder, against=[folder, between("book", quoted, prose)]))
    page.locator("#documents td:first-child").get_by_text("b.txt").click()
    expect(page.locator(".score")).to_contain_text("70% reused")
    assert page.locator("#sources mark").all_text_contents() == [passed_on, quoted]
    page.get_by_label(f"Count {folder / 'a.txt'}").uncheck()
    expect(page.locator(".score")).to_contain_text("30% reused")
