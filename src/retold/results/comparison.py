"""The result of `retold.compare`. Views treat it as an alignment with a single pair."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from retold.model.problems import Option
from retold.passages.shares import Shares, shares_of
from retold.results.alignment import PassageResult
from retold.results.notes import changed_settings, try_one_of
from retold.results.wording import counted
from retold.writers.tables import json_lines, records_of

_NOUNS = {"passages": "passage", "shingles": "match", "tiles": "tile", "regions": "region"}
_TO_LOWER = {
    "shingles": ["ngram", "min_ones"],
    "tiles": ["min_tile"],
    "regions": ["continuous_pairs"],
}


@dataclass(frozen=True, slots=True)
class Match:
    """A range of text `a` that matches one of text `b`. The fields are those of a `Passage`."""

    a: str
    a_start: int
    a_end: int
    b: str
    b_start: int
    b_end: int
    words: int
    similarity: float
    a_text: str
    b_text: str
    a_locator: str = ""
    b_locator: str = ""
    evidence: str = "words"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(PassageResult[Match]):
    """The matches between two texts, in the order of text `a`."""

    row_type = Match
    method: str
    method_settings: dict[str, Any]
    matched_tokens: int | None = None
    """The number of shared tokens, if the method has counted them itself."""
    rationed: bool = False
    """Whether the method "regions" reached its limit of work, and so may have missed some."""

    @property
    def token_name(self) -> str:
        return "character" if self.method_settings.get("unit") == "char" else "word"

    @property
    def opening_view(self) -> list[str]:
        return ["pair", *self.passages.corpus.ids[:2]] if len(self) else []

    @property
    def sizes(self) -> list[int]:
        """The number of tokens in a and in b."""
        return list(self.passages.corpus.lengths[:2].tolist())

    @cached_property
    def shares(self) -> Shares:
        return shares_of(self.passages, self.matched_tokens)

    @property
    def containments(self) -> list[float]:
        """The matched share of a and of b. For a flagged duplicate, the shares of shingles."""
        if len(self.duplicates):
            return list(self.passages.flagged[["a_share", "b_share"]][0].item())
        return list((self.shares.documents["words"][:2] / np.maximum(self.sizes, 1)).tolist())

    @property
    def containment_a(self) -> float:
        """The share of a's tokens that is matched in b."""
        return self.containments[0]

    @property
    def containment_b(self) -> float:
        """The share of b's tokens that is matched in a."""
        return self.containments[1]

    def write_as(self, path: Path, extension: str, file: BinaryIO) -> None:
        if extension == ".json":
            self.write_to_pipe(file)
        else:
            super().write_as(path, extension, file)

    def write_to_pipe(self, file: BinaryIO) -> None:
        """Write one JSON object rather than a line for each row, so that it can hold the scores."""
        matches = records_of(self.schema, self.rows(range(len(self))))
        file.write(json_lines([{**self.scores(), "matches": matches}]))

    def scores(self) -> dict[str, Any]:
        a, b = self.passages.corpus.ids[:2]
        return {
            "a": a,
            "b": b,
            "method": self.method,
            **dict(zip(("containment_a", "containment_b"), self.containments, strict=True)),
            **dict(zip(("a_tokens", "b_tokens"), self.sizes, strict=True)),
            **({"duplicate": True} if len(self.duplicates) else {}),
        }

    def headline(self) -> str:
        noun, (a, b) = _NOUNS[self.method], self.containments
        found = counted(len(self), noun, "matches" if noun == "match" else "")
        if len(self.duplicates):
            return (
                f"Flagged as duplicates: {a:.1%} of A's shingles are in B, and {b:.1%} of B's in A"
            )
        return f"{found}: {a:.1%} of A is in B, and {b:.1%} of B in A"

    def advice(self) -> str:
        if self.method == "passages":
            return super().advice()
        return try_one_of([("a lower ", Option(name)) for name in _TO_LOWER[self.method]])

    @property
    def notes(self) -> list[str]:
        rationed = (
            "The texts are so long or repetitive that not every start of a region was followed."
        )
        return super().notes + [rationed] * self.rationed

    def settings_used(self) -> dict[str, Any]:
        if self.method == "passages":
            return {"method": self.method, **super().settings_used()}
        return {"method": self.method} | self.method_settings | changed_settings(self.text_settings)
