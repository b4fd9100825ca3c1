"""`retold.trim`: finds the repeated runs of words to cut from a training corpus."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.api.references import compared_sets
from retold.api.scale import job_for, scale_of
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.collection import Collection
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.training.pages import TRIM_VIEWS
from retold.results.sources import Sources
from retold.results.trimming import Trimming
from retold.text.settings import TextSettings
from retold.trimming.pipeline import find_cuts
from retold.trimming.runs import MIN_BYTES_PER_CHARACTER, Hashing
from retold.trimming.settings import TrimSettings

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.TRIM)
def trim(documents: Collection, **options: Unpack[typed.Trim]) -> Trimming:
    """Find long runs of words that repeat, so that all copies but the first can be cut.

    Returns `Trimming`, a sequence of `Cut` rows. Its `texts` and `write_kept` apply the cuts.

    Args:
        documents: Any collection that `dedup` takes. Text that also occurs in `against` is cut
            from all of them.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    given = Options(options, jobs.TRIM)
    settings, text = given.settings(TrimSettings), given.settings(TextSettings)
    scale, hashing, intake = scale_of(given), Hashing(text, settings), Intake()
    inputs, references, shared_ids = compared_sets(
        documents,
        given["against"],
        given.settings(ReadSettings),
        given["against_field"],
        deletes=True,
    )
    given.refuse_unused_reading(inputs, references)
    sets = [inputs, *(references.split_by(inputs) if references else [None, None])]
    job = job_for(scale, sets, hashing, MIN_BYTES_PER_CHARACTER)
    with job.resumable():
        corpus, cuts = find_cuts(job, sets, shared_ids, hashing, intake)
    sources = Sources(corpus, inputs, references)
    return Trimming(cuts, sources, settings, text, job, intake=intake, views=TRIM_VIEWS)
