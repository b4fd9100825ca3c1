"""One finished comparison of two texts. It is shown as an alignment with a single pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from retold.passages.shares import Shares, shares_of
from retold.render.passages.run import AlignRun
from retold.results.notes import changed_settings
from retold.results.wording import counted
from retold.writers.tables import Columns, Schema, records_of

_NOUNS = {"passages": "passage", "shingles": "match", "tiles": "tile", "regions": "region"}
_LOOSER = {
    "shingles": "a lower --ngram or --min-ones",
    "tiles": "a lower --min-tile",
    "regions": "a lower --continuous-pairs",
}


@dataclass(frozen=True)
class CompareRun(AlignRun):
    method: str
    method_settings: dict[str, Any]
    matched_tokens: int | None
    rationed: bool

    @property
    def schema(self) -> Schema:
        return {k: v for k, v in super().schema.items() if k not in ("family", "boilerplate")}

    @property
    def token_name(self) -> str:
        return "character" if self.method_settings.get("unit") == "char" else "word"

    @property
    def opening_view(self) -> str:
        return "#pair/0" if len(self) else ""

    @property
    def sizes(self) -> list[int]:
        return list(self.passages.corpus.lengths[:2].tolist())

    @cached_property
    def shares(self) -> Shares:
        return shares_of(self.passages, self.matched_tokens)

    @property
    def containments(self) -> list[float]:
        if len(self.flagged):
            return list(self.passages.flagged[["a_share", "b_share"]][0].item())
        return list((self.shares.documents["words"][:2] / np.maximum(self.sizes, 1)).tolist())

    def json(self) -> object:
        """The scores, with the rows inside."""
        return {**self.scores(), "matches": records_of(self.schema, self.rows(range(len(self))))}

    def scores(self) -> dict[str, Any]:
        a, b = self.passages.corpus.ids[:2]
        return {
            "a": a,
            "b": b,
            "method": self.method,
            **dict(zip(("containment_a", "containment_b"), self.containments, strict=True)),
            **dict(zip(("a_tokens", "b_tokens"), self.sizes, strict=True)),
            **({"duplicate": True} if len(self.flagged) else {}),
        }

    def headline(self) -> str:
        noun, (a, b) = _NOUNS[self.method], self.containments
        found = counted(len(self), noun, "matches" if noun == "match" else "")
        if len(self.flagged):
            return (
                f"Flagged as duplicates: {a:.1%} of A's shingles are in B, and {b:.1%} of B's in A"
            )
        return f"{found}: {a:.1%} of A is in B, and {b:.1%} of B in A"

    def advice(self) -> str:
        return f"Try {_LOOSER[self.method]}." if self.method in _LOOSER else super().advice()

    @property
    def notes(self) -> list[str]:
        rationed = (
            "The texts are so long or repetitive that not every start of a region was followed."
        )
        return super().notes + [rationed] * self.rationed

    def settings_used(self) -> dict[str, Any]:
        if self.method == "passages":
            return {"method": self.method, **super().settings_used()}
        return {
            "method": self.method,
            **self.method_settings,
            **changed_settings(self.text_settings),
        }
