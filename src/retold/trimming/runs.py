"""Finds where each run of words first stands. Runs are numbered through all the segments.

A segment sends only the first of its own copies of a run, so a million copies of one footer load
no bucket more than other text does.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, bounds_of
from retold.model.document import Document
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.shuffle import in_order, received_apart, row_counts, sent
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder
from retold.text.hashing import intern
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.shingles import shingles
from retold.text.tokeniser import locate_tokens
from retold.text.units import units_of
from retold.trimming.settings import TrimSettings

LEAST_BYTES_A_CHARACTER = 2
_RUN = np.dtype([("hash", "u8"), ("number", "i4")])
_BUCKET_BITS = 10
_BYTES_TO_BUILD, _BYTES_TO_MATCH, _LEAST_RUNS = 25, 80, 100_000


class Hashing(NamedTuple):
    text: TextSettings
    settings: TrimSettings

    def builder(self) -> SegmentBuilder:
        return SegmentBuilder(self._build, _BYTES_TO_BUILD, needs_metadata=False)

    def _build(self, work: Workspace, name: str, documents: list[Document]) -> Contents:
        """Offsets count from the segment's start. Texts are not kept."""
        rules = WordRules(self.text, signs=not self.settings.no_symbols)
        batch = locate_tokens([document.text for document in documents], rules)
        bounds, hashes = shingles(batch.tokens, self.settings.min_words)
        distinct, firsts = intern(hashes, len(hashes))
        runs = np.empty(len(firsts), _RUN)
        runs["hash"], runs["number"] = hashes.take(firsts), firsts
        buckets = (runs["hash"] >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint16)
        work.write(_sender(name), outgoing := sent("runs", runs, buckets, 1 << _BUCKET_BITS))
        lengths = batch.ends - batch.starts
        return {
            "sizes": np.diff(batch.tokens.bounds),
            "run counts": np.diff(bounds),
            # A resumed job plans by these, when the runs themselves may be gone.
            "runs bounds": outgoing["runs bounds"],
            "sent": outgoing["runs"]["number"].copy(),
            "first here": firsts.take(distinct),
            "starts": batch.starts,
            "lengths": lengths.astype(np.min_scalar_type(lengths.max(initial=0))),
            **({"units": units_of(batch)} if self.settings.cut == "sentences" else {}),
        }


class Firsts(NamedTuple):
    """The answers to the segments, which took turns in the order of `names`."""

    names: list[str]
    answers: list[str]

    def of(self, work: Workspace, segment: str) -> Int64s:
        """For each run of the segment, the number of its first copy."""
        turn, part = self.names.index(segment), work[segment]
        answers = received_apart(work, self.answers, "firsts", range(turn, turn + 1))
        firsts = np.empty(part.length("first here"), np.int64)
        firsts[part["sent"]] = np.concatenate(answers)
        return firsts.take(part["first here"])


def find_firsts(job: Job, names: list[str], origins: Sequence[int]) -> Firsts:
    """Of two copies, that in the earlier of `names` is first. `origins` number their runs."""
    senders = list(map(_sender, names))
    tasks = job.tasks(row_counts(job.work, names, "runs"), _BYTES_TO_MATCH, _LEAST_RUNS)
    answers = job.run("Finding repeats", "firsts", partial(_match, senders, origins), tasks)
    job.work.discard(senders)
    return Firsts(names, answers)


def _sender(segment: str) -> str:
    return f"runs-{segment}"


def _match(senders: list[str], origins: Sequence[int], work: Workspace, buckets: range) -> Contents:
    shares = received_apart(work, senders, "runs", buckets)
    hashes = np.concatenate([share["hash"] for share in shares])
    numbers = np.concatenate(
        [share["number"] + np.int64(origin) for share, origin in zip(shares, origins, strict=True)]
    )
    # The high bits chose the bucket, and would crowd the table.
    distinct, firsts = intern(hashes ^ hashes << np.uint64(32), len(hashes))
    return in_order("firsts", numbers.take(firsts).take(distinct), bounds_of([*map(len, shares)]))
