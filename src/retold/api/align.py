"""`retold.align`: finds the passages that documents share."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from retold.api import jobs
from retold.api.models import model_for
from retold.api.references import compared_sets, only_index
from retold.api.scale import job_for, scale_of
from retold.classic.pair import preset_with_limits, text_defaults
from retold.model.errors import SettingsError
from retold.options.given import Options
from retold.options.keywords import takes
from retold.passages.corpus import BYTES_PER_CHARACTER, read_corpus
from retold.passages.listed_pairs import ListedPair, listed_pairs, resolve
from retold.passages.pipeline import find_passages
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.passages.page import VIEWS
from retold.results.alignment import Alignment
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.ALIGN)
def align(documents: Collection, **options: Unpack[typed.Align]) -> Alignment:
    """Find the passages that documents share: copied, quoted or reworded.

    Returns an `Alignment`, which is a sequence of `Passage` rows.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list of
    these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other, or with `against`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    given = Options(options, jobs.ALIGN)
    against, against_field = given["against"], given["against_field"]
    rest = {name: value for name, value in given.values.items() if name != "against"}
    # An index can be searched without reading all its texts, if its settings suit this call.
    if (index := only_index(against)) is not None and index._accepts_query_options(rest):
        return index.query(documents, **given.arguments_for(jobs.INDEX_QUERY))
    settings = given.settings(AlignSettings)
    text = given.settings(TextSettings, **text_defaults(settings))
    reading = given.settings(ReadSettings)
    scale, listed = scale_of(given), _listed(given["only_pairs"])

    inputs, references, shared_ids = compared_sets(documents, against, reading, against_field)
    sets = [inputs, references, Documents(given.values.get("ignore", []), "ignore", reading)]
    given.refuse_unused_reading(*sets)

    model = model_for(given, settings.preset)
    preset, rules, intake = preset_with_limits(settings, model), settings.word_rules(text), Intake()
    # A model that is a Python object may differ from that of an earlier run. A random name keeps
    # the job from resuming that run's work.
    model_name = model and (model.name or secrets.token_hex())
    job = job_for(
        scale, sets, [text, settings, listed, model_name], BYTES_PER_CHARACTER[preset.unit]
    )
    with job.resumable():
        corpus = read_corpus(job, sets, rules, preset.unit, settings.series, intake)
        corpus = replace(corpus, shared_ids=shared_ids)
        pairs = None if listed is None else resolve(listed, corpus, intake.skipped)
        passages = find_passages(job, corpus, preset, settings, pairs)
    count = None if pairs is None else len(pairs)
    return Alignment(passages, settings, text, count, intake=intake, views=VIEWS)


def _listed(only_pairs: Any) -> list[ListedPair] | None:
    if only_pairs is None:
        return None
    if isinstance(only_pairs, os.PathLike):
        return listed_pairs(Path(only_pairs))
    if isinstance(only_pairs, str) or not isinstance(only_pairs, Iterable):
        raise SettingsError("only_pairs takes a Path, or pairs of ids such as [('a', 'b')].")
    return listed_pairs(only_pairs)
