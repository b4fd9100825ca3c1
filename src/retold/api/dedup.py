"""`retold.dedup`: finds near-duplicate documents, and chooses which to keep."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.api.earlier import earlier_records
from retold.api.references import compared_sets
from retold.api.scale import job_for, scale_of
from retold.duplicates.minhash import Banding
from retold.duplicates.pipeline import find_duplicates
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import Shingling
from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.collection import Collection
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.duplicates.page import VIEWS
from retold.results.duplicates import Duplicates, DuplicatesAfter
from retold.results.sources import Sources
from retold.text.settings import ShingleSettings, TextSettings

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.DEDUP)
def dedup(documents: Collection, **options: Unpack[typed.Dedup]) -> Duplicates:
    """Find the documents that are near-duplicates, and choose one of each group to keep.

    Returns `Duplicates`, with a `Member` row for each document in a group. Its `keep_mask` and
    `write_kept` give the documents to keep.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list of
    these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other. With `against`, a document is dropped
            only if it matches one of those. With `after`, it is dropped if it matches one of
            those or another input.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    given = Options(options, jobs.DEDUP)
    settings, shingling = given.settings(DedupSettings), given.settings(ShingleSettings)
    text, reading = given.settings(TextSettings), given.settings(ReadSettings)
    scale = scale_of(given)
    after = given["after"]
    for other in ("against", "transitive") if after is not None else ():
        if settings.transitive if other == "transitive" else other in given.values:
            raise SettingsError(Option("after"), " and ", Option(other), " cannot be combined.")
    if settings.transitive and "against" in given.values:
        raise SettingsError(
            Option("against"),
            " does not compare the inputs, so ",
            Option("transitive", True),
            " cannot apply.",
        )
    by_minhash = settings.method == "minhash"
    banding = Banding.for_threshold(settings.jaccard_threshold) if by_minhash else None

    signs, columns = not settings.no_symbols, given["against_field"]
    rules = Shingling(text, shingling, banding, signs, settings.preferred_column, reading.id_field)

    inputs, references, shared_ids = compared_sets(
        documents, given["against"], reading, columns if after is None else None, deletes=True
    )
    if after is not None:
        earlier = earlier_records(after, inputs, reading, rules, settings)
        references = earlier.as_references(columns).split_by(inputs)[0]
    given.refuse_unused_reading(inputs, references)

    sets, intake = [inputs, references], Intake()
    job = job_for(scale, sets, [rules, settings], rules.min_bytes_per_character)
    with job.resumable():
        corpus, search = find_duplicates(job, sets, rules, settings, intake, after is not None)
        if isinstance(search, Search):
            search.share(shared_ids)
        groups = search.groups()
    sources = Sources(corpus, inputs, references)
    against = None if corpus.references is None else len(corpus.references)
    facts = search, sources, settings, text, shingling, banding, job
    return (Duplicates if after is None else DuplicatesAfter)(
        groups, corpus.ids, len(corpus.inputs), against, *facts, intake=intake, views=VIEWS
    )
