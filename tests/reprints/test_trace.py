"""Families, parents and dates, through `retold.trace`."""

from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from prose import between
from reprint_pages import Press, pages_of, score
from stories import changed, dated, lineage

import retold
from retold.readers.dates import DAY, end_of_period, meanings_of
from retold.reprints import evidence, shortlist

SAMPLES = Path(__file__).parents[2] / "docs/samples"


def parents(result):
    return {row.id: row.parent for row in result}


def families(result):
    found = {}
    for row in result:
        found.setdefault(row.family, []).append(row.id)
    return sorted("".join(sorted(ids)) for ids in found.values())


def traced(pages, **options):
    return retold.trace(
        [retold.Document(p["id"], p["text"], {"date": p["date"]}) for p in pages], **options
    )


def test_rows_give_each_printing_its_place_parent_and_changes(prose):
    texts = lineage(prose)
    pages = {name: between(name * 9, text, prose, 40, 40) for name, text in texts.items()}
    result = retold.trace(dated(pages))
    assert list(result.schema) == [
        "family",
        "id",
        "start",
        "end",
        "date",
        "parent",
        "confidence",
        "changes",
    ]
    assert [(row.id, row.parent, row.changes) for row in result] == [
        ("a", None, None),
        ("b", "a", 3),
        ("c", "a", 2),
        ("d", "b", 2),
    ]
    assert all(texts[row.id] in pages[row.id][row.start : row.end] for row in result)
    assert all(row.end - row.start < len(texts[row.id]) + 40 for row in result)
    assert min(row.confidence for row in result[1:]) > 0.9


def test_a_scanners_errors_are_no_changes(prose):
    texts = lineage(prose)
    result = retold.trace(dated(texts | {"b": prose.misread(texts["b"], 0.03)}))
    assert parents(result) == {"a": None, "b": "a", "c": "a", "d": "b"}
    assert max(row.changes for row in result[1:]) <= 4


def test_in_clean_text_one_letter_is_a_change(prose):
    a = f"{prose(60)} he walks {prose(60)} the colour {prose(60)}"
    b = a.replace("colour", "color")
    result = retold.trace(dated({"a": a, "b": b, "c": b.replace("walks", "walk")}))
    assert [(row.parent, row.changes) for row in result[1:]] == [("a", 1), ("b", 1)]


def test_the_source_of_a_lost_parents_child_is_an_ancestor_and_not_the_closer_sibling(prose):
    a = prose(300)
    lost = changed(a, 20, 60, 100, 140)
    texts = {"a": a, "b": changed(lost, 170, 200, 230), "c": changed(lost, 270)}
    assert parents(retold.trace(dated(texts)))["c"] == "a"


def test_cuts_extracts_and_rewritings_stay_in_one_family(prose):
    a, b, c, d, e = (prose(120) for _ in range(5))
    texts = {
        "a": [a, b, c, d, e],
        "b": [a, b, d, e],
        "c": [a, prose(120), c, e, d],
        "d": [b],
        "e": [d],
    }
    assert families(retold.trace(dated({k: " ".join(v) for k, v in texts.items()}))) == ["abcde"]


@pytest.mark.parametrize("gap", [0, 80])
def test_articles_that_stand_together_on_some_pages_stay_apart(prose, gap):
    x, y, filler = prose(200), prose(150), prose(gap)
    both = f"{x} {filler} {y}"
    result = retold.trace(dated({"a": both, "b": both, "c": both, "d": x, "e": y}))
    assert families(result) == ["abc"] * bool(gap) + ["abcd", "abce"]


def test_two_articles_in_either_order_stay_apart(prose):
    x, y = prose(40), prose(300)
    result = retold.trace(dated({"a": f"{x} {y}", "b": f"{y} {x}", "c": x, "d": y, "e": x}))
    assert families(result) == ["abce", "abd"]


def test_an_article_that_is_never_alone_shows_by_its_order(prose):
    x, y = prose(200), prose(300)
    assert families(retold.trace(dated({"a": f"{x} {y}", "b": f"{y} {x}", "c": y}))) == [
        "ab",
        "abc",
    ]


def test_one_page_in_the_other_order_outweighs_several_in_the_same(prose):
    x, y = prose(200), prose(300)
    texts = dict.fromkeys("abcdef", f"{x} {y}") | {"g": f"{y} {x}"}
    documents = [retold.Document(name, text) for name, text in texts.items()]
    assert families(retold.trace(documents)) == ["abcdefg"] * 2


