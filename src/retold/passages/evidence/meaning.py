"""Finds runs of sentences that say the same in other words, or in another language."""

from dataclasses import dataclass

import numpy as np

from retold.meaning.chains import Rule, Sentences, chains_from, has_sure_stretch
from retold.meaning.model import Model
from retold.meaning.sentences import texts_of
from retold.model.arrays import (
    Flags,
    Floats,
    Int64s,
    Records,
    concatenated,
    concatenated_ranges,
    sorted_distinct,
)
from retold.passages.candidates.neighbours import SURE_SCORE, find_neighbours
from retold.passages.candidates.sentence_list import WORDS_READ_WHOLE, SentenceList, list_sentences
from retold.passages.records import BY_MEANING, FRAGMENT, PASSAGE, shorter_side
from retold.passages.rules import Further, FurtherCandidates, Search
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.workspace import Workspace

_DOUBTFUL_SEEDS = 4000
"""This many of the best seeds are followed, even if they are under SURE_SCORE."""
_CLOSE = 0.6
"""A passage with this share of matched words counts as copied rather than reworded."""
_VERBATIM = 0.99
_BESIDE_WORDS = Rule(accept=0.03)
"""The rule for sentences that a chain adds next to a passage that the words have found."""
_NATS_PER_GAIN = 150
"""Converts a chain's gain to the scale of other fragments' scores."""
_BYTES_PER_SEED = 50_000


def similar_sentences(job: Job, search: Search) -> FurtherCandidates:
    """The evidence of meaning: finds pairs of similar sentences, from which chains will grow."""
    model, is_indexed = search.preset.model, search.hits is not None
    assert model is not None
    is_small = not is_indexed and search.layout.table(job.work).bounds[-1] <= WORDS_READ_WHOLE
    is_exact = bool(is_small or not model.has_table)
    sentences = list_sentences(job, search.layout, model, is_exact, is_indexed)
    seeds, best = find_neighbours(job, sentences, is_exact), np.empty(0, np.float32)
    for name in () if is_exact else seeds:
        best = np.sort(np.append(best, job.work[name]["seeds"]["score"]))[-_DOUBTFUL_SEEDS:]
    min_score = min(float(best[0]), SURE_SCORE) if len(best) else -np.inf
    return _Candidates(model, sentences, seeds, min_score, is_exact)


@dataclass(frozen=True)
class _Candidates:
    """The `FurtherCandidates` of matching by meaning."""

    model: Model
    sentences: SentenceList
    seeds: list[str]
    min_score: float
    is_exact: bool

    def costs(self, work: Workspace) -> Int64s:
        return _BYTES_PER_SEED * shuffle.row_counts(work, self.seeds, "seeds")

    def fragments(self, work: Workspace, batches: range, known: Records) -> Further:
        """Grows the seeds of some batches into chains, and returns a fragment for each.

        `known` are the passages that the words have found. Each bead is also returned, as a PASSAGE
        record of paired sentences.
        """
        seeds = concatenated(shuffle.received_by_sender(work, self.seeds, "seeds", batches))
        seeds, directory = seeds[seeds["score"] >= self.min_score], self.sentences.directory(work)
        if not len(seeds):
            return Further(np.empty(0, FRAGMENT), np.empty(0, PASSAGE))
        # From here on, a sentence is an index into `numbers`: all those of the stretches with
        # seeds.
        involved = sorted_distinct(directory.stretch_of(np.concatenate([seeds["a"], seeds["b"]])))
        numbers = np.sort(directory.numbers_in(involved))
        rows, stretch = (
            self.sentences.take(work, "sentences", numbers),
            directory.stretch_of(numbers),
        )
        layout = self.sentences.layout
        documents = layout.table(work).stretches["document"][stretch]
        is_close = known["matched"] >= _CLOSE * shorter_side(known)
        copied = _overlapping_sentences(known[is_close], stretch, rows)
        found = _overlapping_sentences(known, stretch, rows)

        def vectors(chosen: Int64s) -> Floats:
            texts = (
                texts_of(layout.segments.document(documents.item(n)).text, rows[n : n + 1])
                for n in chosen.tolist()
            )
            return self.model.vectors(list(map(next, texts)))

        def permits(a: Int64s, b: Int64s) -> Flags:
            """Which pairs to explore: not those that the words have explained, unless all are
            embedded.

            Inside one stretch, side a must lie more than two sentences after side b.
            """
            is_new = (
                np.ones(len(a), np.bool_)
                if self.is_exact
                else ~np.isin(a << 32 | stretch[b], copied)
            )
            permitted: Flags = is_new & ((stretch[a] != stretch[b]) | (a > b + 2))
            return permitted

        a, b = (numbers.searchsorted(seeds[side]) for side in "ab")
        chains = chains_from(
            a,
            b,
            Sentences(stretch, (rows["stop"] - rows["first"]).astype(np.int64), vectors),
            permits,
            Rule(),
        )
        chains = [part for chain in chains for part in _new_parts(chain, stretch, copied, found)]
        fragments, paired = np.zeros(len(chains), FRAGMENT), [np.empty(0, PASSAGE)]
        for fragment, chain in zip(fragments, chains, strict=True):
            paired.append(beads := np.zeros(len(chain), PASSAGE))
            beads["similarity"] = chain["similarity"].clip(0, 1).round(2)
            for side in "ab":
                first, last = chain[f"{side}_start"], chain[f"{side}_end"] - 1
                beads[side], beads[f"{side}_start"], beads[f"{side}_end"] = (
                    documents[first],
                    rows["first"][first],
                    rows["stop"][last],
                )
                beads[f"{side}_offsets"] = np.column_stack(
                    [rows["start"][first], rows["end"][last]]
                )
                fragment[side], fragment[f"{side}_start"], fragment[f"{side}_end"] = (
                    stretch[first[0]],
                    rows["first"][first[0]],
                    rows["stop"][last[-1]],
                )
            fragment["run"], fragment["score"] = (
                BY_MEANING,
                round(_NATS_PER_GAIN * chain["gain"].sum()),
            )
        return Further(fragments, concatenated(paired))


