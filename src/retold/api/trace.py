"""`retold.trace`: finds the reprints of each text, and which was copied from which."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.api.references import compared_sets
from retold.api.scale import job_for, scale_of
from retold.classic.pair import text_defaults
from retold.options.given import Options
from retold.options.keywords import takes
from retold.passages.corpus import BYTES_PER_CHARACTER, expect_field, read_corpus
from retold.passages.pipeline import find_passages
from retold.passages.presets import PRESETS, preset_for
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.reprints.page import VIEWS
from retold.reprints.pipeline import trace_passages
from retold.reprints.settings import SHORTEST_PASSAGE, TraceSettings
from retold.results.reprints import Reprints
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.TRACE)
def trace(documents: Collection, **options: Unpack[typed.Trace]) -> Reprints:
    """Find the reprints of each text, and work out which was copied from which.

    Returns `Reprints`, a sequence of `Printing` rows. The printings of one text form a family.

    Args:
        documents: Dated pages or articles, in any form that `align` takes.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    given = Options(options, jobs.TRACE)
    settings, reading = given.settings(TraceSettings), given.settings(ReadSettings)
    # `min_words` may lower the aligner's minimum but never raises it, because shorter passages
    # still help to complete a printing.
    min_words = settings.min_words or SHORTEST_PASSAGE
    is_lower = min_words < PRESETS[settings.preset].min_words
    aligning = AlignSettings(preset=settings.preset, min_words=min_words if is_lower else None)
    text = given.settings(TextSettings, **text_defaults(aligning))
    inputs = compared_sets(documents, None, reading)[0]
    sets = [inputs, None, Documents(given.values.get("ignore", []), "ignore", reading)]
    given.refuse_unused_reading(*sets)

    preset, intake = preset_for(aligning), Intake()
    job = job_for(scale_of(given), sets, [text, settings], BYTES_PER_CHARACTER[preset.unit])
    with job.resumable():
        corpus = read_corpus(job, sets, aligning.word_rules(text), preset.unit, None, intake)
        if settings.series:
            expect_field(corpus, "series", settings.series)
        if settings.date_field != "date":
            expect_field(corpus, "date_field", settings.date_field)
        trees = trace_passages(find_passages(job, corpus, preset, aligning), settings)
    return Reprints(trees, settings, text, intake=intake, views=VIEWS)
