"""`retold.dedup`."""

from pathlib import Path
from typing import Unpack

from retold.api.duplicates import Duplicates
from retold.api.options import JobOptions, Options
from retold.duplicates.corpus import load_corpus
from retold.duplicates.groups import Groups
from retold.duplicates.minhash import Banding
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings, MeasureName, MethodName, Preference
from retold.errors import SettingsError
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.reports.duplicates.run import DedupRun
from retold.reports.duplicates.sources import Sources
from retold.text.settings import TextSettings
from retold.text.shingles import ShingleSettings

OPTION_NAMES = frozenset({"against", *DedupSettings.__struct_fields__, *JobOptions.__annotations__})


def dedup(
    documents: Collection,
    *,
    against: Collection = None,
    threshold: float | None = None,
    measure: MeasureName | None = None,
    method: MethodName | None = None,
    prefer: Preference | None = None,
    transitive: bool | None = None,
    max_pairs: int | None = None,
    config: Path | None = None,
    **options: Unpack[JobOptions],
) -> Duplicates:
    """Find the documents that are near-duplicates, and choose one of each group to keep.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list
    of these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other, or with `against`.
        against: A reference set. A document is then dropped only for matching one of these.
        threshold: The least similarity of a match: 0.8.
        measure: "jaccard", "dice", or "containment" of the smaller set of shingles in the larger.
        method: "exact", or "minhash", which may miss a few pairs.
        prefer: Keep the "first" document of a group, or the "longest".
        transitive: Let a chain of matches form one group, however unlike its ends are.
        max_pairs: The most rows that the result's `pairs` may have: 10 million.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: The reading and text options, and `threads`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    arguments = {
        "against": against,
        "threshold": threshold,
        "measure": measure,
        "method": method,
        "prefer": prefer,
        "transitive": transitive,
        "max_pairs": max_pairs,
    }
    given = Options({**arguments, **options}, config, OPTION_NAMES)
    settings, shingling = given.settings(DedupSettings), given.settings(ShingleSettings)
    text, reading = given.settings(TextSettings), given.settings(ReadSettings)
    workers = given.workers()
    if settings.transitive and "against" in given.values:
        raise SettingsError("--against does not compare the inputs, so --transitive cannot apply.")
    by_minhash = settings.method == "minhash"
    banding = Banding.for_threshold(settings.jaccard_threshold) if by_minhash else None

    intake = Intake()
    inputs = Documents(documents, "documents", reading)
    references = None
    if "against" in given.values:
        references = Documents(given.values["against"], "against", reading)
    corpus, batches = load_corpus(
        intake.admit(inputs.readings(lean=True)),
        intake.admit(references.readings(lean=True)) if references else None,
        (text, shingling, banding),
        workers,
    )
    search = Search(corpus, batches, settings, workers)
    groups = Groups.of(search.keepers(), len(corpus.inputs))
    sources = Sources(corpus, inputs, references)
    return Duplicates(DedupRun(search, groups, sources, settings, text, shingling, banding, intake))
