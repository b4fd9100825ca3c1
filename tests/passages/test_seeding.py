"""The kernels that find seeds against plain-Python oracles, on seeded random input."""

import itertools
import math
import random
from collections import defaultdict

import numba
import numpy as np
import pytest

from retold.model.arrays import bounds_of
from retold.passages.candidates import grouping, limit, runs, seeding, shingles
from retold.passages.candidates.pairing import REPRESENTATIVES, Pairing
from retold.passages.corpus import read_corpus
from retold.passages.layout import lay_out, stretch_at
from retold.passages.presets import DEFAULT
from retold.passages.rules import Search, Seeding
from retold.passages.scopes import ANY_SERIES, STRETCH, Scope, select, whole_documents
from retold.readers.collection import Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.runtime import shuffle
from retold.runtime.job import Job
from retold.runtime.workers import Workers
from retold.store.symbols import Symbols
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

pytestmark = pytest.mark.oracle

CASES = range(15)


def shingle_oracle(words, start, surprise, searched, rule):
    """Its length, or None."""

    def reaching(least, lengths):
        enough = (n for n in lengths if sum(surprise[w] for w in words[start:][:n]) >= least)
        return next((n for n in enough if start + n <= len(words)), lengths[-1])

    scale = math.log(searched + 1)
    length = reaching(scale + rule.selectivity, range(rule.shortest, rule.longest + 1))
    full = words[start:][: rule.longest]
    if length == len(full) == rule.longest and sum(surprise[w] for w in full) < rule.low_surprise:
        length = reaching(2 * scale + 4, range(length, shingles.MAX_LENGTH + 1))
    is_whole = start == 0 and len(words) >= (rule.whole or rule.longest)
    return length if start + length <= len(words) or is_whole else None


def random_texts(rng, count=8, longest=50):
    vocabulary = rng.choice([1, 2, 4])
    return [rng.choices(range(vocabulary), k=rng.randint(1, longest)) for _ in range(count)]


def symbols_of(texts):
    numbers = np.array([word for text in texts for word in text], np.int32)
    hashes = np.random.default_rng(0).integers(2**63, size=4, dtype=np.uint64)
    return Symbols(numbers, hashes, numbers.astype(np.uint8), bounds_of(list(map(len, texts))))


@pytest.mark.parametrize("case", range(40))
def test_shingles_are_just_long_enough_and_equal_ones_hash_alike(case):
    rng = random.Random(case)
    texts, surprise = random_texts(rng), np.array([rng.uniform(0.5, 4) for _ in range(4)])
    rule = Seeding(2, 4, rng.uniform(0, 4), rng.choice([0, 2]), rng.choice([0.0, 7.0]))
    symbols, stretches = symbols_of(texts), np.zeros(len(texts), STRETCH)
    stretches["searched"], groups = 100, np.array(rng.choices([0, 1], k=len(texts)), np.int32)
    expected = [
        (origin + start, length, (group, *text[start:][:length]))
        for text, origin, group in zip(texts, symbols.bounds, groups, strict=False)
        for start in range(len(text))
        if (length := shingle_oracle(text, start, surprise, 100, rule))
    ]
    starts = shingles.shingle_starts(symbols, surprise, stretches, rule)
    assert list(zip(*starts, strict=True)) == [row[:2] for row in expected]
    source = shingles.Source(*symbols[:2], symbols.bounds, symbols.bounds[:-1], groups)
    hashes, keys = shingles.hashed(source, starts, rule).hashes.tolist(), [x[2] for x in expected]
    assert list(map(hashes.index, hashes)) == list(map(keys.index, keys))


@pytest.mark.parametrize("share", [0.002, 0.05, 0.99, 1])
def test_a_hash_depends_on_its_shingle_alone_however_far_apart_the_starts_are(share):
    rng = random.Random(share)
    text = rng.choices(range(4), k=1500)
    symbols, rule = symbols_of([text, text[:700], text]), Seeding(2, 4, 0.0)
    bounds, lengths = symbols.bounds, rng.choices([2, 3, 40, shingles.MAX_LENGTH], k=3700)
    stops = bounds[1:].repeat(np.diff(bounds))
    chosen = [(p, n) for p, n in enumerate(lengths) if p + n <= stops[p] and rng.random() < share]
    # Symbols outside the shingles may not have been loaded, and so must not be read.
    numbers = np.full_like(symbols.numbers, 2**30)
    for place, length in chosen:
        numbers[place : place + length] = symbols.numbers[place : place + length]
    source = shingles.Source(numbers, symbols.hashes, bounds, bounds[:-1], np.ones(3, np.int32))

    def hashes(some):
        places, sizes = zip(*some, strict=True)
        starts = shingles.Starts(np.array(places, np.int32), np.array(sizes, np.uint8))
        return shingles.hashed(source, starts, rule).hashes.tolist()

    assert hashes(chosen) == [hashes([each])[0] for each in chosen]


