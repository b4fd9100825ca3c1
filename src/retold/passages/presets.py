"""Defines the presets, and applies the user's options to them. `rules.py` explains the
constants."""

from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.passages.evidence.extension import extended_seeds
from retold.passages.evidence.meaning import similar_sentences
from retold.passages.rules import (
    NEVER_WHOLE,
    Extension,
    Joining,
    Preset,
    Seeding,
    Summary,
    WholeText,
)
from retold.passages.settings import AlignSettings

_LETTERS_PER_WORD = 4

DEFAULT = Preset(
    unit="word",
    stem=None,
    min_words=7,
    evidence=(extended_seeds,),
    seeding=Seeding(shortest=3, longest=7, selectivity=8.0, low_surprise=23.5),
    extension=Extension(
        scale=1.0, break_cost=3.5, skip_cost=0.9, shift_cost=1.8, back_cost=3.0, reach=12,
        x_drop=20.0, margin=4.0, min_score=28.0, x_drop_share=0.4, sure_run=7,
        min_score_per_symbol=2.1,
    ),
    joining=Joining(a_gap=30, b_gap=30, max_move=40, join_cost=16.0, gap_cost=0.3),
    min_score=38.0,
)  # fmt: skip

PARAPHRASE = Preset(
    unit="word",
    stem="english",
    min_words=25,
    evidence=(extended_seeds,),
    seeding=Seeding(shortest=2, longest=5, selectivity=0.0, low_surprise=15.0),
    extension=Extension(
        scale=0.9, break_cost=1.5, skip_cost=0.6, shift_cost=1.0, back_cost=0.5, reach=12,
        x_drop=16.0, x_drop_share=0.5, margin=2.0, min_score=16.0, sure_run=25, prefilters=True,
        lone_score=28.0, near=(150, 640),
    ),
    joining=Joining(a_gap=40, b_gap=50, max_move=200, join_cost=20.0, gap_cost=0.2),
    min_score=44.0,
    snap=8,
    summary=Summary(
        Joining(a_gap=30, b_gap=500, max_move=2000, join_cost=10.0, gap_cost=0.0),
        min_score=80.0, max_part_share=0.85, max_part_length=120,
    ),
    best_source_only=True,
)  # fmt: skip

OCR = Preset(
    unit="char",
    stem=None,
    min_words=7,
    evidence=(extended_seeds,),
    seeding=Seeding(shortest=6, longest=20, selectivity=14.0, low_surprise=20.0),
    extension=Extension(
        scale=0.35, break_cost=0.7, skip_cost=0.8, shift_cost=3.0, back_cost=3.0, reach=10,
        x_drop=16.0, margin=4.0, min_score=18.0, x_drop_share=0.6, sure_run=30, prefilters=True,
        lone_score=16.0, near=(1000, 1000),
    ),
    joining=Joining(a_gap=150, b_gap=150, max_move=180, join_cost=18.0, gap_cost=0.04),
    min_score=45.0,
)  # fmt: skip

MEANING = PARAPHRASE._replace(further_evidence=similar_sentences, min_further_words=10)

PRESETS = {"default": DEFAULT, "paraphrase": PARAPHRASE, "ocr": OCR, "meaning": MEANING}


def preset_for(settings: AlignSettings) -> Preset:
    """The preset that `settings` name, adjusted to their `unit`, `min_words` and `ngram`."""
    if settings.preset == "pair":
        return _fixed_shingles(settings)
    named = PRESETS[settings.preset]
    if named.further_evidence and settings.unit == "char":
        raise SettingsError(
            Option("preset", settings.preset), " matches words, so leave out ", Option("unit"), "."
        )
    # Costs for words make no sense for letters, so another unit brings its own.
    preset = (
        named if settings.symbols == named.unit else OCR if settings.unit == "char" else DEFAULT
    )
    min_words = settings.min_words or named.min_words
    symbols_per_word = _LETTERS_PER_WORD if preset.unit == "char" else 1
    sure_run = min(preset.extension.sure_run, min_words * symbols_per_word)
    longest = max(min(preset.seeding.longest, sure_run), settings.ngram or 1)
    shortest = settings.ngram or min(preset.seeding.shortest, longest)
    # A minimum that the user gives holds for whole texts too.
    inside, both, share = NEVER_WHOLE if settings.min_words else named.whole
    # Three words may have as few as six letters.
    whole = WholeText(inside * symbols_per_word, both * min(symbols_per_word, 2), share)
    seeding = preset.seeding._replace(
        shortest=shortest,
        longest=longest,
        whole=whole.of_both and max(whole.of_both, shortest),
    )
    extension = preset.extension._replace(sure_run=sure_run, whole=whole)
    # A user who asks for shorter runs expects those of the commonest words too.
    if longest < preset.seeding.longest:
        seeding, extension = (
            seeding._replace(low_surprise=0.0),
            extension._replace(min_score_per_symbol=0.0),
        )
    return preset._replace(
        stem=named.stem,
        min_words=min_words,
        min_further_words=settings.min_words or named.min_further_words,
        seeding=seeding,
        extension=extension,
    )


def _fixed_shingles(settings: AlignSettings) -> Preset:
    """The preset `pair`: shingles of one length and no joining. The caller supplies the
    evidence."""
    usual = DEFAULT.seeding.shortest * (_LETTERS_PER_WORD if settings.unit == "char" else 1)
    length = settings.ngram or usual
    return DEFAULT._replace(
        unit=settings.symbols,
        min_words=settings.min_words or 1,
        evidence=(),
        seeding=Seeding(length, length, 0.0),
        joins=False,
    )