def test_a_revision_that_is_partly_new_stays_one_printing(prose):
    kept, added = [prose(150) for _ in range(4)], [prose(250) for _ in range(3)]
    revised = " ".join([kept[0], added[0], kept[2], added[1], kept[1], added[2], kept[3]])
    texts = {"a": " ".join(kept), "b": changed(" ".join(kept), 9), "c": changed(revised, 9)}
    assert [(row.id, row.parent) for row in retold.trace(dated(texts))] == [
        ("a", None),
        ("b", "a"),
        ("c", "b"),
    ]


def test_a_quotation_does_not_tie_two_articles_together(prose):
    saying = prose(25)
    x, y = between("x", saying, prose), between("y", saying, prose)
    result = retold.trace(dated({"a": saying, "b": x, "c": x, "d": y, "e": y}))
    assert families(result) == ["abcde", "bc", "de"]
    assert [row.parent for row in result if row.end - row.start > 500] == [None, "b", None, "d"]


def test_articles_with_the_same_formulas_stay_apart(prose):
    formulas = [prose(20) for _ in range(5)]
    x, y = (" ".join(f"{formula} {prose(60)}" for formula in formulas) for _ in range(2))
    assert families(retold.trace(dated({"a": x, "b": x, "c": y, "d": y}))) == ["ab", "cd"]


def test_printings_that_only_meet_in_a_third_are_not_parent_and_child(prose):
    parts = [prose(120) for _ in range(5)]
    whole = " ".join(parts)
    result = retold.trace(dated({"a": parts[1], "b": parts[3], "c": whole, "d": whole, "e": whole}))
    assert (families(result), parents(result)["b"]) == (["abcde"], None)


def test_the_text_between_two_formulas_is_no_printing(prose):
    opening, close = prose(30), prose(25)
    texts = {"a": f"{opening} {close}", "b": f"{opening} {prose(400)} {close}"}
    rows = [row for row in retold.trace(dated(texts), min_words=15) if row.id == "b"]
    assert 0 < max(row.end - row.start for row in rows) < len(texts["a"])


@pytest.mark.parametrize(
    ("shared", "child", "parent", "is_enough"),
    [
        (7, 19, 62, False),
        (19, 380, 19, False),
        (70, 900, 800, False),
        (18, 27, 121, True),
        (40, 120, 40, True),
        (300, 1200, 1000, True),
    ],
)
def test_a_parent_shares_more_than_a_formula(shared, child, parent, is_enough):
    assert evidence.share_enough(*np.array([[shared], [child], [parent]])) == [is_enough]


def test_stock_phrases_do_not_add_up_to_a_reprint(prose):
    phrases = [prose(9) for _ in range(3)]
    texts = {name: " ".join(f"{phrase} {prose(42)}" for phrase in phrases) for name in "ab"}
    assert "Try min_words" in (result := retold.trace(texts)).hint()
    assert (len(result), families(retold.trace(texts, min_words=8))) == (0, ["ab"])


@pytest.mark.parametrize(("words", "layout"), [(16, "{}"), (40, "{}"), (20, "\n\n{}.\n\n")])
def test_a_formula_in_long_texts_is_a_reprint_only_on_request(prose, words, layout):
    formula = layout.format(prose(words))
    texts = dated({name: between(name * 9, formula, prose) for name in "abc"})
    assert (len(retold.trace(texts)), families(retold.trace(texts, min_words=15))) == (0, ["abc"])


def test_a_paragraph_that_recurs_on_one_page_is_a_formula(prose):
    formula = f"\n\n{prose(30)}.\n\n"
    texts = {"a": formula.join(prose(400) for _ in range(3)), "b": between("b", formula, prose)}
    assert not retold.trace(dated(texts))


@pytest.mark.parametrize(
    ("words", "page"), [(20, "{1}"), (25, "{0}\n\n{1}\n\n{2}"), (40, "{0}.\n{1}.\n{2}")]
)
def test_a_short_item_is_a_reprint_alone_or_among_other_items(prose, words, page):
    item = prose(words)
    texts = {name: page.format(prose(300), item, prose(300)) for name in "ab"}
    texts["c"] = between("c", item, prose)
    assert parents(retold.trace(dated(texts))) == {"a": None, "b": "a", "c": "a"}


def test_a_phrase_of_an_article_in_another_long_text_is_no_printing_of_it(prose):
    phrase = prose(25)
    article = between("a", phrase, prose, 40, 40)
    texts = {"a": article, "b": article, "c": between("c", phrase, prose)}
    assert families(retold.trace(dated(texts))) == ["ab"]


