"""An alignment in HTML: a report of a size that can be mailed, and a table for a notebook."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.model.spans import Spans, union
from retold.passages.records import shorter_side
from retold.passages.table import Passages
from retold.render.metadata import described
from retold.render.pages import PLAIN, render, script_data
from retold.render.passages.changes import excerpts, marks_of
from retold.results.alignment import PassageResult
from retold.results.wording import counted, percent, short_names
from retold.writers.tables import records_of

TEXT_BYTES = 14_000_000
MOST_PASSAGES = 40_000
MOST_CHANGES = 400_000
MOST_UNMATCHED_DOCUMENTS = 2_000
_CONTEXT_CHARACTERS = 160
# The page does not fold a shorter gap, so its text must be there. As in pane.js.
_SHORTEST_FOLD = 240
_SAMPLES, _SAMPLE_CHARACTERS = 8, 250
_NOTEBOOK_PASSAGES = 10
_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class _PageTexts:
    rows: Int64s
    """The passages that are shown, in their own order."""
    parts: dict[int, list[tuple[int, str]]]
    """By document, the stretches of text that are included, each with its offset."""
    partial_documents: int
    clipped_passages: int


def _choose_texts(passages: Passages, ranked: Int64s, budget: int) -> _PageTexts:
    """As many `ranked` passages as `budget` bytes allow; then whole texts, shortest first."""
    document, records = passages.corpus.document, passages.take(ranked)
    lengths, cost = np.zeros(len(passages.corpus.ids), np.int64), np.zeros(len(passages.corpus.ids))
    for number in np.unique([records["a"], records["b"]]).tolist():
        lengths[number] = len(document(number).text)
        cost[number] = _bytes_a_character(document(number).text)
    # No one side may take more than a quarter of the room.
    longest = (budget / 4 / np.maximum(cost, 1)).astype(np.int64)

    def spans_for(count: int) -> Spans:
        return _with_context(records[:count], lengths, longest)

    count = len(ranked)
    while (used := _bytes_by_document(spans := spans_for(count), cost)).sum() > budget:
        count = count * 9 // 10

    # Whole texts are a luxury, and only get what is left of half the room.
    shown = np.unique(spans.group)
    extra = (lengths * cost - used)[shown]
    cheapest = np.argsort(extra, kind="stable")
    whole = shown[cheapest][np.cumsum(extra[cheapest]) <= max(budget / 2 - used.sum(), 0)]
    spans = union(
        np.concatenate([spans.group, whole]),
        np.concatenate([spans.start, np.zeros_like(whole)]),
        np.concatenate([spans.end, lengths[whole]]),
    )
    parts = defaultdict(list)
    for number, start, end in zip(*(column.tolist() for column in spans), strict=True):
        parts[number].append((start, document(number).text[start:end]))

    rows, chosen = np.sort(ranked[:count]), records[:count]
    too_long = [np.diff(chosen[f"{s}_offsets"])[:, 0] > longest[chosen[s]] for s in "ab"]
    return _PageTexts(rows, parts, len(shown) - len(whole), int(np.any(too_long, axis=0).sum()))


def _with_context(passages: Records, lengths: Int64s, longest: Int64s) -> Spans:
    documents = np.concatenate([passages["a"], passages["b"]])
    starts, ends = np.concatenate([passages["a_offsets"], passages["b_offsets"]]).T
    ends = np.minimum(ends, starts + longest[documents]) + _CONTEXT_CHARACTERS
    starts = np.where(
        starts < _CONTEXT_CHARACTERS + _SHORTEST_FOLD, 0, starts - _CONTEXT_CHARACTERS
    )
    spans = union(documents, starts, ends + _SHORTEST_FOLD)
    length = lengths[spans.group]
    return spans._replace(end=np.where(spans.end >= length, length, spans.end - _SHORTEST_FOLD))


def _bytes_by_document(spans: Spans, cost: Floats) -> Floats:
    return np.bincount(spans.group, spans.end - spans.start, len(cost)) * cost


def _bytes_a_character(text: str) -> float:
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS))
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return len(script_data(sample)) / len(sample)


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
    texts = _choose_texts(passages, passages.most_telling(MOST_PASSAGES), text_bytes)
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


def _documents(result: PassageResult[Any], numbers: Int64s, texts: _PageTexts) -> dict[str, Any]:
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
    result: PassageResult[Any], texts: _PageTexts, pairs: int, documents: int, unmarked: int
) -> list[str]:
    passages, context = result.passages, f"beyond {_CONTEXT_CHARACTERS} characters around passages"
    omissions = [
        (len(passages) - len(texts.rows), "passage", "{}: boilerplate first, then the shortest."),
        (passages.pair_count - pairs, "pair", "{} that had only such passages."),
        (len(passages.documents) - documents, "document", "{} with no passage shown."),
        (texts.partial_documents, "document", f"The unmatched text of {{}}, {context}."),
        (texts.clipped_passages, "very long passage", "The later part of {}."),
        (unmarked, "passage", "The marks on changed words in {}."),
    ]
    return [line.format(counted(count, noun)) for count, noun, line in omissions if count]


def notebook_view(result: PassageResult[Any]) -> str:
    numbers = result.passages.most_telling(_NOTEBOOK_PASSAGES)
    rows = records_of(result.schema, result.rows(numbers.tolist()))
    sides = excerpts(result.passages, result.passages.take(numbers), _EXCERPT_CHARACTERS)
    return render(
        "align-notebook.html", run=result, percent=percent, rows=list(zip(rows, sides, strict=True))
    )


VIEWS = PLAIN._replace(notebook=notebook_view, files={".html": align_page})
