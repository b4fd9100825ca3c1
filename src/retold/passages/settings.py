"""The options of `align`."""

from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec
from retold.text.settings import NGRAM, UNIT, ShingleLength, TextSettings

if TYPE_CHECKING:
    from retold.text.rules import WordRules

Unit = Literal["word", "char"]
PresetName = Literal["default", "paraphrase", "ocr", "meaning", "pair"]

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


def _limit(help: str) -> OptionSpec:
    """PAIR's limits have no flags."""
    return OptionSpec(help, flag=False)


class AlignSettings(msgspec.Struct, frozen=True, kw_only=True):
    """An option that is left unset takes the preset's value."""

    preset: Annotated[
        PresetName,
        OptionSpec("default (quotation, light editing), paraphrase, ocr, meaning or pair."),
    ] = "default"
    min_words: Annotated[
        Annotated[int, Meta(ge=1, le=10**9)] | None,
        OptionSpec(
            "The fewest words on a passage's shorter side. Default: 7, or 25 for paraphrase."
        ),
    ] = None
    min_similarity: Annotated[
        Share, OptionSpec("Leave out passages whose two sides are less alike, from 0 to 1.")
    ] = 0.0
    unit: Annotated[Unit | None, UNIT] = None
    ngram: Annotated[ShingleLength | None, NGRAM] = None
    series: Annotated[
        str | None, OptionSpec("Skip pairs with the same value in this field.", "FIELD")
    ] = None
    within: Annotated[bool, OptionSpec("Also find repeats inside one document.")] = False
    max_copies: Annotated[
        int,
        Meta(ge=2, le=10**6),
        OptionSpec("Link all copies up to this many, and beyond it each to a few."),
    ] = 30
    context: Annotated[
        int,
        Meta(ge=0, le=10**9),
        OptionSpec("Add this many characters before and after each side, in rows and reports."),
    ] = 0
    show_field: Annotated[
        tuple[str, ...],
        OptionSpec("Add this field of both documents to the rows and the report.", "FIELD"),
    ] = ()
    min_bilateral_overlap: Annotated[
        Share | None, _limit("The least share of two ranges' shingles that is in both.")
    ] = None
    min_unilateral_overlap: Annotated[
        Share | None, _limit("The least share of each range's shingles that is in both.")
    ] = None
    max_gap: Annotated[Count | None, _limit("The most shingles missing in a row.")] = None
    min_pair_shingles: Annotated[Count | None, _limit("The fewest shared shingles.")] = None
    check_overmatch: Annotated[
        bool | None, _limit("Flag documents that share too much, and do not align them.")
    ] = None
    max_doc_shingles_matches: Annotated[Count | None, _limit("Too much, in shingles.")] = None
    max_doc_percent_matches: Annotated[Share | None, _limit("Too much, as a share.")] = None
    min_doc_length_match_test: Annotated[
        Count | None, _limit("A text with fewer shingles is never flagged.")
    ] = None

    @property
    def symbols(self) -> Literal["word", "char"]:
        """What is matched: the `unit`, or the preset's."""
        return self.unit or ("char" if self.preset == "ocr" else "word")

    def word_rules(self, text: TextSettings) -> "WordRules":
        from retold.text.rules import WordRules  # needs NumPy, which --help does without

        return WordRules(text, splits_long_words=self.symbols == "char")
