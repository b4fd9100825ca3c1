"""The options of `align`."""

from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from retold.model.option import OptionSpec
from retold.text.settings import NGRAM, UNIT, ShingleLength, TextSettings, Unit

if TYPE_CHECKING:
    from retold.text.rules import WordRules

PresetName = Literal["default", "paraphrase", "ocr", "meaning", "pair"]

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


def _limit(help: str) -> OptionSpec:
    """Declares one of PAIR's limits. They are set from Python or a settings file, and have no
    flag."""
    return OptionSpec(help, flag=False)


class AlignSettings(msgspec.Struct, frozen=True, kw_only=True):
    """An option that is left unset takes the preset's value."""

    preset: Annotated[
        PresetName,
        OptionSpec(
            "The kind of reuse to look for: default (quotation and light editing), paraphrase, "
            "ocr (misread text), meaning (rewording and translation) or pair (PAIR's rules)."
        ),
    ] = "default"
    min_words: Annotated[
        Annotated[int, Meta(ge=1, le=10**9)] | None,
        OptionSpec(
            "Leave out passages with fewer words than this on their shorter side. "
            "Default: 7, or 25 for paraphrase."
        ),
    ] = None
    min_similarity: Annotated[
        Share, OptionSpec("Leave out passages with a lower similarity than this, from 0 to 1.")
    ] = 0.0
    unit: Annotated[Unit | None, UNIT] = None
    ngram: Annotated[ShingleLength | None, NGRAM] = None
    series: Annotated[
        str | None,
        OptionSpec("Do not compare documents that have the same value in this field.", "FIELD"),
    ] = None
    within: Annotated[bool, OptionSpec("Also find passages repeated inside one document.")] = False
    max_copies: Annotated[
        int,
        Meta(ge=2, le=10**6),
        OptionSpec(
            "List every pair of a passage's copies if it has up to this many. "
            "If it has more, pair each copy with only a few."
        ),
    ] = 30
    context: Annotated[
        int,
        Meta(ge=0, le=10**9),
        OptionSpec("Show this many characters of the text before and after each passage."),
    ] = 0
    show_field: Annotated[
        tuple[str, ...],
        OptionSpec("Show this metadata field of both documents in the rows and report.", "FIELD"),
    ] = ()
    min_bilateral_overlap: Annotated[
        Share | None, _limit("Require this share of a passage's shingles to be on both sides.")
    ] = None
    min_unilateral_overlap: Annotated[
        Share | None, _limit("Require this share of each side's shingles to be on the other.")
    ] = None
    max_gap: Annotated[
        Count | None, _limit("Allow at most this many unmatched shingles in a row.")
    ] = None
    min_pair_shingles: Annotated[
        Count | None, _limit("Leave out passages with fewer shared shingles than this.")
    ] = None
    check_overmatch: Annotated[
        bool | None, _limit("Flag two documents that share too much as duplicates, and skip them.")
    ] = None
    max_doc_shingles_matches: Annotated[
        Count | None, _limit("Flag two documents that share more shingles than this.")
    ] = None
    max_doc_percent_matches: Annotated[
        Share | None, _limit("Flag two documents if either shares more than this, from 0 to 1.")
    ] = None
    min_doc_length_match_test: Annotated[
        Count | None, _limit("Never flag a document that has fewer shingles than this.")
    ] = None

    @property
    def symbols(self) -> Literal["word", "char"]:
        """The unit that is matched: `unit` if it is given, and otherwise the preset's."""
        return self.unit or ("char" if self.preset == "ocr" else "word")

    def word_rules(self, text: TextSettings) -> "WordRules":
        from retold.text.rules import WordRules  # needs NumPy, which --help does without

        return WordRules(text, splits_long_words=self.symbols == "char")
