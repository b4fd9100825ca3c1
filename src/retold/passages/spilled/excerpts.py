"""Reads the tokens around some passages, so that those can be finished and shown."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Records, bounds_of, partition
from retold.model.spans import Spans, union
from retold.passages.aligner import trimmed
from retold.passages.corpus import Corpus
from retold.passages.field import STRETCH
from retold.passages.pieces import PIECE, sides_of
from retold.passages.spilled.documents import StoredDocuments
from retold.passages.spilled.store import Store
from retold.passages.symbols import to_tokens
from retold.runtime.workers import Workers
from retold.store.reading import Segments
from retold.text.hashing import intern
from retold.text.tokeniser import Tokens, Vocabulary

MEASURED = np.dtype(
    [*PIECE.descr, *((f"{side}_offsets", "i4", 2) for side in "ab"), ("similarity", "f8")]
)
"""A passage whose ranges are of each document's own tokens, with all that needs those tokens."""

_BYTES_A_TOKEN = 120


class Excerpts(NamedTuple):
    """Each span of tokens is a document of `corpus`."""

    corpus: Corpus
    spans: Spans

    def inwards(self, pieces: Records) -> Records:
        moved, bounds = pieces.copy(), self.corpus.tokens.bounds
        for side in "ab":
            key = pieces[side].astype(np.int64) << 32 | pieces[f"{side}_start"]
            span = (self.spans.group << 32 | self.spans.start).searchsorted(key, "right") - 1
            _move(moved, side, span, bounds[span] - self.spans.start[span])
        return moved

    def outwards(self, pieces: Records) -> Records:
        moved, bounds = pieces.copy(), self.corpus.tokens.bounds
        for side in "ab":
            span = bounds.searchsorted(pieces[f"{side}_start"], "right") - 1
            _move(moved, side, self.spans.group[span], self.spans.start[span] - bounds[span])
        return moved


def excerpts_of(shelf: Segments, spans: Spans) -> Excerpts:
    hashes, starts, ends = (
        [np.empty(0, np.uint64)],
        [np.empty(0, np.int32)],
        [np.empty(0, np.int32)],
    )
    for segment, own in shelf.by_segment(spans.group):
        part = shelf.work[shelf.names[segment]]
        origins = part.take("token bounds", spans.group[own] - shelf.bounds[segment])
        ranges = origins + spans.start[own], origins + spans.end[own]
        hashes.append(part.take("word hashes", part.ranges("words", *ranges)))
        starts.append(part.ranges("starts", *ranges))
        ends.append(part.ranges("ends", *ranges))
    words, firsts = intern(joined := np.concatenate(hashes))
    vocabulary, bounds = (
        Vocabulary([""] * len(firsts), joined[firsts]),
        bounds_of(spans.end - spans.start),
    )
    tokens = Tokens(vocabulary, bounds, words, np.concatenate(starts), np.concatenate(ends))
    count = len(spans.group)
    documents = StoredDocuments(shelf, spans.group)
    return Excerpts(Corpus(documents, tokens, range(count), None, range(count, count)), spans)


def finish(store: Store, pieces: Records, room: int) -> Records:
    """From what a search found, in each document's own symbols, to MEASURED records."""
    if store.settings.constants().unit == "char":
        _to_tokens(store.shelf, pieces)
    pieces = pieces[(pieces["a_start"] < pieces["a_end"]) & (pieces["b_start"] < pieces["b_end"])]
    pieces = pieces[np.argsort(pieces["b"], kind="stable")]
    sides = sides_of(pieces)
    lengths = (sides.end - sides.start).reshape(2, -1).sum(axis=0)
    batches = partition(lengths + 4 * store.settings.constants().snap, room // _BYTES_A_TOKEN + 1)
    finished = [_finished(store, pieces[batch.start : batch.stop]) for batch in batches]
    return np.concatenate([np.empty(0, MEASURED), *finished])


def _finished(store: Store, pieces: Records) -> Records:
    sides, reach = sides_of(pieces), store.settings.constants().snap
    excerpts = excerpts_of(store.shelf, union(*(_widened(store, sides, reach) if reach else sides)))
    corpus, inner = excerpts.corpus, excerpts.inwards(pieces)
    stretches = np.zeros(len(corpus.documents), STRETCH)
    stretches["start"], stretches["end"] = corpus.tokens.bounds[:-1], corpus.tokens.bounds[1:]
    # Repeats inside one document are not snapped, and that is told by equal numbers.
    for side in "ab":
        inner[side] = excerpts.spans.group.searchsorted(pieces[side])
    inner = trimmed(corpus, inner, stretches, store.settings, Workers(1))
    measured = np.zeros(len(inner), MEASURED)
    measured[list(PIECE.names or ())] = excerpts.outwards(inner)
    measured["similarity"] = corpus.similarity(inner)
    for side in "ab":
        measured[f"{side}_offsets"] = np.column_stack(corpus.offsets(inner, side))
    return measured


def _widened(store: Store, sides: Spans, reach: int) -> Spans:
    """By more than `reach`, but not beyond their stretches."""
    documents, document = np.unique(sides.group, return_inverse=True)
    stretches = store.stretches(documents)
    keys = stretches["document"].astype(np.int64) << 32 | stretches["end"]
    own = stretches[keys.searchsorted(document << 32 | sides.start, "right")]
    starts, ends = sides.start - reach - 1, sides.end + reach + 1
    return Spans(sides.group, np.maximum(starts, own["start"]), np.minimum(ends, own["end"]))


def _to_tokens(shelf: Segments, pieces: Records) -> None:
    for side in "ab":
        order = np.argsort(pieces[side], kind="stable")
        documents = pieces[side][order]
        for segment, own in shelf.by_segment(documents):
            part, rows = shelf.work[shelf.names[segment]], order[own]
            first_of_token = part["first of token"]
            origins = part.take("token bounds", documents[own] - shelf.bounds[segment])
            for column in (pieces[f"{side}_start"], pieces[f"{side}_end"]):
                places = first_of_token[origins] + column[rows]
                column[rows] = to_tokens(first_of_token, places) - origins


def _move(pieces: Records, side: str, documents: Int64s, shift: Int64s) -> None:
    pieces[side] = documents
    pieces[f"{side}_start"] += shift
    pieces[f"{side}_end"] += shift
