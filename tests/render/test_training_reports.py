"""The reports of `trim` and `decontaminate`."""

from playwright.sync_api import expect

import retold

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_the_span_that_removes_most_comes_first_and_stays_text(show, prose):
    footer, long = f"{prose(20)} {MARKUP} needle", prose(50)
    texts = [f"own{n}\n{footer}\nend{n}" for n in range(5)] + [long, long]
    page = show(result := retold.trim(texts, min_words=20, no_symbols=True))
    rows = page.locator("#rows tbody tr")
    expect(rows.locator("td:nth-child(1)")).to_have_text([str(4 * result[0].words), "50"])
    page.fill("#search", "needle")
    expect(rows).to_have_count(1)
    rows.locator(".fold").click()
    expect(rows.locator(".texts p")).to_have_text(footer)


def test_an_item_opens_beside_what_was_found(show, prose):
    items = {MARKUP: f"{prose(20)} {MARKUP} {prose(20)}", "clean": prose(30)}
    edited = items[MARKUP].replace("img", "picture")
    page = show(retold.decontaminate([edited, "nothing"], against=items))
    expect(page.locator(".figures dd")).to_have_text(["2", "1", "2", "1"])
    page.locator("#rows .fold").click()
    expect(page.locator(".texts p")).to_have_text([items[MARKUP], edited])
