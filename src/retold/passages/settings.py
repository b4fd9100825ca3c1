"""The options of `align`, and the aligner's constants that follow from them."""

from typing import Annotated, Any

import msgspec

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
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

_LETTERS_A_WORD = 4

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

    def text_defaults(self) -> dict[str, Any]:
        """The preset's word rules, for where the user gives none."""
        return {"stem": PRESETS[self.preset].stem, **(PAIR_WORDS if self.preset == "pair" else {})}

    def word_rules(self, text: TextSettings) -> WordRules:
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
