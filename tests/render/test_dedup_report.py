"""Clicks through the report of near-duplicates in a real browser."""

import csv
import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

import retold
from retold.duplicates.sharded_join import ShardedJoin
from retold.render.duplicates import page as dedup_page

HOSTILE = '</p><img src=x onerror="document.title=1">{{ 7 }}'


def choose(page, threshold):
    page.locator(f'.histogram label:has([value="{threshold}"])').click()
    expect(page.locator(".figures .chosen")).to_have_text(str(threshold))


def saved_groups(page):
    with page.expect_download() as download:
        page.locator("#groups .save").click()
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))[1:]
    return {(int(row[0]), row[1], member) for row in rows for member in row[4].split("; ")}


def assert_shows(page, run):
    dropped = {(row.group, row.duplicate_of, row.id) for row in run if row.duplicate_of}
    figures = [run.input_count - len(dropped), len(dropped), len(run.groups.sizes)]
    expect(page.locator("[class^=figure-] dd")).to_have_text([f"{n:,}" for n in figures])
    expect(page.locator(".histogram label:has(:checked) .count")).to_have_text(str(len(dropped)))
    assert saved_groups(page) == dropped


@pytest.fixture
def drifting(prose):
    """Chains of small edits in no order, so that a higher threshold makes other keepers."""
    chance, texts = random.Random(1), []
    for _ in range(5):
        words = prose(200).split()
        for _ in range(10):
            place = chance.randrange(len(words))
            words[place : place + 1] = prose(chance.randint(1, 4)).split()
            texts += [" ".join(words)] * chance.choice([1, 1, 2])
    chance.shuffle(texts)
    return {f"text-{number}": text for number, text in enumerate(texts)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"measure": "dice", "prefer": "longest"},
        {"measure": "containment"},
        {"transitive": True},
    ],
)
def test_a_threshold_shows_what_a_run_at_it_gives(show, drifting, options):
    page = show(retold.dedup(drifting, threshold=0.5, **options))
    for threshold in (0.8, 0.94, 1):
        choose(page, threshold)
        assert_shows(page, retold.dedup(drifting, threshold=threshold, **options))


@pytest.mark.parametrize("first_reference", [20, 35])
@pytest.mark.parametrize("has_pairs", [True, False])
def test_so_it_does_against_references_that_may_be_inputs_too(
    show, drifting, tmp_path, monkeypatch, first_reference, has_pairs
):
    if not has_pairs:
        monkeypatch.setattr(ShardedJoin, "first_pairs", lambda _: None)
    files = [tmp_path / f"{name}.txt" for name in drifting]
    for file in files:
        file.write_text(drifting[file.stem])
    inputs, references = files[:35], files[first_reference:]
    page = show(retold.dedup(inputs, against=references, threshold=0.5))
    choose(page, 0.9)
    assert_shows(page, retold.dedup(inputs, against=references, threshold=0.9))


def test_the_licences_at_higher_thresholds(show, data):
    licences = Path(data("records") / "spdx.jsonl")
    page = show(retold.dedup(licences, threshold=0.5))
    for threshold in (0.8, 0.9):
        choose(page, threshold)
        assert_shows(page, retold.dedup(licences, threshold=threshold))


def test_without_the_pairs_no_count_is_guessed(show, drifting, monkeypatch):
    monkeypatch.setattr(ShardedJoin, "first_pairs", lambda _: None)
    page = show(run := retold.dedup(drifting, threshold=0.5))
    assert_shows(page, run)
    choose(page, 0.8)
    expect(page.locator("[class^=figure-] dd")).to_have_text(["?"] * 3)
    expect(page.locator("#groups")).to_be_hidden()
    expect(page.locator(".match").first).not_to_contain_text("Dropped")


def test_in_a_chain_the_one_kept_and_its_copies_have_the_similarity_1(prose):
    shared = prose(100)
    texts = [f"{shared} own words"] * 2 + [f"{shared} others"]
    assert [row.similarity for row in retold.dedup(texts, transitive=True)][:2] == [1, 1]


@pytest.fixture
def much_changed(prose):
    words = prose(3000).split()
    changed = [f"new{n}" if n % 100 == 50 else word for n, word in enumerate(words)]
    words[2900] = changed[2900] = "Émile's needle"
    return {"old": " ".join(words), "new": " ".join(changed)}


def test_all_that_is_folded_opens_and_stays_open(show, much_changed):
    page = show(retold.dedup(much_changed))
    side = page.locator(".match > div").last
    shown = side.locator("mark:visible").count()
    side.get_by_role("button", name=f"{30 - shown} further differences").click()
    side.get_by_role("button", name="shared characters").first.click()
    page.reload()
    expect(side.locator("mark:visible")).to_have_count(30)
    whole = "side.querySelectorAll('button').forEach(button => button.remove()), side.textContent"
    assert much_changed["new"] in side.evaluate(f"side => ({whole})")
    expect(side.locator("p > span").nth(1)).to_be_visible()


def test_texts_too_long_to_include_keep_their_differences(show, much_changed, monkeypatch):
    monkeypatch.setattr(dedup_page, "_INCLUDED_CHARACTERS", 16_000)
    side = show(retold.dedup(much_changed)).locator(".match > div").last
    expect(side.locator("mark")).to_have_count(30)
    expect(side.locator(".absent").first).to_contain_text("shared characters")


def test_a_hit_in_a_fold_is_shown_and_a_link_brings_it_back(show, much_changed, prose):
    page = show(retold.dedup(much_changed, threshold=0.5))
    choose(page, 0.7)
    page.fill("#search", "emile's needle")
    expect(page.locator("#hits mark")).to_have_text(["Émile's needle"] * 2)
    page.locator("#hits td button").first.click()
    page.get_by_label("Next hit").click()
    current = page.locator(".match > div:last-child .is-current")
    expect(current).to_be_in_viewport()
    link = page.url
    page.go_back()
    expect(page.locator(".stepper")).to_contain_text("2 hits")
    page.go_back()
    expect(page.locator(".figures .chosen")).to_have_text("0.5")

    other = prose(50)
    show(retold.dedup({"a": other, "b": f"{other} more", **much_changed}, threshold=0.6))
    page.goto(link)
    expect(current).to_be_in_viewport()
    expect(page.locator(".stepper")).to_contain_text("Hit 2 of 2")
    expect(page.locator(".figures .chosen")).to_have_text("0.7")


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
    choose(page, 0.9)
    expect(matches.locator("mark")).to_have_text(["tail"])
    page.keyboard.press("ArrowRight")
    expect(page.locator("#outcome")).to_have_text("At 0.91, 1 of 4 documents is dropped.")
    page.locator("#groups .fold").click()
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
