"""Clicks through the report of near-duplicates in a real browser."""

from playwright.sync_api import expect

import retold

HOSTILE = '</p><img src=x onerror="document.title=1">{{ 7 }}'


def test_choosing_a_bar_shows_the_weakest_matches_that_reach_it(show, prose):
    weak, strong = prose(60).split(), prose(300)
    texts = {
        "weak": " ".join(weak),
        HOSTILE: " ".join([*weak[:30], "CHANGED", *weak[31:]]),
        "strong": f"{HOSTILE} {strong}",
        "stronger": f"{HOSTILE} {strong} tail",
    }
    page = show(retold.dedup(texts))
    matches = page.locator(".match:visible")
    expect(matches).to_have_count(2)
    expect(matches.first.locator("mark")).to_have_text([weak[30], "CHANGED"])
    expect(matches.first).to_contain_text(HOSTILE)
    page.locator(".histogram label", has_text="0.90").click()
    expect(matches.locator("mark")).to_have_text(["tail"])
    page.keyboard.press("ArrowRight")
    expect(page.locator(".at-threshold:visible")).to_contain_text(
        "1 of the 2 dropped documents reach 0.91"
    )
    page.locator("#groups summary").last.click()
    expect(page.locator("#groups li:visible")).to_have_text(["0.997 stronger"])
    expect(page.locator("img")).to_have_count(0)


def test_an_empty_report_says_what_to_loosen(show):
    expect(show(retold.dedup(["a", "b"])).locator(".notice")).to_contain_text(
        "the setting threshold below 0.8"
    )


def test_the_notebook_views_escape_ids():
    result = retold.dedup({HOSTILE: "x", "b": "x"})
    for view in (result._repr_html_(), result.pairs._repr_html_()):
        assert "&lt;img" in view
        assert "<img" not in view
