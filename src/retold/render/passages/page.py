"""The HTML report of an alignment: gathers its data, within a size that can be mailed."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.records import shorter_side
from retold.passages.table import Passages
from retold.render.pages import render
from retold.render.passages.changes import marks_of
from retold.render.passages.page_texts import CONTEXT_CHARACTERS, PageTexts, choose_texts
from retold.results.alignment import PassageResult
from retold.results.wording import counted, described, short_names

TEXT_BYTES = 14_000_000
MOST_PASSAGES = 40_000
MOST_CHANGES = 400_000
MOST_UNMATCHED_DOCUMENTS = 2_000


def align_page(result: PassageResult[Any], _: Path) -> str:
    passages = result.passages
    data, left_out = page_data(result, TEXT_BYTES)
    figures = {
        "documents": len(passages.documents),
        "pairs": passages.pair_count,
        "passages": len(passages),
        "families": len(passages.family_sizes),
        "boilerplate": passages.boilerplate_count,
    }
    return render("align.html", run=result, data=data, figures=figures, left_out=left_out)


def page_data(result: PassageResult[Any], text_bytes: int) -> tuple[dict[str, Any], list[str]]:
    """What model.js loads, and what had to be left out of it."""
    passages = result.passages
    texts = choose_texts(passages, passages.most_telling(MOST_PASSAGES), text_bytes)
    shown = passages.take(texts.rows)
    others = islice(
        (n for n in map(int, passages.documents) if n not in texts.parts), MOST_UNMATCHED_DOCUMENTS
    )
    documents = np.array(sorted([*texts.parts, *others]), np.int64)
    pairs, pair_of_passage = result.shares.pairs_of(texts.rows)
    changes, unmarked = _changes(passages, shown)
    data = {
        "documents": _documents(result, documents, texts),
        "pairs": _pairs(pairs, documents),
        "passages": {"pair": pair_of_passage.tolist(), **_passages(passages, shown), **changes},
        "tokenName": result.token_name,
        "openingView": result.opening_view,
        "familySizes": passages.family_sizes[shown["family"]].tolist(),
    }
    return data, _left_out(result, texts, len(pairs), len(documents), unmarked)


def _documents(result: PassageResult[Any], numbers: Int64s, texts: PageTexts) -> dict[str, Any]:
    corpus = result.passages.corpus
    documents = list(map(corpus.document, numbers.tolist()))
    return {
        "name": short_names([document.id for document in documents]),
        "about": [described(document.metadata) for document in documents],
        "isInput": (numbers < corpus.inputs.stop).tolist(),
        "isReference": corpus.is_reference[numbers].tolist(),
        "length": [len(document.text) for document in documents],
        "words": corpus.lengths[numbers].tolist(),
        **_matched("covered", result.shares.documents[numbers]),
        **_matched("borrowed", result.shares.borrowed[numbers]),
        "parts": [texts.parts.get(number, []) for number in numbers.tolist()],
    }


def _pairs(pairs: Records, documents: Int64s) -> dict[str, Any]:
    return {
        "a": np.searchsorted(documents, pairs["a"]).tolist(),
        "b": np.searchsorted(documents, pairs["b"]).tolist(),
        "count": pairs["passages"].tolist(),
        "boilerplate": pairs["boilerplate"].tolist(),
        **_matched("aCovered", pairs["a_matched"]),
        **_matched("bCovered", pairs["b_matched"]),
        "longest": pairs["longest"].tolist(),
    }


def _matched(name: str, matched: Records) -> dict[str, list[int]]:
    return {name: matched["words"].tolist(), f"{name}Boilerplate": matched["boilerplate"].tolist()}


def _passages(passages: Passages, rows: Records) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "words": shorter_side(rows),
        "similarity": rows["similarity"].round(3),
        "family": rows["family"] + 1,
        "boilerplate": rows["boilerplate"].astype(np.int8),
    }
    for side in "ab":
        columns[f"{side}Start"], columns[f"{side}End"] = rows[f"{side}_offsets"].T
    for side in _borrowing_sides(passages):
        columns[f"{side}FirstWord"] = rows[f"{side}_start"]
        columns[f"{side}Words"] = rows[f"{side}_end"] - rows[f"{side}_start"]
    lists = {name: column.tolist() for name, column in columns.items()}
    for side in "ab" if passages.has_locators else "":
        starts = zip(rows[side].tolist(), lists[f"{side}Start"], strict=True)
        lists[f"{side}Locator"] = [passages.corpus.document(n).locate(at) for n, at in starts]
    return lists


def _borrowing_sides(passages: Passages) -> str:
    """Those on which a document may be shown with its sources."""
    corpus = passages.corpus
    return "" if corpus.references is None else "ab" if corpus.shared_ids else "a"


def _changes(passages: Passages, rows: Records) -> tuple[dict[str, list[list[int]]], int]:
    """The marks, and how many passages had too many changed words for the room that is left."""
    marks = marks_of(passages, rows)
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
    result: PassageResult[Any], texts: PageTexts, pairs: int, documents: int, unmarked: int
) -> list[str]:
    omissions = [
        (
            len(result.passages) - len(texts.rows),
            "passage",
            "{}: boilerplate first, then the shortest.",
        ),
        (result.passages.pair_count - pairs, "pair", "{} that had only such passages."),
        (len(result.passages.documents) - documents, "document", "{} with no passage shown."),
        (
            texts.partial_documents,
            "document",
            f"The unmatched text of {{}}, beyond {CONTEXT_CHARACTERS} characters around passages.",
        ),
        (texts.clipped_passages, "very long passage", "The later part of {}."),
        (unmarked, "passage", "The marks on changed words in {}."),
    ]
    return [line.format(counted(count, noun)) for count, noun, line in omissions if count]
