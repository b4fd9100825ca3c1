"""Runs the stages: store, count words, cut out templates, seed, gather blocks, and align them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from retold.model.arrays import Int64s, partition
from retold.passages.aligner import Passages, measured
from retold.passages.corpus import Corpus
from retold.passages.field import Scope
from retold.passages.overmatch import DUPLICATE
from retold.passages.scopes import Group, Planner, grouped, missing_series
from retold.passages.search import Found, Search
from retold.passages.settings import AlignSettings
from retold.passages.spilled.blocks import gather_block
from retold.passages.spilled.census import take_census
from retold.passages.spilled.corpus import StoredCorpus
from retold.passages.spilled.excerpts import MEASURED, finish
from retold.passages.spilled.pairing import Blocks, align_block
from retold.passages.spilled.seeding import seed
from retold.passages.spilled.segments import store_segment, stretch_columns
from retold.passages.spilled.store import Loaded, Store
from retold.passages.templates import without_templates
from retold.readers.collection import Documents
from retold.readers.intake import Intake
from retold.runtime.job import Job
from retold.runtime.parts import Contents
from retold.runtime.progress import report_progress
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace
from retold.store.reading import SegmentBuilder, read_segments
from retold.text.settings import TextSettings

_BYTES_A_CHARACTER = {"word": 20, "char": 90}
_BYTES_A_SYMBOL = 110
# Up to this many tasks are worth having for the sake of idle workers alone.
_TASKS, _LEAST_SYMBOLS, _MOST_SYMBOLS = 16, 200_000, 2**29


def store_corpus(
    job: Job,
    sets: Sequence[Documents | None],
    text: TextSettings,
    settings: AlignSettings,
    intake: Intake,
) -> StoredCorpus:
    """`sets` are the inputs, any references, and the templates."""
    cost = _BYTES_A_CHARACTER[settings.constants().unit]
    storing = SegmentBuilder(partial(store_segment, text, settings), cost, needs_metadata=True)
    return StoredCorpus.on(read_segments(job, sets, storing, intake), against=sets[1] is not None)


def find_stored_passages(
    job: Job,
    corpus: StoredCorpus,
    settings: AlignSettings,
    only_pairs: Sequence[tuple[int, int]] | None,
) -> Passages:
    shelf, parts = corpus.shelf, list[str]()
    if settings.series and corpus.documents and not shelf.any("has series"):
        raise missing_series(settings.series, corpus.documents[0])
    census = take_census(job, shelf.names)
    store = Store(shelf, corpus.references is not None, settings, census, shelf.names)
    segments = range(shelf.bounds.searchsorted(corpus.templates.start))
    if segments and corpus.lengths[corpus.templates.start :].any():
        cut = partial(_cut_templates, store)
        store = replace(store, cuts=job.run("Ignoring", "cut", cut, segments))
    sizes = np.concatenate([job.work[name]["sizes"] for name in store.cuts])[: len(corpus.compared)]

    inside = np.arange(len(corpus.inputs))
    if only_pairs is not None:
        inside = np.intersect1d(inside, np.array(only_pairs, np.int64))
        groups = grouped(corpus, only_pairs)
        costs = np.array([sizes[[*a, *b]].sum() for a, b in groups], np.int64)
        tasks = [groups[own.start : own.stop] for own in _shares(job, costs)]
        parts += job.run("Aligning", "listed", partial(_align_listed, store, job.room), tasks)
    elif sizes.any():
        parts += _align_all(job, store, corpus, segments, sizes)
    if settings.within and len(inside):
        shares = [inside[own.start : own.stop] for own in _shares(job, sizes[inside])]
        longest = max(np.diff(_ranges(store, own)).max(initial=0) for own in shares)
        function = partial(_align_inside, store, job.room, int(longest))
        parts += job.run("Aligning", "inside", function, shares)

    report_progress("Gathering families")
    found = Found(
        np.concatenate([np.empty(0, MEASURED), *(job.work[name]["pieces"] for name in parts)]),
        sum(job.work[name].value("capped", int) for name in parts),
        np.concatenate([np.empty(0, DUPLICATE), *(job.work[name]["duplicates"] for name in parts)]),
    )
    return measured(corpus, found, settings.constants().unit)


def _shares(job: Job, sizes: Int64s, total: int | None = None) -> list[range]:
    wanted = max((total or int(sizes.sum())) // _TASKS, _LEAST_SYMBOLS)
    return partition(sizes, min(job.room // _BYTES_A_SYMBOL + 1, wanted, _MOST_SYMBOLS))


def _ranges(store: Store, documents: Int64s) -> Int64s:
    return store.shelf.ragged(store.cuts, "stretch bounds", ["stretches"], documents)[1][0]


def _align_all(job: Job, store: Store, corpus: Corpus, segments: range, sizes: Int64s) -> list[str]:
    searched, sides = int(sizes.sum()), []
    seeded = seed(job, store, segments, searched)
    for documents in (corpus.references or range(0), corpus.inputs):
        order = corpus.in_canonical_order(
            np.flatnonzero(sizes[documents.start : documents.stop]) + documents.start
        )
        sides.append([order[own.start : own.stop] for own in _shares(job, sizes[order], searched)])
    gather = partial(gather_block, store, seeded)
    parts = job.run("Gathering blocks", "block", gather, sides[0] + sides[1])
    job.work.discard(seeded.listings)
    blocks = Blocks(parts, len(sides[0]) if store.against else None)
    # Later blocks have more earlier ones to pair with, so they are started first.
    function = partial(_align_block, store, blocks, job.room)
    return job.run("Aligning", "passages", function, range(len(parts))[::-1])


def _cut_templates(store: Store, work: Workspace, segment: int) -> Contents:
    own = store.documents_of(segment)
    loaded = store.load(np.append(own, store.shelf.sets[2]))
    corpus, symbols, stretches = loaded.corpus, loaded.symbols, loaded.stretches
    left = without_templates(
        corpus, symbols, stretches, store.settings, Workers(1), store.census.total
    )
    left = left[left["document"] < len(own)]
    ranges = np.column_stack([left["start"], left["end"]]) - loaded.origins[left["document"], None]
    return stretch_columns(left["document"], ranges, len(own))


def _align_block(store: Store, blocks: Blocks, room: int, work: Workspace, block: int) -> Contents:
    return _contents(store, align_block(_search(store), blocks, work, block), room)


def _align_listed(store: Store, room: int, work: Workspace, groups: list[Group]) -> Contents:
    documents = np.unique([number for a, b in groups for number in (*a, *b)])

    def scopes(planner: Planner) -> list[Scope]:
        return [planner.across(*map(documents.searchsorted, group)) for group in groups]

    return _contents(store, _found_in(store, store.load(documents), scopes), room)


def _align_inside(
    store: Store, room: int, longest: int, work: Workspace, documents: Int64s
) -> Contents:
    def scopes(planner: Planner) -> list[Scope]:
        return [planner.inside(range(len(documents)))._replace(searched=longest)]

    return _contents(store, _found_in(store, store.load(documents), scopes), room)


def _search(store: Store) -> Search:
    settings = store.settings
    return Search(settings.constants(), settings.max_copies, symmetric=not store.against)


def _found_in(store: Store, loaded: Loaded, scopes: Callable[[Planner], list[Scope]]) -> Found:
    planner = Planner(loaded.corpus, loaded.stretches)
    found = _search(store).run(loaded.symbols, scopes(planner), Workers(1))
    for side in "ab":
        for end in ("start", "end"):
            found.pieces[f"{side}_{end}"] -= loaded.origins[found.pieces[side]]
        for rows in (found.pieces, found.duplicates):
            rows[side] = loaded.documents[rows[side]]
    return found


def _contents(store: Store, found: Found, room: int) -> Contents:
    return found._replace(
        pieces=finish(store, found.pieces, room), capped=int(found.capped)
    )._asdict()
