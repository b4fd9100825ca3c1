"""Runs the stages of `trim`: finds the repeated runs (`runs.py`), then what to cut (`cuts.py`).

The job decides where each stage runs, and where its parts are kept.
"""

from collections.abc import Sequence, Set
from functools import partial

import numpy as np

from retold.duplicates.corpus import Corpus
from retold.model.arrays import Int64s, Records, bounds_of, concatenated
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.readers.overlap import as_inputs
from retold.runtime.job import Job
from retold.store.reading import Segments, read_segments
from retold.trimming.cuts import CUT, CutTask, Layout, cut_segment
from retold.trimming.runs import Hashing, find_first_copies


def find_cuts(
    job: Job, sets: Sequence[Documents | None], shared: Set[str], hashing: Hashing, intake: Intake
) -> tuple[Corpus, Records]:
    """Returns the corpus, and its CUT records in the order of the inputs.

    `sets` are the inputs, the references that are not inputs, and the references that are. The last
    have the `shared` ids.
    """
    segments = read_segments(job, sets, hashing.builder(), intake)
    inputs, names = segments.sets[0], segments.names
    references = range(inputs.stop, segments.sets[-1].stop) if any(sets[1:]) else None
    lengths = segments.column("characters").astype(int)
    corpus = Corpus(segments.ids(), lengths, segments.column("sizes"), inputs, references)
    runs = bounds_of(segments.column("run counts"))
    origins = runs[segments.bounds]

    of_inputs = range(segments.bounds.searchsorted(inputs.stop))
    # References go first, so that a run which they have is a repeat wherever an input has it.
    order = [*range(of_inputs.stop, len(names)), *of_inputs]
    firsts = find_first_copies(job, [names[n] for n in order], origins[order].tolist())

    shifts = _shifts(corpus, segments, shared, runs)
    tasks = [CutTask(names[n], segments.bounds[n], origins[n], shifts[n]) for n in of_inputs]
    stage = partial(cut_segment, hashing.settings, firsts)
    parts = job.run("Cutting", "cuts", stage, tasks)
    job.work.discard(firsts.results)
    cuts = concatenated([np.empty(0, CUT), *(job.work[name]["cuts"] for name in parts)])
    _locate_sources(cuts, segments, origins, hashing.settings.min_words)
    return corpus, cuts


def _shifts(
    corpus: Corpus, segments: Segments, shared: Set[str], runs: Int64s
) -> Sequence[Int64s | None]:
    """Returns `CutTask.shifts` for each segment.

    An input that is also a reference takes that reference's run numbers, so that it does not count
    as a copy of itself.
    """
    if not shared:
        return [None] * len(segments.names)
    shared_references = np.array(segments.sets[2], np.int64)
    shifts = np.zeros(len(corpus.ids), np.int64)
    same_inputs = as_inputs(corpus.ids, corpus.inputs, segments.sets[2], shared)[shared_references]
    shifts[same_inputs] = runs[shared_references] - runs[same_inputs]
    return np.split(shifts, segments.bounds[1:-1])


def _locate_sources(cuts: Records, segments: Segments, origins: Int64s, length: int) -> None:
    """Turns each cut's source from the number of a run into a document and offsets, in place."""
    # Sorting by run groups the cuts by the segment of their source, so each is read once.
    order = np.argsort(cuts["source"])
    runs = cuts["source"][order]
    edges = runs.searchsorted(origins)
    for number in np.flatnonzero(np.diff(edges)).tolist():
        layout = Layout(segments.work[segments.names[number]])
        in_segment = slice(edges[number], edges[number + 1])
        documents, tokens = layout.located(runs[in_segment] - origins[number])
        rows, origin = order[in_segment], layout.characters[documents]
        cuts["source"][rows] = documents + segments.bounds[number]
        cuts["source_start"][rows] = layout.starts(tokens) - origin
        cuts["source_end"][rows] = layout.ends(tokens + length - 1) - origin