def _overlapping_sentences(passages: Records, stretch: Int64s, rows: Records) -> Int64s:
    """The sentences that overlap side a of a passage, each as `sentence << 32 | stretch of side
    b`."""
    order, a_stretch = np.lexsort((rows["first"], stretch)), passages["a"].astype(np.int64) << 32
    # For each passage, search for the first sentence that ends after its start, and the first that
    # starts at or after its end.
    firsts = (stretch << 32 | rows["stop"])[order].searchsorted(
        a_stretch | passages["a_start"], "right"
    )
    stops = (stretch << 32 | rows["first"])[order].searchsorted(a_stretch | passages["a_end"])
    sentences = order[concatenated_ranges(firsts, stops - firsts)]
    return sorted_distinct(sentences << 32 | passages["b"].repeat(stops - firsts))


def _is_in(chain: Records, stretch: Int64s, sentences: Int64s) -> Flags:
    """For each bead, whether its first or last sentence on side a is among `sentences`.

    Those come from `_overlapping_sentences`.
    """
    ends = np.array([chain["a_start"], chain["a_end"] - 1])
    inside: Flags = np.any(np.isin(ends << 32 | stretch[chain["b_start"][0]], sentences), axis=0)
    return inside


def _new_parts(chain: Records, stretch: Int64s, copied: Int64s, found: Int64s) -> list[Records]:
    """The parts of a chain that add something to the passages that the words have found.

    A passage of shared words is no evidence against the writer's own sentences beside it. So what a
    chain adds to one must be convincing by itself, unless it fills a gap between two. `found` and
    `copied` are the sentences in any such passage, and in a close one.
    """
    first, last = chain[0], chain[-1]
    if stretch[first["a_start"]] == stretch[first["b_start"]] and last["b_end"] > first["a_start"]:
        return []  # the sides overlap
    is_kept = _is_in(chain, stretch, found) | (chain["similarity"] >= _VERBATIM)
    for part in _runs(~is_kept):
        is_gap = part[0] > 0 and part[-1] < len(chain) - 1 and (chain["gain"][part] > 0).all()
        is_kept[part] = (
            is_gap or len(part) == len(chain) or has_sure_stretch(chain[part], _BESIDE_WORDS)
        )
    parts = (chain[part] for part in _runs(is_kept))
    return [part for part in parts if not _is_in(part, stretch, copied).all()]


def _runs(flags: Flags) -> list[Int64s]:
    """The indexes in each run of set flags: [1, 1, 0, 1] gives [0, 1] and [3]."""
    places = np.flatnonzero(flags)
    return np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else []
