"""Draws an alignment in HTML: a report that is small enough to mail, and a notebook's table.

Documents without a passage have no text in the report.
"""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.chronology import times_of
from retold.passages.records import shorter_side
from retold.passages.table import Passages
from retold.readers.dates import iso_day, written_date
from retold.readers.fields import written_field
from retold.render.metadata import described, without_time
from retold.render.pages import PLAIN, render
from retold.render.passages.changes import excerpts, marks_of
from retold.render.passages.texts import PageTexts, choose_texts
from retold.results.alignment import PassageResult
from retold.results.wording import counted, percent, short_names
from retold.writers.tables import records_of

TEXT_BYTES = 14_000_000
MOST_PASSAGES = 40_000
MOST_CHANGES = 400_000
MOST_UNMATCHED_DOCUMENTS = 2_000
_NOTEBOOK_PASSAGES = 10
_EXCERPT_CHARACTERS = 400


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
    return render(
        "align.html",
        run=result,
        data=data,
        figures=figures,
        left_out=left_out,
        has_references=not all(data["documents"]["isInput"]),
    )


def page_data(result: PassageResult[Any], text_bytes: int) -> tuple[dict[str, Any], list[str]]:
    """Return the data that `assets/passages/model.js` loads, and notes on what did not fit."""
    passages = result.passages
    ranked = passages.best_rows(MOST_PASSAGES)
    texts = choose_texts(passages, ranked, text_bytes, result.settings.context)
    shown, with_text = passages.take(texts.rows), set(texts.documents)
    others = (n for n in map(int, passages.documents) if n not in with_text)
    documents = np.array(sorted([*with_text, *islice(others, MOST_UNMATCHED_DOCUMENTS)]), np.int64)
    fields = _fields(result, documents)
    pairs, pair_of_passage = result.shares.pairs_of(texts.rows)
    changes, unmarked = _changes(passages, shown)
    data = {
        "documents": _documents(result, documents, fields),
        "withText": documents.searchsorted(texts.documents).tolist(),
        "parts": texts.parts,
        "pairs": _pairs(pairs, documents),
        "passages": {"pair": pair_of_passage.tolist(), **_passages(passages, shown), **changes},
        "facts": {
            "tokenName": result.token_name,
            "openingView": result.opening_view,
            "hasDates": passages.has_dates,
            "fields": fields,
        },
        "familySizes": passages.family_sizes[shown["family"]].tolist(),
    }
    return data, _left_out(result, texts, len(pairs), len(documents), unmarked)


def _fields(result: PassageResult[Any], numbers: Int64s) -> list[str]:
    """Choose the metadata fields for columns and filters: the user's, or else the author."""
    named = [*result.settings.show_field, *filter(None, [result.settings.series])]
    documents = map(result.passages.corpus.document, numbers.tolist())
    if not named and any(written_field(document.metadata, "author") for document in documents):
        return ["author"]
    return [name for name in dict.fromkeys(named) if name != "date"]


def _documents(result: PassageResult[Any], numbers: Int64s, fields: list[str]) -> dict[str, Any]:
    corpus = result.passages.corpus
    documents = list(map(corpus.document, numbers.tolist()))
    return {
        "id": [document.id for document in documents],
        "name": short_names([document.id for document in documents]),
        "about": [described(document.metadata) for document in documents],
        "caption": [described(document.metadata, ["date", *fields]) for document in documents],
        "date": [without_time(written_date(document.metadata)) for document in documents],
        "day": list(map(iso_day, times_of(corpus, numbers).starts.tolist())),
        "fields": [[written_field(each.metadata, name) for name in fields] for each in documents],
        "isInput": (numbers < corpus.inputs.stop).tolist(),
        "isReference": corpus.is_reference[numbers].tolist(),
        "length": [len(document.text) for document in documents],
        "words": corpus.lengths[numbers].tolist(),
        **_matched("covered", result.shares.documents[numbers]),
        **_matched("borrowed", result.shares.borrowed[numbers]),
        "partnerCount": result.shares.partner_counts()[numbers].tolist(),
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
        columns[f"{side}FirstWord"] = rows[f"{side}_start"]
        columns[f"{side}Words"] = rows[f"{side}_end"] - rows[f"{side}_start"]
    lists = {name: column.tolist() for name, column in columns.items()}
    for side in "ab" if passages.has_locators else "":
        starts = zip(rows[side].tolist(), lists[f"{side}Start"], strict=True)
        lists[f"{side}Locator"] = [passages.corpus.document(n).locate(at) for n, at in starts]
    if passages.paired:
        lists["byMeaning"] = rows["by_meaning"].astype(np.int8).tolist()
        row, paired = passages.paired.inside(rows)
        for side in "ab":
            # `row` is sorted, so this splits the paired sentences into one array a passage.
            by_passage = np.split(
                paired[f"{side}_offsets"], row.searchsorted(np.arange(1, len(rows)))
            )
            lists[f"{side}Sentences"] = [each.tolist() for each in by_passage]
    return lists


def _changes(passages: Passages, rows: Records) -> tuple[dict[str, list[list[int]]], int]:
    """Return the marks, and the number of passages whose marks were left out to save space.

    Those with the most changed words are the first to lose them.
    """
    marks = marks_of(passages, rows)
    columns = {f"{side}Own": [each.inserted for each in marks[side]] for side in "ab"}
    changes = {f"{side}Changes": [each.changed for each in marks[side]] for side in "ab"}
    changes |= {f"{side}Unmatched": [each.unmatched for each in marks[side]] for side in "ab"}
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
    passages, context = result.passages, f"beyond {texts.context:,} characters around passages"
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
    numbers = result.passages.best_rows(_NOTEBOOK_PASSAGES)
    rows = records_of(result.schema, result.rows(numbers.tolist()))
    sides = excerpts(result.passages, result.passages.take(numbers), _EXCERPT_CHARACTERS)
    return render(
        "align-notebook.html", run=result, percent=percent, rows=list(zip(rows, sides, strict=True))
    )


VIEWS = PLAIN._replace(notebook=notebook_view, files={".html": align_page})
