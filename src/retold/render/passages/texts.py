"""Which passages, and how much of the texts around them, fit into a page."""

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
# The page does not fold a shorter gap, so its text must be there. As in folding.js.
_SHORTEST_FOLD = 240
_SAMPLES, _SAMPLE_CHARACTERS = 8, 250
_WORTH_COMPRESSING = 1_000_000
_USUAL_SHRINKING = 1.6
"""Of prose, compressed and then written in Base64."""

Parts = list[tuple[int, str]]
"""The stretches of a text that are included, each with its offset."""


@dataclass(frozen=True)
class PageTexts:
    rows: Int64s
    """The passages that are shown, in their own order."""
    documents: list[int]
    """Those that have one of them."""
    parts: list[Parts] | str
    """For each of those documents. If there is much text, it is compressed."""
    context: int
    partial_documents: int
    clipped_passages: int


def choose_texts(passages: Passages, ranked: Int64s, budget: int, context: int) -> PageTexts:
    """As many `ranked` passages as `budget` bytes allow, and then as much around them.

    The `context` that a user has asked for is included, whatever it takes.
    """
    room = budget * (_USUAL_SHRINKING if budget > _WORTH_COMPRESSING else 1)
    texts = _Chooser(passages, ranked).within(room, context)
    if isinstance(texts.parts, str) and len(texts.parts) > budget and texts.context > context:
        texts = _Chooser(passages, ranked).within(0.95 * room * budget / len(texts.parts), context)
    return texts


class _Chooser:
    def __init__(self, passages: Passages, ranked: Int64s) -> None:
        self._document, self._ranked = passages.corpus.document, ranked
        self._records, count = passages.take(ranked), len(passages.corpus.ids)
        self._lengths, self._cost = np.zeros(count, np.int64), np.zeros(count)
        for number in np.unique([self._records["a"], self._records["b"]]).tolist():
            self._lengths[number] = len(self._document(number).text)
            self._cost[number] = _bytes_a_character(self._document(number).text)

    def within(self, room: float, least_context: int) -> PageTexts:
        # No one side may take more than a quarter of the room.
        longest = (room / 4 / np.maximum(self._cost, 1)).astype(np.int64)
        records, context = self._records, _LEAST_CONTEXT
        while self._bytes(self._around(records, longest, context)).sum() > room:
            records = records[: len(records) * 9 // 10]

        used = self._bytes(self._around(records, longest, context))
        shown = np.unique([records["a"], records["b"]])
        extra = (self._lengths * self._cost - used)[shown]
        cheapest = np.argsort(extra, kind="stable")
        # Half of what is left goes to whole texts, shortest first; the rest to all alike.
        whole = shown[cheapest][np.cumsum(extra[cheapest]) <= (room - used.sum()) / 2]

        def spans_with(context: int) -> Spans:
            spans = self._around(records, longest, context)
            wholes = whole, np.zeros_like(whole), self._lengths[whole]
            return union(*map(np.concatenate, zip(spans, wholes, strict=True)))

        while context < self._lengths.max(initial=0):
            if self._bytes(spans_with(2 * context)).sum() > room:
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
        documents = np.concatenate([passages["a"], passages["b"]])
        starts, ends = np.concatenate([passages["a_offsets"], passages["b_offsets"]]).T
        starts, ends = starts.astype(np.int64), np.minimum(ends, starts + longest[documents])
        starts = np.where(starts < context + _SHORTEST_FOLD, 0, starts - context)
        spans = union(documents, starts, ends + context + _SHORTEST_FOLD)
        length = self._lengths[spans.group]
        return spans._replace(end=np.where(spans.end >= length, length, spans.end - _SHORTEST_FOLD))

    def _bytes(self, spans: Spans) -> Floats:
        """By document."""
        return np.bincount(spans.group, spans.end - spans.start, len(self._cost)) * self._cost

    def _parts(self, spans: Spans) -> list[Parts] | str:
        parts = defaultdict(list)
        for number, start, end in zip(*(column.tolist() for column in spans), strict=True):
            parts[number].append((start, self._document(number).text[start:end]))
        if self._bytes(spans).sum() <= _WORTH_COMPRESSING:
            return list(parts.values())
        packed = zlib.compress(msgspec.json.encode(list(parts.values())), level=1)
        return base64.b64encode(packed).decode()


def _bytes_a_character(text: str) -> float:
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS))
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return len(script_data(sample)) / len(sample)
