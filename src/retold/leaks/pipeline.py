"""Runs `decontaminate`: prepares the benchmarks' items, then searches the corpus for them.

Each segment of the corpus is searched as it is read, and only its findings are kept.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from retold.duplicates.corpus import Corpus
from retold.leaks.items import SHORT_SHINGLE, Items, Seeds, items_of, seeds_of
from retold.leaks.matching import best_of, find_items
from retold.leaks.settings import LeakSettings
from retold.model.arrays import Flags, Records, concatenated
from retold.model.document import Document
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.progress import report_progress
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder, read_segments
from retold.text.hashing import hash_words
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import Located, locate_tokens
from retold.text.units import units_of

if TYPE_CHECKING:
    from retold.meaning.model import Model

_BYTES_TO_SEARCH, _CHARACTERS_PER_SEGMENT = 15, 4_000_000
_CHARACTERS_WITH_A_MODEL = 500_000


class Benchmark(NamedTuple):
    """Items that may share a template."""

    items: list[Document]
    files: list[str]
    """For each item, the file that it came from."""


class Findings(NamedTuple):
    corpus: Corpus
    found: Records
    """FOUND rows, with offsets in code points."""
    wordless_items: Flags


class _Search(NamedTuple):
    part: str
    """The name of the part that holds the items and their seeds."""
    text: TextSettings
    min_share: float
    model: "Model | None"

    def build(self, work: Workspace, _: str, documents: list[Document]) -> Contents:
        """Searches one segment. Returns its FOUND rows, and each record's number of words."""
        part, texts = work[self.part], [document.text for document in documents]
        items = Items(*(part[f"item {name}"] for name in Items._fields))
        seeds = Seeds(*(part[f"seed {name}"] for name in Seeds._fields))
        batch = locate_tokens(texts, WordRules(self.text))
        found = find_items(items, seeds, batch.tokens)
        for name in ("start", "end"):
            found[name] += batch.tokens.bounds[found["record"]]
        found = found[_is_distinctive(found, items, batch)]
        origins = batch.origins[found["record"]]
        found["start"] = batch.starts[found["start"]] - origins
        found["end"] = batch.ends[found["end"] - 1] - origins
        if self.model:
            from retold.leaks.rewording import find_reworded

            reworded = find_reworded(self.model, part, texts, batch, found, self.min_share)
            found = concatenated([found, reworded])
        # A benchmark's file may be among the inputs, and an item is no leak of itself.
        places = hash_words([documents[number].place for number in found["record"].tolist()])
        found = best_of(found[places != part["places"][found["item"]]])
        return {"found": found, "sizes": np.diff(batch.tokens.bounds).astype(np.int32)}


def _is_distinctive(found: Records, items: Items, batch: Located) -> Flags:
    """Returns which rows to keep: those of longer items, and those that fill a sentence or line.

    An item of one or two words is otherwise in too many texts. Spans count the tokens of the batch.
    """
    is_long: Flags = items.shingles[found["item"]] >= SHORT_SHINGLE
    if is_long.all():
        return is_long
    edges = np.append(units_of(batch)["first"], len(batch.starts))
    return is_long | (np.isin(found["start"], edges) & np.isin(found["end"], edges))


def find_leaks(
    job: Job,
    inputs: Documents,
    benchmarks: Sequence[Benchmark],
    options: tuple[LeakSettings, TextSettings, "Model | None"],
    intake: Intake,
) -> Findings:
    """Finds the benchmarks' items in `inputs`. Items are numbered through all the benchmarks."""
    settings, text, model = options
    report_progress("Preparing the benchmarks")
    texts = [[item.text for item in benchmark.items] for benchmark in benchmarks]
    items, words = items_of(texts, WordRules(text), settings.min_share)
    contents = {
        **{f"item {name}": column for name, column in items._asdict().items()},
        **{f"seed {name}": column for name, column in seeds_of(items)._asdict().items()},
        "places": hash_words([item.place for each in benchmarks for item in each.items]),
    }
    if model:
        from retold.leaks.rewording import chunks_of

        contents |= chunks_of(
            model, [each for of_benchmark in texts for each in of_benchmark], items, words
        )
    search = _Search(job.put("items", contents), text, settings.min_share, model)
    most = _CHARACTERS_WITH_A_MODEL if model else _CHARACTERS_PER_SEGMENT
    builder = SegmentBuilder(search.build, _BYTES_TO_SEARCH, False, most)

    segments = read_segments(job, [inputs], builder, intake)
    parts = [np.array(job.work[name]["found"]) for name in segments.names]
    for found, first in zip(parts, segments.bounds, strict=False):
        found["record"] += first
    columns = segments.column("characters"), segments.column("sizes")
    corpus = Corpus(segments.stored_ids(), *columns, segments.sets[0], None)
    return Findings(corpus, concatenated(parts), items.specific == 0)
