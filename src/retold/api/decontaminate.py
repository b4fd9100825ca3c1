"""`retold.decontaminate`: finds the items of benchmarks in a training corpus."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from retold.api import jobs
from retold.api.models import model_for
from retold.api.references import named_sets
from retold.api.scale import job_for, scale_of
from retold.leaks.pipeline import Benchmark, find_leaks
from retold.leaks.settings import LeakSettings
from retold.model.errors import InputError, SettingsError
from retold.model.problems import Option
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.training.pages import LEAK_VIEWS
from retold.results.leaks import Leaks
from retold.results.sources import Sources
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.DECONTAMINATE)
def decontaminate(documents: Collection, **options: Unpack[typed.Decontaminate]) -> Leaks:
    """Find the training records that contain a benchmark item: verbatim, reformatted or edited.

    Returns `Leaks`, a sequence of `Leak` rows. Its `write_kept` writes the clean records.

    Args:
        documents: Any collection that `dedup` takes. The benchmarks are given as `against`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    given = Options(options, jobs.DECONTAMINATE)
    settings, text = given.settings(LeakSettings), given.settings(TextSettings)
    scale, intake = scale_of(given), Intake()
    if given["against"] is None:
        raise SettingsError("Name the benchmarks with ", Option("against"), ".")
    model = model_for(given, settings.preset)
    inputs, against = named_sets(
        documents, given["against"], given.settings(ReadSettings), given["against_field"]
    )
    given.refuse_unused_reading(inputs, against)
    benchmarks = _benchmarks(against, intake)

    # A model that is a Python object has no name to identify it, so its job cannot be resumed.
    identity = [settings, text, model and (model.name or id(model))]
    job = job_for(scale, [inputs, against], identity, 1, streams=True)
    with job.resumable():
        corpus, found, wordless = find_leaks(
            job, inputs, benchmarks, (settings, text, model), intake
        )
    items = [item for benchmark in benchmarks for item in benchmark.items]
    files = [file for benchmark in benchmarks for file in benchmark.files]
    facts = Sources(corpus, inputs, against), items, files, wordless, settings, text, job
    return Leaks(found, *facts, intake=intake, views=LEAK_VIEWS)


def _benchmarks(against: Documents, intake: Intake) -> list[Benchmark]:
    """Read `against` as benchmarks: one for each file, so that ids may repeat between files.

    All files that hold a single item form one benchmark together.
    """
    benchmarks = [singles := Benchmark([], [])]
    for name, documents in against.by_origin():
        items = list(intake.admit(documents.readings(skip_metadata=True), may_be_empty=True))
        if len(items) > 1:
            benchmarks.append(Benchmark(items, [name] * len(items)))
        else:
            singles.items.extend(items)
            singles.files.extend([name] * len(items))
    if not any(item.text.strip() for benchmark in benchmarks for item in benchmark.items):
        cause = f" {intake.skipped[0]}" if intake.skipped else ""
        raise InputError("There is no item with a text in ", Option("against"), f".{cause}")
    return benchmarks
