"""`retold.compare`."""

from pathlib import Path
from typing import Any, Unpack

import msgspec
import numpy as np

from retold.api.comparison import Comparison
from retold.api.options import AlignOptions, Options
from retold.classic import methods
from retold.classic.cloud import CloudSettings
from retold.classic.methods import Method, MethodSettings, Ranges
from retold.classic.regions import RegionSettings
from retold.classic.sequences import Reading, Sequences, from_texts
from retold.model.arrays import Records
from retold.model.document import Document
from retold.model.errors import SettingsError
from retold.passages.aligner import find_passages, measured
from retold.passages.corpus import Corpus, load_corpus
from retold.passages.pieces import PIECE
from retold.passages.presets import PresetName
from retold.passages.search import Found
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection, Documents, only_document
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.passages.comparison import CompareRun
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

_OPTIONS_OF = {
    "passages": ("preset", "min_words", "ngram", "ignore"),
    "shingles": ("ngram", "min_ones", "max_zeros"),
    "tiles": ("min_tile",),
    "regions": ("num_mismatches", "continuous_pairs"),
}
_METHOD_OPTIONS = {name for names in _OPTIONS_OF.values() for name in names}
OPTION_NAMES = frozenset({"method", *_METHOD_OPTIONS, *AlignOptions.__annotations__})


def compare(
    a: Collection,
    b: Collection,
    method: Method | None = None,
    *,
    preset: PresetName | None = None,
    min_words: int | None = None,
    ignore: Collection = None,
    min_ones: int | None = None,
    max_zeros: int | None = None,
    min_tile: int | None = None,
    num_mismatches: int | None = None,
    continuous_pairs: int | None = None,
    config: Path | None = None,
    **options: Unpack[AlignOptions],
) -> Comparison:
    """Find what two texts share, and how much of each that is.

    Args:
        a: A text, a `Path` or a `Document`. For "shingles" and "tiles" it is the needle.
        b: The other text.
        method: "passages" as `align` finds them, with its `preset` and `min_words`; "shingles" as
            `shingle_cloud` does, with its `ngram`, `min_ones` and `max_zeros`; "tiles" as `tile`
            does, with `min_tile`; or "regions", with `num_mismatches` and `continuous_pairs`.
        ignore: For "passages", template text that never counts.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: The reading and text options.
    """
    arguments = {
        "method": method,
        "preset": preset,
        "min_words": min_words,
        "ignore": ignore,
        "min_tile": min_tile,
        "min_ones": min_ones,
        "max_zeros": max_zeros,
        "num_mismatches": num_mismatches,
        "continuous_pairs": continuous_pairs,
    }
    given = Options({**arguments, **options}, config, OPTION_NAMES)
    choice = given.settings(MethodSettings)
    if foreign := given.values.keys() & _METHOD_OPTIONS - {*_OPTIONS_OF[choice.method]}:
        owners = [name for name, own in _OPTIONS_OF.items() if min(foreign) in own]
        raise SettingsError(f"{min(foreign)} applies only to --method {' or '.join(owners)}.")
    aligning = given.settings(AlignSettings) if choice.method == "passages" else AlignSettings()
    given.values = aligning.text_defaults() | given.values
    given.values["delete_punctuation"] = choice.method == "regions"
    text, reading, intake = given.settings(TextSettings), given.settings(ReadSettings), Intake()
    documents = [_document(a, "a", reading, intake), _document(b, "b", reading, intake)]

    if choice.method == "passages":
        templates = Documents(given.values.get("ignore", []), "ignore", reading).readings()
        sets = documents[:1], documents[1:], intake.admit(templates)
        corpus = load_corpus(*sets, aligning.word_rules(text), given.workers())
        passages = find_passages(corpus, aligning, None, given.workers())
        return Comparison(
            CompareRun(passages, aligning, text, intake, None, "passages", {}, None, False)
        )
    texts = [document.text for document in documents]
    sequences = from_texts(texts, Reading(WordRules(text), by_character=choice.unit == "char"))
    assert sequences.tokens is not None
    ranges, settings = _matched(sequences, choice, given)
    corpus = Corpus(documents, sequences.tokens, range(1), range(1, 2), range(2, 2))
    passages = measured(corpus, Found(_pieces(ranges, int(sequences.bounds[1]))), "range")
    used = {"unit": choice.unit, **{n: getattr(settings, n) for n in _OPTIONS_OF[choice.method]}}
    return Comparison(
        CompareRun(passages, aligning, text, intake, None, choice.method, used, *ranges[4:])
    )


def _document(value: Collection, side: str, settings: ReadSettings, intake: Intake) -> Document:
    document = only_document(value, side.upper(), settings, intake)
    # With a place of its own, a file may be compared with itself.
    name = side if isinstance(value, str) else document.id
    return msgspec.structs.replace(document, id=name, place=side)


def _matched(sequences: Sequences, choice: MethodSettings, given: Options) -> tuple[Ranges, Any]:
    """Also returns the settings that applied."""
    if choice.method == "tiles":
        return methods.by_tiles(sequences, choice.min_tile), choice
    if choice.method == "shingles":
        cloud = given.settings(CloudSettings)
        return methods.by_shingles(sequences, cloud), cloud
    regions = given.settings(RegionSettings)
    return methods.by_regions(sequences, regions), regions


def _pieces(ranges: Ranges, b_origin: int) -> Records:
    pieces = np.zeros(len(ranges.a_start), PIECE)
    pieces["b"], pieces["a_start"], pieces["a_end"] = 1, ranges.a_start, ranges.a_end
    pieces["b_start"], pieces["b_end"] = ranges.b_start + b_origin, ranges.b_end + b_origin
    return pieces
