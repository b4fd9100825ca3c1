"""The options of `align`."""

from typing import Annotated, Literal

import msgspec

from retold.text.rules import WordRules
from retold.text.settings import TextSettings

Unit = Literal["word", "char"]
PresetName = Literal["default", "paraphrase", "ocr", "pair"]

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class AlignSettings(msgspec.Struct, frozen=True, kw_only=True):
    """An option that is left unset takes the preset's value."""

    preset: PresetName = "default"
    min_words: Annotated[int, msgspec.Meta(ge=1, le=10**9)] | None = None
    unit: Unit | None = None
    ngram: Annotated[int, msgspec.Meta(ge=1, le=100)] | None = None
    series: str | None = None
    within: bool = False
    max_copies: Annotated[int, msgspec.Meta(ge=2, le=10**6)] = 30
    context: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    min_bilateral_overlap: Share | None = None
    min_unilateral_overlap: Share | None = None
    max_gap: Count | None = None
    min_pair_shingles: Count | None = None
    check_overmatch: bool | None = None
    max_doc_shingles_matches: Count | None = None
    max_doc_percent_matches: Share | None = None
    min_doc_length_match_test: Count | None = None

    @property
    def symbols(self) -> Literal["word", "char"]:
        """What is matched: the `unit`, or the preset's."""
        return self.unit or ("char" if self.preset == "ocr" else "word")

    def word_rules(self, text: TextSettings) -> WordRules:
        return WordRules(text, splits_long_words=self.symbols == "char")
