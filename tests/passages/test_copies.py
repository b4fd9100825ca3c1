"""However many copies there are, each document gets its full share and its closest sources."""

import random

import numpy as np
import pytest
from prose import between

import retold
from retold.passages import presets
from retold.passages.records import FLAGGED, FRAGMENT
from retold.passages.rules import Found


def matched_words(result):
    return dict(zip(result.passages.corpus.ids, result.shares.documents["words"], strict=True))


def worksheets(prose, students, answers):
    questions = [prose(40) for _ in range(8)]
    return {
        f"s{n}": " ".join(
            f"{question} answer{prose.random.randrange(answers)}" for question in questions
        )
        for n in range(students)
    }


@pytest.mark.parametrize(("students", "answers"), [(25, 10**6), (35, 10**6), (300, 3)])
def test_identical_worksheets_are_paired_in_a_class_of_any_size(prose, students, answers, anywhere):
    sheets, align_tokens = (
        worksheets(prose, students, answers),
        [(f"s{n}", f"s{20 + n}") for n in range(5)],
    )
    sheets |= {b: sheets[a] for a, b in align_tokens}
    result = retold.align(sheets)
    assert {(row.a, row.b) for row in result if row.similarity == 1} >= set(align_tokens)
    assert all(matched_words(result)[name] == 8 * 41 for pair in align_tokens for name in pair)
    assert min(matched_words(result).values()) >= 8 * 40
    assert students <= 30 or len(result) < 6 * students


def test_a_ring_of_identical_sheets_has_all_its_pairs(prose):
    sheets = worksheets(prose, 80, 10**6)
    sheets |= {f"s{n}": sheets["s0"] for n in range(6)}
    assert sum(row.similarity == 1 for row in retold.align(sheets)) == 6 * 5 // 2


def test_each_answer_is_traced_though_each_has_another_source(prose):
    questions = [prose(40) for _ in range(8)]
    answers = [[f"x{n}y{m} {prose(10)} z{n}y{m}" for m in range(8)] for n in range(60)]
    answers.append([answers[7 * m][m] for m in range(8)])
    sheets = [
        " ".join(map(" ".join, zip(questions, sheet_answers, strict=True)))
        for sheet_answers in answers
    ]
    result = retold.align([f"{sheet} {prose(9)}" for sheet in sheets[:-1]] + sheets[-1:])
    assert {row.a for row in result if row.b == "60"} >= {str(7 * m) for m in range(8)}
    assert matched_words(result)["60"] == 8 * 52


def test_a_version_with_many_copies_is_linked_to_its_own_kind(prose):
    text = prose(300).split()
    variant = " ".join(f"changed{n}" if n % 40 == 20 else word for n, word in enumerate(text))
    documents = {f"plain{n}": between(f"p{n}", " ".join(text), prose, 90, 90) for n in range(60)}
    documents |= {f"variant{n}": between(f"v{n}", variant, prose, 20, 20) for n in range(60)}
    exact = [row for row in retold.align(documents) if row.similarity == 1 and row.words >= 300]
    assert {name for row in exact for name in (row.a, row.b)} == set(documents)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("length", [10, 60, 200])
def test_every_page_of_a_paper_is_linked_to_the_other_paper(prose, length, noise, anywhere):
    story = prose(80)
    pages = [
        {
            "id": f"a{n}",
            "text": between(n, prose.reworded(story, noise), prose, 60, 60),
            "paper": "A",
        }
        for n in range(40)
    ]
    pages.append({"id": "b", "text": between("b", story, prose, length, length), "paper": "B"})
    result = retold.align(pages, series="paper")
    assert [(row.a, row.b) for row in result] == [(f"a{n}", "b") for n in range(40)]


def test_the_limit_counts_only_the_pairs_that_series_allows(prose):
    story = prose(40)
    pages = [{"text": between(n, story, prose, 20, 20), "paper": n < 6} for n in range(40)]
    assert len(retold.align(pages, series="paper")) == 6 * 34


@pytest.mark.parametrize("in_an_index", [False, True])
def test_with_many_copies_on_both_sides_none_is_left_out(prose, in_an_index, tmp_path):
    sheets = list(worksheets(prose, 200, 10**6).items())
    inputs, references = dict(sheets[:100]), dict(sheets[100:])
    inputs["s50"] = references["s177"]
    against = references
    if in_an_index:
        (against := retold.Index(tmp_path / "index")).add(references)
    result = retold.align(inputs, against=against)
    assert ({row.a for row in result}, {row.b for row in result}) == (set(inputs), set(references))
    assert [(row.a, row.b) for row in result if row.similarity == 1] == [("s50", "s177")]
    assert len(result) < 4 * len(sheets)


CELLS = {
    "digits": lambda rng: rng.randrange(10),
    "sparse": lambda rng: rng.randrange(9) * (rng.random() < 0.1),
    "decimals": lambda rng: f"{rng.random():.2f}",
    "votes": lambda rng: rng.choice(["yes", "no", "maybe"]),
}


@pytest.mark.parametrize("among_prose", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_tables_share_only_what_was_copied(prose, cell, among_prose):
    rng = random.Random(1)
    tables = [
        [",".join(str(CELLS[cell](rng)) for _ in range(10)) for _ in range(200)] for _ in range(20)
    ]
    tables[7][100:150] = tables[3][20:70]
    texts = [*map("\n".join, tables), *(prose(20_000) for _ in range(10 * among_prose))]
    [row] = retold.align(texts)
    assert (row.a, row.b) == ("3", "7")
    assert "\n".join(tables[3][20:70]) in row.a_text


class FirstWords:
    """A kind of evidence that holds the first ten words of any two texts to match."""

    capped = 0

    def __init__(self, job, search):
        self.layout = search.layout

    def costs(self, work):
        return np.ones(len(self.layout.table(work).batches) - 1, np.int64)

    def fragments(self, work, batches):
        table = self.layout.table(work)
        ranks, stretches = (
            table.stretches["rank"],
            range(*table.batches[[batches.start, batches.stop]]),
        )
        rows = [
            (a, b, 0, 10, 0, 10, 10, 0, 99, 99)
            for a in stretches
            for b in np.flatnonzero(ranks < ranks[a])
        ]
        return Found(np.array(rows, FRAGMENT), np.empty(0, FLAGGED))


def test_another_kind_of_evidence_needs_only_a_place_in_a_preset(prose, monkeypatch):
    shared = prose(30)
    texts = [f"{prose(11)} mark{n} {shared} end{n} {prose(50)}" for n in range(2)]
    assert [(row.a_text, row.words) for row in retold.align(texts)] == [(shared, 30)]
    both = presets.DEFAULT._replace(evidence=(*presets.DEFAULT.evidence, FirstWords))
    monkeypatch.setitem(presets.PRESETS, "default", both)
    assert [(row.a_start, row.words) for row in retold.align(texts)] == [(0, 42)]
