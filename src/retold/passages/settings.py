"""The options of `align`, and the aligner's constants that follow from them."""

from typing import Annotated

import msgspec

from retold.passages.presets import DEFAULT, OCR, PRESETS, Preset, PresetName, Unit

_LETTERS_A_WORD = 4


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

    def constants(self) -> Preset:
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
        return preset._replace(
            stem=named.stem,
            min_words=min_words,
            seeding=preset.seeding._replace(shortest=shortest, longest=longest),
            extension=preset.extension._replace(sure_run=sure_run),
        )