def test_the_order_of_equal_dates_comes_from_the_wording(prose):
    texts = lineage(prose)
    result = retold.trace(
        dated(
            {"a": texts["a"], "y": texts["d"], "z": texts["b"]}, "1850-01-01", *["1850-02-02"] * 2
        )
    )
    assert parents(result) == {"a": None, "z": "a", "y": "z"}
    assert [each.order for each in result.family(1)] == ["", "same date", "dated"]
    assert "direction of 1 link" in result.notes[-1]


@pytest.mark.parametrize(
    ("dates", "order"),
    [
        (["1850-03-04"] * 2, "same date"),
        (["1850"] * 2, "partial date"),
        ([None] * 2, "undated"),
        (["1850", None], "undated"),
    ],
)
def test_an_open_direction_is_no_surer_than_a_coin(prose, dates, order):
    text = prose(200)
    first, second = retold.trace(dated({"a": text, "b": changed(text, 50)}, *dates)).family(1)
    assert (first.row.parent, second.row.parent, second.order) == (None, "a", order)
    assert 0.4 < second.row.confidence <= 0.5


@pytest.mark.parametrize("date", ["1850", "March 1850", None])
def test_a_printing_without_a_full_date_finds_its_place(prose, date):
    result = retold.trace(dated(lineage(prose), "1849-01-01", date, "1850-03-05", "1850-03-20"))
    assert parents(result) == {"a": None, "b": "a", "c": "a", "d": "b"}


def test_a_parent_is_never_later_even_where_the_wording_says_so(prose):
    result = retold.trace(dated(lineage(prose), "1853", "1852", "1851", "1850"))
    years = {row.id: row.date for row in result}
    assert [years[row.parent] < row.date for row in result if row.parent] == [True] * 3


@pytest.mark.parametrize(
    ("written", "days"),
    [
        *[(year, 365) for year in ("1817", "c. 1817", "1817-00-00", "18170000", "Christmas 1817")],
        *[(month, 31) for month in ("1817-01", "181703", "January 1817", "12/1817")],
        *[(day, 1) for day in ("1817-01-01", "1 Jan 1817", "18170301", "1/3/1817", "1817-03-20")],
        ("1817-03-20T10:00", 1 / DAY),
    ],
)
def test_a_date_lasts_as_long_as_it_says(written, days):
    start = next(iter(meanings_of(written).values()))
    assert (end_of_period(written, start) - start) / DAY == pytest.approx(days)


def test_another_field_dates_the_documents_and_settles_day_and_month(prose):
    text, dates = prose(100), {"a": "3/4/1850", "b": "4/3/1850", "c": "4/20/1850"}
    documents = [
        retold.Document(name, text, {"date": "1900", "Issued": d}) for name, d in dates.items()
    ]
    assert [row.date for row in retold.trace(documents, date_field="issued")] == [*dates.values()]
    assert "guess that b (4/3/1850)" in retold.trace(documents[:2], date_field="issued").notes[0]
    for option in ("date_field", "series"):
        with pytest.raises(retold.InputError, match="no document has a field 'paper'"):
            retold.trace(documents, **{option: "paper"})


def test_a_paper_may_reprint_itself_and_that_is_listed_last(prose):
    result = retold.trace(
        dated(lineage(prose), papers=["Star", "Star", "Times", "Star"]), series="paper"
    )
    rows = [(row.source, row.copier, row.printings, row.delay) for row in result.copying]
    assert rows == [("Star", "Times", 1, 20), ("Star", "Star", 2, 15)]


def test_a_tei_header_names_the_paper(tmp_path):
    source = (
        "<sourceDesc><bibl><title>A storm</title><title level='j'>Star</title></bibl></sourceDesc>"
    )
    title = "<titleStmt><title>1</title></titleStmt>"
    header = f"<teiHeader><fileDesc>{title}{source}</fileDesc></teiHeader>"
    (tmp_path / "a.xml").write_text(f"<TEI>{header}<text><p>Words</p></text></TEI>")
    assert next(iter(retold.read(tmp_path / "a.xml"))).metadata == {"title": "1", "source": "Star"}


def test_scanned_pages_of_several_articles_are_traced_and_the_confidence_holds(prose):
    press = Press((0.0, 0.02, 0.05), lost=0.15, articles_a_page=3, printings=(8, 14))
    pages, truth = pages_of(prose.words(30_000), 27, press, 0)
    found = score(truth, traced(pages))
    assert (found.merged, found.families_an_article < 1.15, found.parents > 0.87) == (0, True, True)
    said, right = map(fmean, zip(*found.links, strict=True))
    assert abs(said - right) < 0.06


