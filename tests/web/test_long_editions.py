"""Searching and finding one's way back in two Bibles: in their review, and in their report."""

import re

import pytest
from playwright.sync_api import expect
from serving import opened, serving

import retold


@pytest.fixture(scope="module")
def bibles(data, tmp_path_factory):
    source, folder = data("editions") / "geneva-kjv", tmp_path_factory.mktemp("bibles")
    links = retold.link_editions(source / "a.xml", source / "b.xml", project=folder)
    links.write(folder / "report.html")
    with serving("editions", "review", folder, "--port", 0) as server:
        yield links.collation, folder, server


@pytest.fixture(params=["review", "report"])
def page(request, browser, bibles):
    _, folder, server = bibles
    if request.param == "review":
        with opened(browser, server) as page:
            page.get_by_role("link", name="Search").click()
            expect(page.get_by_role("searchbox")).to_be_focused()
            yield page
        return
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.goto((folder / "report.html").as_uri())
    yield page
    page.close()
    assert not trouble


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def test_every_hit_is_counted_marked_and_reached(page, bibles):
    pattern = re.compile(r"\b[uv]nto\W+[PpH]?haraoh\b", re.IGNORECASE)
    units = [unit for edition in bibles[0].editions for unit in edition.units]
    total = sum(len(pattern.findall(unit.text)) for unit in units)
    assert total > 60
    stepper, current = page.locator(".stepper"), page.locator(".hit.is-current")
    search(page, "UNTO, Pharaoh")
    expect(stepper).to_contain_text(f"Hit 1 of {total}")
    page.keyboard.press("Shift+Enter")
    for again in (lambda: None, page.reload):
        again()
        expect(stepper).to_contain_text(f"Hit {total} of {total}")
        expect(current).to_have_text(pattern)
        expect(current).to_be_in_viewport()
        expect(stepper).to_be_in_viewport()
    page.locator(".unit:has(.is-current) header a").click()
    expect(current).to_have_count(0)
    page.go_back()
    expect(current).to_be_in_viewport()
    page.get_by_label("Next hit").click()
    expect(stepper).to_contain_text(f"Hit 1 of {total}")


def test_old_spellings_are_found(page):
    search(page, "said unto Moses")
    expect(page.locator(".hit").filter(has_text=re.compile("sa(ide|yd)")).first).to_be_visible()


def test_a_unit_is_found_as_the_page_names_it_and_its_address_has_its_id(page, bibles, browser):
    name = bibles[0].a.units[1551].id
    for text in ("A 1,552", "a1552", "A\xa01,552", name):
        search(page, text)
        expect(page.locator(".unit:has(.hit) header")).to_contain_text([name])
    other = browser.new_page()
    other.goto(f"{page.url.partition('#')[0]}#parallel/A/{name}")
    expect(other.locator(".row:has(.selected)")).to_contain_text(name)
    expect(other.locator(".selected")).to_be_in_viewport()
    other.close()


def test_the_review_keeps_its_place_and_lists_all_units_to_link(browser, bibles):
    with opened(browser, bibles[2]) as page:
        page.locator(".map svg").click()
        expect(page).to_have_url(re.compile(r"#parallel/[AB]/"))
        page.keyboard.type("j" * 40 + "d")
        expect(page.get_by_label("Mark differences")).to_be_checked()
        selected = page.locator(".selected")
        text = selected.text_content()
        page.keyboard.press("q")
        expect(page.get_by_text("least certain first")).to_be_visible()
        for again in (page.go_back, page.reload):
            again()
            expect(selected).to_have_text(text)
            expect(selected).to_be_in_viewport()
            expect(page.get_by_label("Mark differences")).to_be_checked()
        page.keyboard.press("a")
        search(page, "Pharaoh")
        found = page.get_by_role("region", name="Found")
        expect(found.locator(".row")).to_have_count(30)
        found.get_by_text("Later").click()
        expect(found.get_by_role("status")).to_contain_text("31–")
        expect(found.locator(".is-current")).to_be_in_viewport()
