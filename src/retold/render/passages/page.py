"""The HTML report of an alignment: gathers its data, within a size that can be mailed."""

from itertools import islice
from typing import Any

import numpy as np

from retold.model.arrays import Int64s
from retold.passages.aligner import Passages
from retold.passages.families import documents_in
from retold.passages.shares import Matched
from retold.render.pages import render
from retold.render.passages.changes import marks_of
from retold.render.passages.page_texts import CONTEXT_CHARACTERS, PageTexts, choose_texts
from retold.render.passages.pairs import most_telling
from retold.render.passages.run import AlignRun
from retold.results.wording import counted, described, short_names

TEXT_BYTES = 14_000_000
MOST_PASSAGES = 40_000
MOST_CHANGES = 400_000
MOST_UNMATCHED_DOCUMENTS = 2_000


def align_page(run: AlignRun) -> str:
    passages = run.passages
    data, left_out = page_data(run, TEXT_BYTES)
    figures = {
        "documents": len(passages.corpus.distinct),
        "pairs": len(run.pairs.a),
        "passages": len(passages),
        "families": len(np.unique(passages.family)),
        "boilerplate": int(passages.boilerplate.sum()),
    }
    return render("align.html", run=run, data=data, figures=figures, left_out=left_out)


def page_data(run: AlignRun, text_bytes: int) -> tuple[dict[str, Any], list[str]]:
    """What model.js loads, and what had to be left out of it."""
    passages, corpus = run.passages, run.passages.corpus
    texts = choose_texts(passages, most_telling(passages, run.pairs)[:MOST_PASSAGES], text_bytes)
    shown = passages.take(texts.rows)
    others = islice(
        (n for n in corpus.distinct.tolist() if n not in texts.parts), MOST_UNMATCHED_DOCUMENTS
    )
    documents = np.array(sorted([*texts.parts, *others]), np.int64)
    pairs, pair_of_passage = np.unique(run.pairs.of_passage[texts.rows], return_inverse=True)
    changes, unmarked = _changes(shown)
    data = {
        "documents": _documents(run, documents, texts),
        "pairs": _pairs(run, pairs, documents),
        "passages": {"pair": pair_of_passage.tolist(), **_passages(shown), **changes},
        "tokenName": run.token_name,
        "openingView": run.opening_view,
        "familySizes": documents_in(passages.copies)[shown.family].tolist(),
    }
    return data, _left_out(run, texts, len(pairs), len(documents), unmarked)


def _documents(run: AlignRun, numbers: Int64s, texts: PageTexts) -> dict[str, Any]:
    corpus = run.passages.corpus
    documents = [corpus.documents[number] for number in numbers.tolist()]
    return {
        "name": short_names([document.id for document in documents]),
        "about": [described(document.metadata) for document in documents],
        "isInput": (numbers < corpus.inputs.stop).tolist(),
        "isReference": corpus.is_reference[numbers].tolist(),
        "length": [len(document.text) for document in documents],
        "words": corpus.lengths[numbers].tolist(),
        **_matched("covered", run.shares.documents, numbers),
        **_matched("borrowed", run.shares.borrowed, numbers),
        "parts": [texts.parts.get(number, []) for number in numbers.tolist()],
    }


def _pairs(run: AlignRun, chosen: Int64s, documents: Int64s) -> dict[str, Any]:
    pairs = run.pairs
    return {
        "a": np.searchsorted(documents, pairs.a[chosen]).tolist(),
        "b": np.searchsorted(documents, pairs.b[chosen]).tolist(),
        "count": pairs.passages[chosen].tolist(),
        "boilerplate": pairs.boilerplate[chosen].tolist(),
        **_matched("aCovered", run.shares.a, chosen),
        **_matched("bCovered", run.shares.b, chosen),
        "longest": pairs.longest[chosen].tolist(),
    }


def _matched(name: str, matched: Matched, rows: Int64s) -> dict[str, list[int]]:
    return {
        name: matched.words[rows].tolist(),
        f"{name}Boilerplate": matched.boilerplate[rows].tolist(),
    }


def _passages(passages: Passages) -> dict[str, Any]:
    spans = passages.spans
    columns: dict[str, Any] = {
        "words": passages.words,
        "similarity": passages.similarity.round(3),
        "family": passages.family + 1,
        "boilerplate": passages.boilerplate.astype(np.int8),
    }
    for side in "ab":
        columns[f"{side}Start"], columns[f"{side}End"] = passages.offsets(side)
    for side in _borrowing_sides(passages):
        columns[f"{side}FirstWord"] = passages.corpus.places(spans[side], spans[f"{side}_start"])
        columns[f"{side}Words"] = spans[f"{side}_end"] - spans[f"{side}_start"]
    lists = {name: column.tolist() for name, column in columns.items()}
    documents = passages.corpus.documents
    for side in "ab" if passages.corpus.has_locators else "":
        starts = zip(passages.spans[side].tolist(), lists[f"{side}Start"], strict=True)
        lists[f"{side}Locator"] = [documents[number].locate(start) for number, start in starts]
    return lists


def _borrowing_sides(passages: Passages) -> str:
    """Those on which a document may be shown with its sources."""
    corpus = passages.corpus
    return "" if corpus.references is None else "ab" if corpus.shared_ids else "a"


def _changes(passages: Passages) -> tuple[dict[str, list[list[int]]], int]:
    """The marks, and how many passages had too many changed words for the room that is left."""
    marks = marks_of(passages)
    columns = {f"{side}Own": [each.own for each in marks[side]] for side in "ab"}
    changes = {f"{side}Changes": [each.changed for each in marks[side]] for side in "ab"}
    for side in _borrowing_sides(passages):
        changes[f"{side}Unmatched"] = [each.unmatched for each in marks[side]]
    counts = np.array(
        [len(a.changed) + len(b.changed) for a, b in zip(*marks.values(), strict=True)]
    )
    fewest_first = np.argsort(counts, kind="stable")
    unmarked = fewest_first[np.cumsum(counts[fewest_first]) > 2 * MOST_CHANGES]
    for row in unmarked.tolist():
        for column in changes.values():
            column[row] = []
    return columns | changes, len(unmarked)


def _left_out(
    run: AlignRun, texts: PageTexts, pairs: int, documents: int, unmarked: int
) -> list[str]:
    omissions = [
        (
            len(run.passages) - len(texts.rows),
            "passage",
            "{}: boilerplate first, then the shortest.",
        ),
        (len(run.pairs.a) - pairs, "pair", "{} that had only such passages."),
        (len(run.passages.corpus.distinct) - documents, "document", "{} with no passage shown."),
        (
            texts.partial_documents,
            "document",
            f"The unmatched text of {{}}, beyond {CONTEXT_CHARACTERS} characters around passages.",
        ),
        (texts.clipped_passages, "very long passage", "The later part of {}."),
        (unmarked, "passage", "The marks on changed words in {}."),
    ]
    return [line.format(counted(count, noun)) for count, noun, line in omissions if count]