@pytest.mark.parametrize(("lost", "error"), [(0.0, 0.02), (0.4, 0.05)])
def test_the_confidence_follows_the_share_of_printings_that_are_lost(prose, lost, error):
    pages, truth = pages_of(prose.words(60_000), 120, Press(lost=lost), 0)
    sure = [link for link in score(truth, traced(pages)).links if link[0] >= 0.8]
    said, right = map(fmean, zip(*sure, strict=True))
    assert said == pytest.approx(right, abs=error)


def test_a_large_family_is_compared_with_few_and_alike_through_files(prose, monkeypatch, room_for):
    pages, truth = pages_of(
        prose.words(3000), 1, Press((0.0, 0.01), printings=(120, 120), extracts=0), 0
    )
    pairs, compare = [], evidence.changes_of
    monkeypatch.setattr(
        evidence, "changes_of", lambda v, a, b: (pairs.extend(a), compare(v, a, b))[1]
    )
    rows = list(traced(pages))
    assert score(truth, rows).parents > 0.9
    assert len(pairs) <= 120 * shortlist.MOST_CANDIDATES
    room_for(2_000_000)
    assert list(traced(pages[::-1])) == rows


@pytest.mark.parametrize("texts", [[], [""], ["one text"], ["one text", "another"]])
def test_nothing_to_trace_is_no_error(texts, tmp_path):
    result = retold.trace(texts)
    for name in ("a.csv", "a.html", "a.gexf", "a.graphml", "a.xml"):
        result.write(tmp_path / name)
    assert result.headline().startswith("No reprints")


def test_one_letter_shows_that_the_bill_of_rights_follows_virginia(data):
    paths = sorted(data("declarations").iterdir())
    texts = {path.name[:9]: path.read_text("utf-8") for path in paths[:4]}
    bail = retold.trace(dated(texts, *(name[:4] for name in texts)), min_words=15)[:3]
    assert [row.parent for row in bail] == [None, "1689-engl", "1776-virg"]


def test_a_story_of_1815_goes_from_sydney_to_london(data):
    result = retold.trace(Path(data("newspapers")), series="source")
    first, second, *rest = result.family(1)
    assert (first.series, second.series, len(rest)) == ("Sydney Gazette", "London Star", 6)
    assert {each.parent for each in rest if each.row.date == "1817-01-02"} == {second.number}
    # The shortest text is a notice of 47 words, and no sitting's formulas are among the rows.
    assert result.family_count == 12
    assert min(len(each.text.split()) for each in result.witnesses()) == 47
    assert max(row.delay for row in result.copying) == 420


def test_the_sample_printings_keep_their_headlines():
    rows = {row.id: row for row in retold.trace(SAMPLES / "printings.jsonl")}
    assert {row.start for row in rows.values()} == {0}
    assert [rows[name].changes for name in ("thistlewick-03-15", "thistlewick-07-12")] == [4, 4]


def test_a_change_near_an_edge_does_not_shorten_a_printing(prose):
    body = prose(150)
    first, later = (
        f"A Sagacious Goose {opening} {body} {close} says our correspondent"
        for opening, close in [
            ("on Tuesday night last", "and so it ended happily"),
            ("some few evenings since", "which nobody there would believe"),
        ]
    )
    texts = {"a": first, "b": later, "c": later}
    pages = {name: between(name * 9, text, prose, 40, 40) for name, text in texts.items()}
    row = retold.trace(dated(pages))[0]
    assert first in pages["a"][row.start : row.end]
    two = retold.trace(dated({"a": first, "b": later}))
    assert [(row.start, row.end) for row in two] == [(0, len(first)), (0, len(later))]


def test_a_printing_is_not_widened_into_ignored_text(prose):
    masthead, body = prose(10), prose(150)
    text = f"{masthead} {body}"
    rows = retold.trace(dated({"a": text, "b": text}), ignore=masthead)
    assert [row.start for row in rows] == [len(masthead) + 1] * 2


def test_a_short_item_among_others_is_found_wherever_the_texts_are_kept(prose, anywhere):
    item = prose(35)
    pages = [f"{prose(200)}.\n\n{item}.\n\n{prose(200)}." for _ in range(3)]
    assert [row.family for row in retold.trace(pages)] == [1, 1, 1]