@pytest.mark.parametrize("case", range(5))
def test_longer_shingles_are_sampled_alike_in_each_copy(case):
    rng = random.Random(case)
    text, rule = rng.choices(range(4), k=900), Seeding(7, 7, 0.0)
    texts = [text, [*rng.choices(range(4), k=37), *text[:600], 1 - text[600] % 2, *text[601:]]]
    symbols, groups = symbols_of(texts), np.zeros(2, np.int32)
    source = shingles.Source(*symbols[:2], symbols.bounds, symbols.bounds[:-1], groups)
    places = np.arange(len(symbols.numbers), dtype=np.int32)
    found = shingles.hashed(source, shingles.Starts(places, np.full(len(places), 7, "u1")), rule, 3)
    by_hash = defaultdict(list)
    for value, place in zip(*(column.tolist() for column in found), strict=True):
        by_hash[value].append(place)
    for level in (1, 2):
        of_level = [places for value, places in by_hash.items() if value & 7 == level]
        for places in of_level:
            assert (
                len({tuple(symbols.numbers[p:][: 7 * 4**level][: 900 - p % 937]) for p in places})
                == 1
            )
        sampled = [places for places in of_level if 20 < places[0] < 600 - 7 * 4**level]
        assert len(sampled) > 200 / 4**level
        assert all(places[-1] == places[0] + 937 for places in sampled)


@pytest.mark.parametrize("case", range(5))
def test_groups(case):
    rng, expected = np.random.default_rng(case), defaultdict(list)
    hashes = rng.integers(0, 2**64, 2000, np.uint64)[rng.zipf(1.1, 2000) % 2000]
    for position, value in enumerate(hashes.tolist()):
        expected[value].append(position << 3 | value & 7)
    origins = np.array([0, 700, 700, 1500, 2000])
    blocks = [
        grouping.into_buckets(shingles.Hashed(hashes[i:j], np.arange(j - i, dtype=np.int32)), 4)
        for i, j in itertools.pairwise(origins)
    ]
    bounds = np.array([block.bounds for block in blocks]) + origins[:-1, None]
    found = grouping.grouped(np.concatenate([block.entries for block in blocks]), bounds, origins)
    groups = [found.copies[i:j].tolist() for i, j in itertools.pairwise(found.bounds)]
    assert sorted(groups) == sorted(copies for copies in expected.values() if len(copies) > 1)


def seeds_oracle(texts, stretches, across, surprise, rule, max_copies, surely_frequent):
    """A copy is its stretch's rank and its place. `stretches` are by rank."""

    def grouped(copies, full):
        groups = defaultdict(list)
        for rank, start in sorted(copies):
            words, stretch = texts[stretches[rank]["document"]], stretches[rank]
            length = shingle_oracle(words, start, surprise, stretch["searched"], rule)
            length = length and (rule.longest if full else length)
            if length and start + length <= len(words):
                groups[stretch["group"], *words[start:][:length]].append((rank, start))
        return groups.values()

    def may_pair(x, y):
        x, y = stretches[x[0]], stretches[y[0]]
        is_across = not across or x["is_query"] != y["is_query"]
        return is_across and (x["series"] != y["series"] or x["series"] == ANY_SERIES)

    def representatives(group):
        chosen = []
        for copy in group:
            stretch = stretches[copy[0]]
            taken = [
                stretches[r]["series"]
                for r, _ in chosen
                if stretches[r]["is_query"] == stretch["is_query"]
            ]
            is_new = stretch["series"] == ANY_SERIES or stretch["series"] not in taken
            chosen += [copy] * bool(is_new and len(taken) < REPRESENTATIVES)
        return chosen

    pairs = set()
    copies = [(r, p) for r, s in enumerate(stretches) for p in range(s["end"])]
    for full in (False, True):
        groups, copies = grouped(copies, full), []
        for group in groups:
            every = list(itertools.combinations(group, 2))
            counted = sum(may_pair(x, y) or (x[0] == y[0] and not across) for x, y in every)
            if 2 * counted <= len(group) * (max_copies - 1) and len(group) < surely_frequent:
                pairs.update(every)
            else:
                copies += group
    for group in grouped(copies, True):
        pairs.update(
            (min(x, y), max(x, y)) for x in representatives(group) for y in group if x != y
        )
    return sorted((a, b) for b, a in pairs if may_pair(a, b))


