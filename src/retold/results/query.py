"""The result of `Index.query`: passages that the queries share with stored documents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from retold.model.problems import Option
from retold.passages.presets import preset_for
from retold.results.alignment import Alignment
from retold.results.notes import try_one_of
from retold.results.wording import counted, percent, some_of


@dataclass(frozen=True, eq=False, repr=False)
class QueryAlignment(Alignment):
    """An alignment whose references are only the stored documents that were matched."""

    stored_documents: int
    excluded: list[str]

    @property
    def opening_view(self) -> list[str]:
        corpus = self.passages.corpus
        return ["sources", corpus.ids[0]] if len(corpus.inputs) == 1 and len(self) else []

    @property
    def words(self) -> int:
        """The number of words in all queries."""
        corpus = self.passages.corpus
        return int(corpus.lengths[: len(corpus.inputs)].sum())

    @property
    def reused(self) -> float:
        """The share of the queries' words that are matched.

        A query flagged as a duplicate counts with at least the share that it was flagged for.
        """
        corpus, flagged = self.passages.corpus, self.passages.flagged
        covered = self.shares.borrowed["words"][: len(corpus.inputs)].copy()
        words = np.rint(flagged["a_share"] * corpus.lengths[flagged["a"]]).astype(np.int64)
        np.maximum.at(covered, flagged["a"], words)
        return int(covered.sum()) / max(self.words, 1)

    def headline(self) -> str:
        if len(self.duplicates):
            others = counted(len(self), "other passage")
            return f"{counted(len(self.duplicates), 'duplicate')} in the index, and {others}"
        if not len(self):
            return f"No passages from the index's {counted(self.stored_documents, 'document')}"
        sources = counted(len(self.passages.documents) - len(self.passages.corpus.inputs), "source")
        words = counted(self.words, "word")
        share = f"{percent(self.reused)} of {words}"
        if boilerplate := int(self.shares.borrowed["boilerplate"].sum()):
            share += f", including {percent(boilerplate / self.words)} boilerplate"
        return f"{counted(len(self), 'passage')} from {sources}: {share}"

    def advice(self) -> str:
        preset = preset_for(self.settings)
        if len(self.duplicates) or not self.stored_documents or preset.min_words <= 3:
            return ""
        return try_one_of(
            [(Option("min_words"), f" below {preset.min_words} for shorter passages")]
        )

    def settings_used(self) -> dict[str, Any]:
        return {
            **super().settings_used(),
            "against": f"an index of {counted(self.stored_documents, 'document')}",
            **({"exclude": some_of(self.excluded)} if self.excluded else {}),
        }
