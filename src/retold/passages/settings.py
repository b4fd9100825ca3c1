"""The options of `align`, and the aligner's constants that follow from them."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta

from retold.model.option import Option
from retold.passages.presets import (
    DEFAULT,
    NEVER_WHOLE,
    NO_LIMITS,
    OCR,
    PAIR,
    PAIR_GROWTH,
    PAIR_OVERMATCH,
    PAIR_WORDS,
    PRESETS,
    WHOLE_WORDS,
    Growth,
    Overmatch,
    Preset,
    PresetName,
    Seeding,
    Unit,
    WholeText,
)
from retold.text.settings import NGRAM, UNIT, ShingleLength, TextSettings

if TYPE_CHECKING:
    from retold.text.rules import WordRules

_LETTERS_A_WORD = 4

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=10**12)]


def _limit(help: str) -> Option:
    """PAIR's limits have no flags."""
    return Option(help, flag=False)


class AlignSettings(msgspec.Struct, frozen=True, kw_only=True):
    """An option that is left unset takes the preset's value."""

    preset: Annotated[
        PresetName, Option("default (quotation, light editing), paraphrase, ocr or pair.")
    ] = "default"
    min_words: Annotated[
        Annotated[int, Meta(ge=1, le=10**9)] | None,
        Option("The fewest words on a passage's shorter side. Default: 7, or 25 for paraphrase."),
    ] = None
    unit: Annotated[Unit | None, UNIT] = None
    ngram: Annotated[ShingleLength | None, NGRAM] = None
    series: Annotated[
        str | None, Option("Skip pairs with the same value in this field.", "FIELD")
    ] = None
    within: Annotated[bool, Option("Also find repeats inside one document.")] = False
    max_copies: Annotated[
        int,
        Meta(ge=2, le=10**6),
        Option("Link all copies up to this many, and beyond it each to a few."),
    ] = 30
    context: Annotated[
        int, Meta(ge=0, le=10**9), Option("Add this many characters before and after each side.")
    ] = 0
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

    def text_defaults(self) -> dict[str, Any]:
        """The preset's word rules, for where the user gives none."""
        return {"stem": PRESETS[self.preset].stem, **(PAIR_WORDS if self.preset == "pair" else {})}

    def word_rules(self, text: TextSettings) -> "WordRules":
        from retold.text.rules import WordRules  # needs NumPy, which --help does without

        return WordRules(text, splits_long_words=self.constants().unit == "char")

    def constants(self) -> Preset:
        preset = self._pair() if self.preset == "pair" else self._scored()
        return preset._replace(overmatch=self._overmatch())

    def limits(self) -> Growth | None:
        """Under the other presets, those of PAIR's limits that are given."""
        if self.preset == "pair" or not (given := self._growth()):
            return None
        in_words = self.ngram if self._scored().unit == "word" else None
        return NO_LIMITS._replace(**given, shingle=in_words or NO_LIMITS.shingle)

    def _scored(self) -> Preset:
        named = PRESETS[self.preset]
        # Costs for words make no sense for letters, so another unit brings its own.
        preset = (
            named if self.unit in (None, named.unit) else OCR if self.unit == "char" else DEFAULT
        )
        min_words = self.min_words or named.min_words
        symbols_a_word = _LETTERS_A_WORD if preset.unit == "char" else 1
        sure_run = min(preset.extension.sure_run, min_words * symbols_a_word)
        longest = max(min(preset.seeding.longest, sure_run), self.ngram or 1)
        shortest = self.ngram or min(preset.seeding.shortest, longest)
        # A minimum that the user gives holds for whole texts too.
        inside, both, share = NEVER_WHOLE if self.min_words else WHOLE_WORDS
        # Three words may have as few as six letters.
        whole = WholeText(inside * symbols_a_word, both * min(symbols_a_word, 2), share)
        least_seed = whole.of_both and max(whole.of_both, shortest)
        return preset._replace(
            min_words=min_words,
            seeding=preset.seeding._replace(shortest=shortest, longest=longest, whole=least_seed),
            extension=preset.extension._replace(sure_run=sure_run, whole=whole),
        )

    def _pair(self) -> Preset:
        symbols_a_word = _LETTERS_A_WORD if self.unit == "char" else 1
        shingle = self.ngram or PAIR_GROWTH.shingle * symbols_a_word
        return PAIR._replace(
            unit=self.unit or PAIR.unit,
            min_words=self.min_words or PAIR.min_words,
            seeding=Seeding(shingle, shingle, 0.0),
            growth=PAIR_GROWTH._replace(**self._growth(), shingle=shingle),
        )

    def _growth(self) -> dict[str, Any]:
        return _given(
            bilateral=self.min_bilateral_overlap,
            unilateral=self.min_unilateral_overlap,
            max_gap=self.max_gap,
            least_shared=self.min_pair_shingles,
        )

    def _overmatch(self) -> Overmatch | None:
        given = _given(
            shingles=self.max_doc_shingles_matches,
            share=self.max_doc_percent_matches,
            shortest_text=self.min_doc_length_match_test,
        )
        usual = self.preset == "pair" or bool(given)
        checks = usual if self.check_overmatch is None else self.check_overmatch
        return PAIR_OVERMATCH._replace(**given) if checks else None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
