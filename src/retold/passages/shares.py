"""How many words of each document are matched. Every view takes its shares from here."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s
from retold.model.spans import NO_SPANS, Spans, overlap, union, united
from retold.passages.aligner import Passages
from retold.passages.matched_words import batches_of, words_of
from retold.passages.pieces import sides_of


class Matched(NamedTuple):
    """Counts of distinct words."""

    words: Int64s
    boilerplate: Int64s
    """The part of `words` that lies in a boilerplate passage of their document."""


class Shares(NamedTuple):
    a: Matched
    b: Matched
    """Both by pair."""
    documents: Matched
    borrowed: Matched
    """By document too, but without repeats inside one document; and on side b only for an input
    that is paired with a reference."""

    @property
    def shared_words(self) -> Int64s:
        return np.minimum(self.a.words, self.b.words)

    @property
    def besides_boilerplate(self) -> Int64s:
        a, b = (side.words - side.boilerplate for side in (self.a, self.b))
        fewer: Int64s = np.minimum(a, b)
        return fewer


def shares_of(passages: Passages, pair_of_passage: Int64s, pair_documents: Int64s) -> Shares:
    """`pair_documents` has a row for each side. A pair's passages must follow each other."""
    boilerplate = union(*sides_of(passages.spans[passages.boilerplate]))
    pairs = {
        side: _Count(documents, boilerplate)
        for side, documents in zip("ab", pair_documents, strict=True)
    }
    numbers = np.arange(len(passages.corpus.documents))
    documents, borrowed = _Count(numbers, boilerplate), _Count(numbers, boilerplate)
    for batch in batches_of(passages.spans):
        spans, pair = passages.spans[batch], pair_of_passage[batch]
        for side, words in words_of(passages.corpus, spans, passages.matching).items():
            passage, starts, ends = words.matched_runs(spans[f"{side}_start"])
            pairs[side].add(Spans(pair[passage], starts, ends))
            pairs[side].close_before(pair[-1])
            matched = Spans(spans[side][passage], starts, ends)
            documents.add(matched)
            borrows = spans["a"] != spans["b"]
            if side == "b":
                borrows &= passages.corpus.is_reference[spans["a"]]
                borrows &= spans["b"] < passages.corpus.inputs.stop
            borrowed.add(matched.only(borrows[passage]))
    return Shares(pairs["a"].total(), pairs["b"].total(), documents.total(), borrowed.total())


class _Count:
    """Counts the words that the spans of each group cover, holding few spans at a time."""

    def __init__(self, document_of_group: Int64s, boilerplate: Spans) -> None:
        self._documents, self._boilerplate = document_of_group, boilerplate
        self._counts = Matched(*np.zeros((2, len(document_of_group)), np.int64))
        self._open = [NO_SPANS]
        self._waiting = 0

    def add(self, spans: Spans) -> None:
        self._open.append(spans)
        self._waiting += len(spans.group)
        # Merging only when the size has doubled keeps the time near linear.
        if self._waiting > len(self._open[0].group):
            self._open, self._waiting = [united(self._open)], 0

    def close_before(self, group: int) -> None:
        """No earlier group will get more spans."""
        spans = united(self._open) if len(self._open) > 1 else self._open[0]
        done = spans.only(spans.group < group)
        in_boilerplate = overlap(
            done._replace(group=self._documents[done.group]), self._boilerplate
        )
        np.add.at(self._counts.words, done.group, done.end - done.start)
        np.add.at(self._counts.boilerplate, done.group, in_boilerplate)
        self._open, self._waiting = [spans.only(spans.group >= group)], 0

    def total(self) -> Matched:
        self.close_before(len(self._documents))
        return self._counts