@pytest.mark.parametrize("task_bytes", [None, 20_000], ids=["in memory", "in small parts"])
@pytest.mark.parametrize("scope", ["all", "across", "inside"])
@pytest.mark.parametrize("case", CASES)
def test_seeds(case, scope, task_bytes, room_for, monkeypatch):
    rng = random.Random(case)
    texts, surprise = random_texts(rng), [rng.uniform(1, 5) for _ in range(4)]
    rule, max_copies, enough = Seeding(2, 4, 1.0), rng.choice([2, 6, 1000]), rng.choice([9, 900])
    monkeypatch.setattr(Pairing, "of", lambda table, *rest: Pairing(table.stretches, *rest, enough))
    monkeypatch.setattr(seeding, "_OVERSIZED", 0)
    if task_bytes:
        room_for(task_bytes)
    job, rules = Job.in_memory(Workers(1)), WordRules(TextSettings())
    strings = [" ".join("abcd"[word] for word in text) for text in texts]
    sets = [Documents(strings, "documents", ReadSettings()), None, None]
    corpus, documents = read_corpus(job, sets, rules, "word", None, Intake()), np.arange(8)
    stretches = select(
        corpus,
        whole_documents(corpus, "word"),
        documents,
        is_query=documents >= 4 if scope == "across" else None,
        groups=documents if scope == "inside" else None,
    )
    stretches["series"] = ANY_SERIES if scope == "inside" else rng.choices(range(6), k=8)
    rarity = []
    for member, first in zip(corpus.segments.members, corpus.segments.bounds, strict=False):
        words = dict.fromkeys(itertools.chain(*texts[first:][: len(member.numbers)]))
        nats = np.array([surprise[word] for word in words])
        rarity.append(job.put("rarity", {"surprise": nats, "weights": nats.astype(np.uint8)}))
    layout = lay_out(
        job, corpus.segments, "word", Scope(stretches, scope == "across", False), False
    )
    seeded = seeding.find_seeds(
        job, Search(layout, DEFAULT._replace(seeding=rule), max_copies, rarity)
    )

    table, found = layout.table(job.work), []
    for batch, edges in enumerate(itertools.pairwise(table.batches)):
        received = [
            shuffle.received(job.work, senders, name, batch) if senders else np.empty(0, kind)
            for senders, name, kind in [
                (seeded.seeds, "seeds", runs.SEED),
                (seeded.frequent_parts, "runs", runs.RUN),
            ]
        ]
        merged = runs.runs_of(*received, table, range(*edges))
        keys = merged[["b", "a", "a_place"]].tolist()
        assert keys == sorted(keys)
        found += merged[["a", "b", "a_place", "b_place", "length", "is_frequent"]].tolist()
    ranks = table.stretches["rank"]
    assert sorted(
        ((ranks[a], i + n), (ranks[b], j + n))
        for a, b, i, j, length, _ in found
        for n in range(length)
    ) == seeds_oracle(texts, stretches, scope == "across", surprise, rule, max_copies, enough)
    ends = {
        (a, b, i + length, j + length)
        for a, b, i, j, length, is_frequent in found
        if not is_frequent
    }
    assert not any(run[:4] in ends for run in found if not run[5])
    positions = np.arange(table.bounds[-1])
    assert [_stretch_at(table, p) for p in positions] == table.locate(positions)[0].tolist()


@numba.njit
def _stretch_at(table, position):
    return stretch_at(table, position)


def random_links(rng, count=25):
    places = [sorted(rng.sample(range(300), rng.randint(1, 4))) for _ in range(count)]
    flat = np.array([place for of_link in places for place in of_link])
    lengths = np.array([rng.choice([1, 3, 12]) for _ in flat])
    starts, ends = np.array([(of_link[0], of_link[-1] + 20) for of_link in places]).T.copy()
    kept = np.array([rng.random() < 0.2 for _ in places])
    return limit._Links(bounds_of(list(map(len, places))), flat, lengths, starts, ends, kept)


@pytest.mark.parametrize("case", CASES)
def test_a_link_is_kept_while_most_of_its_places_are_under_the_limit(case):
    rng = random.Random(case)
    links, order, limits = random_links(rng), rng.sample(range(25), 20), rng.choices([2, 3], k=20)
    expected, depth = links.kept.tolist(), defaultdict(int)
    for link, most in zip(order, limits, strict=True):
        cells = {place // 7 for place in range(links.start[link], links.end[link])}
        if not expected[link] and 2 * sum(depth[cell] < most for cell in cells) > len(cells):
            expected[link] = True
            depth |= {cell: depth[cell] + 1 for cell in cells}
    limit._keep_up_to_depth(links, np.array(order), np.array(limits), 7, np.zeros(50, np.int64))
    assert links.kept.tolist() == expected


@pytest.mark.parametrize("case", CASES)
def test_a_link_is_kept_for_words_that_no_other_has(case):
    rng, distances = random.Random(case), limit._Distances(gap=30, shingle=4, streak=9)
    links, order = random_links(rng), rng.sample(range(25), 25)
    expected, seeded, near = links.kept.tolist(), set(), set()
    for link in order:
        rows = slice(*links.bounds[link : link + 2])
        link_runs = [
            range(p, p + n) for p, n in zip(links.places[rows], links.lengths[rows], strict=True)
        ]
        streaks = [run[n:][:9] for run in link_runs for n in range(len(run) - 8)]
        expected[link] |= any(map(seeded.isdisjoint, streaks)) or not near.issuperset(
            itertools.chain(*link_runs)
        )
        reached = -math.inf
        for run in link_runs if expected[link] else ():
            seeded.update(run)
            start = reached if run.start - reached <= 30 else run.start - 8
            near.update(range(start, reached := max(reached, run.stop + 8)))
    limit._keep_new_words(links, np.array(order), distances, *np.zeros((2, 340), np.bool_))
    assert links.kept.tolist() == expected
