"""Clicks through the report on two editions in a real browser."""

from playwright.sync_api import expect
from two_editions import A, B, written

import retold

HOSTILE = "<img src=x onerror=alert(1)>"


def test_it_pages_filters_and_follows_moves(show, tmp_path, prose):
    more = {f"more{n}": prose(20) for n in range(60)}
    a = A | {"gone": HOSTILE.replace("<", "&lt;")} | more
    b = {name: text for name, text in B.items() if name != "moved"} | more | {"moved": B["moved"]}
    page = show(retold.link_editions(*written(tmp_path, a, b)))
    count = page.locator(".paging").get_by_role("status")
    expect(count).to_have_text("1–50 of 68 rows")
    page.locator(".link").get_by_text("B 67").click()
    expect(count).to_have_text("51–68 of 68 rows")
    page.get_by_text("Earlier").click()
    expect(count).to_have_text("1–50 of 68 rows")
    page.go_back()
    expect(page.locator(".selected")).to_be_in_viewport()
    page.get_by_label("Show").select_option("dropped")
    page.reload()
    expect(page.locator(".unit")).to_contain_text([HOSTILE])
    assert not page.locator("img").count()
    page.get_by_label("Show").select_option("")
    page.get_by_label("Search").fill(more["more59"][:-1])
    expect(page.locator(".hit")).to_have_count(2)


def test_a_hit_is_whole_across_markup_and_old_letters(show, tmp_path):
    text = '😀 Hee ſpaak, <hi rend="i">vn∣to</hi><note>margin</note>\n them. And spake unto them'
    page = show(retold.link_editions(*written(tmp_path, A | {"gone": text})))
    page.get_by_label("Search").fill("spake unto them")
    expect(page.locator(".hit")).to_have_text(["ſpaak, vn∣tomargin them", "spake unto them"])
    expect(page.locator(".stepper")).to_contain_text("Hit 1 of 2")


def test_a_bookmark_holds_when_the_report_is_made_again(show, tmp_path):
    page = show(retold.link_editions(*written(tmp_path)))
    page.locator(".unit").get_by_text("A 7").click()
    expect(page.locator(".selected")).to_contain_text("draft")
    retold.link_editions(*written(tmp_path, {"early": "new"} | A)).write(tmp_path / "report.html")
    page.reload()
    expect(page.locator(".selected header")).to_have_text("A 8draft")
