"""`dedup`, stage by stage. The job decides where each runs, and where its parts are kept."""

from collections.abc import Sequence
from dataclasses import replace

from retold.duplicates.blocks import masks_of, sieve
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import count_shingles
from retold.duplicates.growing import SearchAfter
from retold.duplicates.prefix_filter import Measure
from retold.duplicates.search import Search
from retold.duplicates.settings import DedupSettings
from retold.duplicates.sharded_join import ShardedJoin
from retold.duplicates.shards import cut_into_shards
from retold.duplicates.shingling import Shingling
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.runtime.job import Job
from retold.store.reading import Segments, read_segments


def find_duplicates(
    job: Job,
    sets: Sequence[Documents | None],
    shingling: Shingling,
    settings: DedupSettings,
    intake: Intake,
    after: bool = False,
) -> tuple[Corpus, Search | SearchAfter]:
    """`sets` are the inputs and any references. With `after`, the inputs are compared too."""
    segments = read_segments(job, sets, shingling.builder(), intake)
    corpus = Corpus(
        segments.ids(),
        segments.column("characters").astype(int),
        segments.column("sizes"),
        inputs=segments.sets[0],
        references=segments.sets[1] if sets[1] else None,
    )
    if not after:
        return corpus, join_segments(job, segments, corpus, settings)
    sizes = corpus.sizes.copy()
    sizes[corpus.inputs.stop :] = 0
    views = [corpus, replace(corpus, sizes=sizes, references=None)]
    earlier, within = _searches(job, segments, views, settings)
    return corpus, SearchAfter(earlier, within, len(corpus.inputs))


def join_segments(job: Job, segments: Segments, corpus: Corpus, settings: DedupSettings) -> Search:
    return _searches(job, segments, [corpus], settings)[0]


def _searches(
    job: Job, segments: Segments, views: Sequence[Corpus], settings: DedupSettings
) -> list[Search]:
    """One for each view of the corpus. The first must hold the documents of all."""
    measure = Measure.of(settings)
    copies = [Copies.among(corpus, segments, settings) for corpus in views]
    codes = count_shingles(job, segments.names)
    sieved = sieve(job, segments, codes, copies[0].firsts, measure)
    sharded = [
        cut_into_shards(job, segments, sieved, own.firsts, corpus.references is not None)
        for corpus, own in zip(views, copies, strict=True)
    ]
    job.work.discard(map(masks_of, segments.names))
    return [
        Search(corpus, settings, own, joined, ShardedJoin(job, shards, measure))
        for corpus, own, (joined, shards) in zip(views, copies, sharded, strict=True)
    ]
