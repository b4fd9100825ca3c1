"""`retold.dedup`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from retold.api.duplicates import Duplicates
from retold.api.options import SCALE_OPTIONS, JobOptions, Options
from retold.api.references import compared_sets
from retold.api.scale import job_for, scale_of
from retold.duplicates.minhash import Banding
from retold.duplicates.pipeline import find_duplicates
from retold.duplicates.settings import DedupSettings, MeasureName, MethodName, Preference
from retold.duplicates.shingling import Shingling
from retold.model.errors import SettingsError
from retold.readers.collection import Collection
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.duplicates.run import DedupRun
from retold.render.duplicates.sources import Sources
from retold.text.settings import TextSettings
from retold.text.shingles import ShingleSettings

OPTION_NAMES = frozenset(
    {
        "against",
        "against_field",
        *SCALE_OPTIONS,
        *DedupSettings.__struct_fields__,
        *JobOptions.__annotations__,
    }
)


def dedup(
    documents: Collection,
    *,
    against: Collection = None,
    against_field: str | Sequence[str] | None = None,
    threshold: float | None = None,
    measure: MeasureName | None = None,
    method: MethodName | None = None,
    prefer: Preference | None = None,
    transitive: bool | None = None,
    no_symbols: bool | None = None,
    max_pairs: int | None = None,
    memory: int | str | None = None,
    work_dir: Path | str | None = None,
    cluster: Any = None,
    config: Path | None = None,
    **options: Unpack[JobOptions],
) -> Duplicates:
    """Find the documents that are near-duplicates, and choose one of each group to keep.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list
    of these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other, or with `against`.
        against: A reference set or an index. A document is then dropped only for matching these.
        against_field: The reference set's text column or columns, if not those of `text_field`.
        threshold: The least similarity of a match: 0.8.
        measure: "jaccard", "dice", or "containment" of the smaller set of shingles in the larger.
        method: "exact", or "minhash", which may miss a few pairs.
        prefer: Keep the "first" document of a group, or the "longest".
        transitive: Let a chain of matches form one group, however unlike its ends are.
        no_symbols: Compare words alone. Otherwise signs such as `+`, `%` and emoji count too.
        max_pairs: The most rows that the result's `pairs` may have: 10 million.
        memory: The most to use, in bytes or such as "8G". A larger job works through files.
        work_dir: A folder or URL for those files. A job that was stopped goes on from them.
        cluster: A Dask client, or a scheduler's address. The job then runs on its workers.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: The reading and text options, and `threads`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    arguments = {
        "against": against,
        "against_field": against_field,
        "threshold": threshold,
        "measure": measure,
        "method": method,
        "prefer": prefer,
        "transitive": transitive,
        "no_symbols": no_symbols,
        "max_pairs": max_pairs,
        "memory": memory,
        "work_dir": work_dir,
        "cluster": cluster,
    }
    given = Options({**arguments, **options}, config, OPTION_NAMES)
    settings, shingling = given.settings(DedupSettings), given.settings(ShingleSettings)
    text, reading = given.settings(TextSettings), given.settings(ReadSettings)
    scale = scale_of(given)
    if settings.transitive and "against" in given.values:
        raise SettingsError("--against does not compare the inputs, so --transitive cannot apply.")
    by_minhash = settings.method == "minhash"
    banding = Banding.for_threshold(settings.jaccard_threshold) if by_minhash else None

    inputs, references, shared_ids = compared_sets(
        documents, given.values.get("against"), reading, given.values.get("against_field")
    )
    rules = Shingling(text, shingling, banding, signs=not settings.no_symbols)

    sets, intake = [inputs, references], Intake()
    job = job_for(scale, sets, [rules, settings], rules.least_bytes_a_character)
    with job.resumable():
        corpus, search = find_duplicates(job, sets, rules, settings, intake)
        search.share(shared_ids)
        groups = search.groups()
    sources = Sources(corpus, inputs, references)
    return Duplicates(
        DedupRun(search, groups, sources, settings, text, shingling, banding, intake, job)
    )
