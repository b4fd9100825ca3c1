"""`dedup`, stage by stage. The job decides where each runs, and where its parts are kept."""

from collections.abc import Sequence

from retold.duplicates.blocks import sieve
from retold.duplicates.copies import Copies
from retold.duplicates.corpus import Corpus
from retold.duplicates.counting import count_shingles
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
) -> tuple[Corpus, Search]:
    """`sets` are the inputs and any references."""
    segments = read_segments(job, sets, shingling.builder(), intake)
    corpus = Corpus(
        segments.ids(),
        segments.column("characters").astype(int),
        segments.column("sizes"),
        inputs=segments.sets[0],
        references=segments.sets[1] if sets[1] else None,
    )
    return corpus, join_segments(job, segments, corpus, settings)


def join_segments(job: Job, segments: Segments, corpus: Corpus, settings: DedupSettings) -> Search:
    measure = Measure.of(settings)
    copies = Copies.among(corpus, segments.column("fingerprints"), settings)
    codes = count_shingles(job, segments.names)
    sieved = sieve(job, segments, codes, copies.firsts, measure)
    against = corpus.references is not None
    joined, shards = cut_into_shards(job, segments, sieved, copies.firsts, against)
    return Search(corpus, settings, copies, joined, ShardedJoin(job, shards, measure))
