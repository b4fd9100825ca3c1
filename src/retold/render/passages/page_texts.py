"""Chooses which passages and which text fit in the HTML report."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.model.spans import Spans, union
from retold.passages.table import Passages
from retold.render.pages import script_data

CONTEXT_CHARACTERS = 160
# The page does not fold a shorter gap, so its text must be there. As in pane.js.
_SHORTEST_FOLD = 240
_SAMPLES, _SAMPLE_CHARACTERS = 8, 250


@dataclass(frozen=True)
class PageTexts:
    rows: Int64s
    """The passages that are shown, in their own order."""
    parts: dict[int, list[tuple[int, str]]]
    """By document, the stretches of text that are included, each with its offset."""
    partial_documents: int
    clipped_passages: int


def choose_texts(passages: Passages, ranked: Int64s, budget: int) -> PageTexts:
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
    return PageTexts(
        rows, dict(parts), len(shown) - len(whole), int(np.any(too_long, axis=0).sum())
    )


def _with_context(passages: Records, lengths: Int64s, longest: Int64s) -> Spans:
    documents = np.concatenate([passages["a"], passages["b"]])
    starts, ends = np.concatenate([passages["a_offsets"], passages["b_offsets"]]).T
    ends = np.minimum(ends, starts + longest[documents]) + CONTEXT_CHARACTERS
    starts = np.where(starts < CONTEXT_CHARACTERS + _SHORTEST_FOLD, 0, starts - CONTEXT_CHARACTERS)
    spans = union(documents, starts, ends + _SHORTEST_FOLD)
    to_the_end = spans.end >= lengths[spans.group]
    return spans._replace(
        end=np.where(to_the_end, lengths[spans.group], spans.end - _SHORTEST_FOLD)
    )


def _bytes_by_document(spans: Spans, cost: Floats) -> Floats:
    return np.bincount(spans.group, spans.end - spans.start, len(cost)) * cost


def _bytes_a_character(text: str) -> float:
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS))
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return len(script_data(sample)) / len(sample)
