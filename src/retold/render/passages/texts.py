"""Chooses which passages, and how much text around them, fit into a report's size limit."""

import base64
import zlib
from collections import defaultdict
from dataclasses import dataclass

import msgspec
import numpy as np

from retold.model.arrays import Floats, Int64s, Records
from retold.model.spans import Spans, union
from retold.passages.table import Passages
from retold.render.pages import script_data

_LEAST_CONTEXT = 160
# The page does not fold a shorter gap, so its text must be included. Must match folding.js.
_SHORTEST_FOLD = 240
_SAMPLES, _SAMPLE_CHARACTERS = 8, 250
_WORTH_COMPRESSING = 1_000_000
_COMPRESSION_RATIO = 1.6
"""How many times smaller prose usually gets, when compressed and then written in Base64."""

Parts = list[tuple[int, str]]
"""The stretches of a text that are included, each with its offset."""


@dataclass(frozen=True)
class PageTexts:
    rows: Int64s
    """The rows of the passages that are shown, ascending."""
    documents: list[int]
    """The documents that those passages are in."""
    parts: list[Parts] | str
    """The included text of each of those documents; if large, as compressed JSON in Base64."""
    context: int
    partial_documents: int
    clipped_passages: int


def choose_texts(passages: Passages, ranked: Int64s, budget: int, context: int) -> PageTexts:
    """Choose as many `ranked` passages as fit in `budget` bytes, and then text around them.

    The `context` that the user asked for is included, even if it exceeds the budget.
    """
    raw_budget = budget * (_COMPRESSION_RATIO if budget > _WORTH_COMPRESSING else 1)
    texts = _Chooser(passages, ranked).within(raw_budget, context)
    # If the text compressed less well than usual, try once more with the actual ratio.
    if isinstance(texts.parts, str) and len(texts.parts) > budget and texts.context > context:
        texts = _Chooser(passages, ranked).within(
            0.95 * raw_budget * budget / len(texts.parts), context
        )
    return texts


class _Chooser:
    def __init__(self, passages: Passages, ranked: Int64s) -> None:
        self._document, self._ranked = passages.corpus.document, ranked
        self._records, count = passages.take(ranked), len(passages.corpus.ids)
        self._lengths, self._cost = np.zeros(count, np.int64), np.zeros(count)
        for number in np.unique([self._records["a"], self._records["b"]]).tolist():
            self._lengths[number] = len(self._document(number).text)
            self._cost[number] = _bytes_per_character(self._document(number).text)

    def within(self, budget: float, least_context: int) -> PageTexts:
        # No side of a passage may take more than a quarter of the budget.
        longest = (budget / 4 / np.maximum(self._cost, 1)).astype(np.int64)
        records, context = self._records, _LEAST_CONTEXT
        while self._bytes(self._around(records, longest, context)).sum() > budget:
            records = records[: len(records) * 9 // 10]

        used = self._bytes(self._around(records, longest, context))
        shown = np.unique([records["a"], records["b"]])
        extra = (self._lengths * self._cost - used)[shown]
        cheapest = np.argsort(extra, kind="stable")
        # Half of what is left completes texts, cheapest first. The rest widens the context of all.
        whole = shown[cheapest][np.cumsum(extra[cheapest]) <= (budget - used.sum()) / 2]

        def spans_with(context: int) -> Spans:
            spans = self._around(records, longest, context)
            wholes = whole, np.zeros_like(whole), self._lengths[whole]
            return union(*map(np.concatenate, zip(spans, wholes, strict=True)))

        while context < self._lengths.max(initial=0):
            if self._bytes(spans_with(2 * context)).sum() > budget:
                break
            context *= 2
        spans = spans_with(context := max(context, least_context))
        is_partial = self._bytes(spans) < self._lengths * self._cost
        too_long = [
            np.diff(records[f"{s}_offsets"])[:, 0] > longest[records[s]] + context for s in "ab"
        ]
        return PageTexts(
            np.sort(self._ranked[: len(records)]),
            shown.tolist(),
            self._parts(spans),
            context,
            int(is_partial[shown].sum()),
            int(np.any(too_long, axis=0).sum()),
        )

    def _around(self, passages: Records, longest: Int64s, context: int) -> Spans:
        """Return the merged spans of text for these passages, with `context` on both sides.

        A side is clipped to its document's entry in `longest`.
        """
        documents = np.concatenate([passages["a"], passages["b"]])
        starts, ends = np.concatenate([passages["a_offsets"], passages["b_offsets"]]).T
        starts, ends = starts.astype(np.int64), np.minimum(ends, starts + longest[documents])
        # A gap that is too short to fold is included. To merge across such gaps, each span is
        # lengthened by the shortest fold before the union, and shortened again after it.
        starts = np.where(starts < context + _SHORTEST_FOLD, 0, starts - context)
        spans = union(documents, starts, ends + context + _SHORTEST_FOLD)
        length = self._lengths[spans.group]
        return spans._replace(end=np.where(spans.end >= length, length, spans.end - _SHORTEST_FOLD))

    def _bytes(self, spans: Spans) -> Floats:
        """Estimate the bytes that these spans take, for each document."""
        return np.bincount(spans.group, spans.end - spans.start, len(self._cost)) * self._cost

    def _parts(self, spans: Spans) -> list[Parts] | str:
        parts = defaultdict(list)
        for number, start, end in zip(*(column.tolist() for column in spans), strict=True):
            parts[number].append((start, self._document(number).text[start:end]))
        if self._bytes(spans).sum() <= _WORTH_COMPRESSING:
            return list(parts.values())
        packed = zlib.compress(msgspec.json.encode(list(parts.values())), level=1)
        return base64.b64encode(packed).decode()


def _bytes_per_character(text: str) -> float:
    """Estimate the size of one character of this text in the page's JSON, from samples."""
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS))
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return len(script_data(sample)) / len(sample)
