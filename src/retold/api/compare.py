"""`retold.compare`: compares two texts, with the aligner or with one of the classic methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import msgspec
import numpy as np

from retold.api import jobs
from retold.api.models import model_for
from retold.classic.methods import METHODS
from retold.classic.pair import preset_with_limits, text_defaults
from retold.classic.sequences import Reading, from_texts
from retold.classic.settings import TokenSettings
from retold.model.document import Document
from retold.model.errors import SettingsError
from retold.model.problems import Message, Option
from retold.options.given import Options
from retold.options.keywords import takes
from retold.options.shared import PAIR_LIMITS
from retold.passages.corpus import corpus_of_two, read_corpus
from retold.passages.finishing import measure
from retold.passages.pipeline import find_passages
from retold.passages.records import FLAGGED, PASSAGE
from retold.passages.settings import AlignSettings
from retold.passages.table import gather
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.passages.page import VIEWS
from retold.results.comparison import Comparison
from retold.runtime.job import Job
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed

_ALL_METHOD_OPTIONS = {name for options in jobs.METHOD_OPTIONS.values() for name in options}


@takes(jobs.COMPARE)
def compare(
    a: Collection,
    b: Collection,
    method: jobs.Method | None = None,
    **options: Unpack[typed.Compare],
) -> Comparison:
    """Find what two texts share, and how much of each text that covers.

    Returns a `Comparison`: a sequence of `Match` rows, with the shares in `containment_a` and
    `containment_b`.

    Args:
        a: A text, a `Path` or a `Document`. For "shingles" and "tiles" it is the needle, the
            text that is searched for.
        b: The other text.
        method: How to match.
            "passages", the default, works as `align` does, with `preset` and `min_words`.
            "shingles" works as `shingle_cloud` does, with `ngram`, `min_ones` and `max_zeros`.
            "tiles" works as `tile` does, with `min_tile`.
            "regions" works as `regions` does, with `num_mismatches` and `continuous_pairs`.
    """
    given = Options({"method": method, **options}, jobs.COMPARE)
    method = given["method"]
    if (
        of_other_methods := given.values.keys()
        & _ALL_METHOD_OPTIONS - jobs.METHOD_OPTIONS[method].keys()
    ):
        first, *others = (
            name for name, table in jobs.METHOD_OPTIONS.items() if min(of_other_methods) in table
        )
        named = Option("method", first), *(f" or {other}" for other in others)
        raise SettingsError(f"{min(of_other_methods)} applies only to ", *named, ".")
    if method != "passages":
        given.refuse(PAIR_LIMITS, Message("applies only to ", Option("method", "passages")))
    aligning = given.settings(AlignSettings) if method == "passages" else AlignSettings()
    defaults = text_defaults(aligning) | {"delete_punctuation": method == "regions"}
    text, reading = given.settings(TextSettings, **defaults), given.settings(ReadSettings)
    sides, intake = [Documents(a, "A", reading), Documents(b, "B", reading)], Intake()
    ignored = Documents(given.values.get("ignore", []), "ignore", reading)
    given.refuse_unused_reading(*sides, ignored)
    documents = [_document(a, "a", sides[0], intake), _document(b, "b", sides[1], intake)]

    job = Job.in_memory(given.workers())
    if method == "passages":
        preset, rules = (
            preset_with_limits(aligning, model_for(given, aligning.preset)),
            aligning.word_rules(text),
        )
        sets = [Documents(document, document.place.upper(), reading) for document in documents]
        corpus = read_corpus(job, [*sets, ignored], rules, preset.unit, None, intake)
        passages = find_passages(job, corpus, preset, aligning)
        return Comparison(passages, aligning, text, method, {}, intake=intake, views=VIEWS)
    unit = given.settings(TokenSettings).unit
    texts = [document.text for document in documents]
    sequences = from_texts(texts, Reading(WordRules(text), by_character=unit == "char"))
    assert sequences.tokens is not None
    kind, match = METHODS[method]
    ranges = match(sequences, settings := given.settings(kind))
    # A classic method's matches are stored as passages, so that the aligner's views can show them.
    corpus = corpus_of_two(job, documents, sequences.tokens)
    rows = np.zeros(len(ranges.a_start), PASSAGE)
    rows["b"], rows["a_start"], rows["a_end"] = 1, ranges.a_start, ranges.a_end
    rows["b_start"], rows["b_end"] = ranges.b_start, ranges.b_end
    measure(corpus.segments, rows)
    found = job.put("passages", {"passages": rows, "flagged": np.empty(0, FLAGGED)})
    passages = gather(job, corpus, [found], 0, "range")
    used = {"unit": unit, **{n: getattr(settings, n) for n in jobs.METHOD_OPTIONS[method]}}
    return Comparison(
        passages, aligning, text, method, used, *ranges[4:], intake=intake, views=VIEWS
    )


def _document(value: Collection, side: str, read: Documents, intake: Intake) -> Document:
    document = read.only(intake)
    # Each side gets a different `place`, so that a file can be compared with itself.
    name = side if isinstance(value, str) else document.id
    return msgspec.structs.replace(document, id=name, place=side)
