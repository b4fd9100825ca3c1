"""Builds the output rows of passages, with their texts cut out of the documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from retold.model.arrays import Integers, Records
from retold.model.document import Document
from retold.passages.records import shorter_side
from retold.readers.dates import written_date
from retold.readers.fields import written_field
from retold.store.segment_list import SegmentList
from retold.writers.tables import Columns


@dataclass(frozen=True)
class PassageRows:
    """Turns passage records into columns. It holds little, so it can be sent to a Dask worker."""

    segments: SegmentList
    names: tuple[str, ...]
    """The names of the columns to build."""
    context: int
    fields: dict[str, str]
    """Maps a column suffix, such as "_author", to the metadata field that it shows."""

    def of(self, passages: Records) -> Columns:
        columns: dict[str, Any] = {
            "words": shorter_side(passages).tolist(),
            "similarity": passages["similarity"].tolist(),
            "family": (passages["family"] + 1).tolist(),
            "boilerplate": passages["boilerplate"].tolist(),
        }
        if "evidence" in self.names:
            columns["evidence"] = np.where(passages["by_meaning"], "meaning", "words").tolist()
        for side in "ab":
            # Stored texts are quickest to read in order of document. Sorting `order` gives the
            # inverse permutation, which puts the values back in the order of the passages.
            order = np.argsort(passages[side], kind="stable")
            numbers, offsets = passages[side][order], passages[f"{side}_offsets"][order]
            places = np.argsort(order).tolist()
            for suffix, values in self._side(numbers, offsets):
                columns[side + suffix] = list(map(values.__getitem__, places))
        return {name: columns[name] for name in self.names}

    def _side(self, numbers: Integers, offsets: Integers) -> Iterator[tuple[str, list[Any]]]:
        """Yield one side's columns, each with the suffix that follows "a" or "b" in its name."""
        documents = list(self.segments.documents(numbers))
        (starts, ends), context = offsets.T.tolist(), self.context
        rows = list(zip(documents, starts, ends, strict=True))
        yield from [("", [each.id for each in documents]), ("_start", starts), ("_end", ends)]
        yield "_text", [each.text[start:end] for each, start, end in rows]
        if "a_locator" in self.names:
            yield "_locator", list(map(Document.locate, documents, starts))
        if "a_date" in self.names:
            yield "_date", [written_date(each.metadata) for each in documents]
        for suffix, name in self.fields.items():
            yield suffix, [written_field(each.metadata, name) for each in documents]
        if context:
            yield "_before", [each.text[max(start - context, 0) : start] for each, start, _ in rows]
            yield "_after", [each.text[end : end + context] for each, _, end in rows]
