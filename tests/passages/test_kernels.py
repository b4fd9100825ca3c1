"""Each of the aligner's kernels against a plain-Python oracle, on seeded random input."""

import itertools
import math
import random
from collections import Counter, defaultdict
from typing import NamedTuple

import numba
import numpy as np
import pytest
from retold.passages.field import ACROSS_SIDES, EVERY_PAIR, INSIDE_DOCUMENTS, Field, side_of
from retold.passages.pieces import PIECE
from retold.passages.sides import Sides
from retold.passages.symbols import WEIGHT_UNIT, letters_of, words_of

from retold.passages import (
    extension,
    families,
    grouping,
    joining,
    matched_words,
    seeds,
    selection,
    similarity,
    spans,
)
from retold.passages.presets import DEFAULT, OCR, PARAPHRASE, Seeding
from retold.runtime.lanes import LANES, equal_lanes
from retold.runtime.workers import Workers
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import tokenise

CASES = range(40)


def random_tokens(rng, documents, length, vocabulary):
    words = [f"w{n}" for n in range(vocabulary)]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, length))) for _ in range(documents)]
    return tokenise(texts, WordRules(TextSettings()))


def field_of(ids, weights, bounds, pairing=EVERY_PAIR, series=None, first_query=0):
    numbers = np.arange(len(bounds) - 1, dtype=np.int32)
    series = numbers if series is None else np.array(series, np.int32)
    ids, weights = np.array(ids, np.int32), np.array(weights, np.uint8)
    return Field(ids, weights, np.array(bounds), numbers, series, numbers >= first_query, pairing)


def random_pieces(rng, count, room, longest):
    pieces = np.zeros(count, PIECE)
    for piece in pieces:
        piece["a"], piece["b"] = rng.choice([(2, 0), (2, 1)])
        length = rng.randint(1, longest)
        for side in "ab":
            piece[f"{side}_start"] = rng.randrange(room - longest - 3)
            piece[f"{side}_end"] = piece[f"{side}_start"] + length + rng.randrange(3)
        piece["matched"] = piece["run"] = length
        piece["score"] = piece["best_part"] = length * rng.uniform(2, 8)
    return pieces


def side(piece, name):
    return range(piece[f"{name}_start"], piece[f"{name}_end"])


@pytest.mark.parametrize("case", CASES)
def test_weights_and_letters(case):
    tokens = random_tokens(random.Random(case), 3, 60, 15)
    symbols, expected = words_of(tokens), []
    for start, end in itertools.pairwise(tokens.bounds):
        words = tokens.words[start:end].tolist()
        for n, word in enumerate(words):
            distances = [n - m for m in range(n) if words[m] == word]
            expected.append(min(symbols.rarity[word], 10, *(math.log(d) + 0.5 for d in distances)))
    assert symbols.weights.tolist() == [round(weight / WEIGHT_UNIT) for weight in expected]

    spelled = "".join(tokens.vocabulary.keys[word] for word in tokens.words)
    assert letters_of(tokens).ids.tolist() == list(map(sorted(set(spelled)).index, spelled))


@pytest.mark.parametrize("case", range(5))
def test_grouped_keys(case, monkeypatch):
    monkeypatch.setattr(grouping, "_KEYS_A_TASK", 300)
    monkeypatch.setattr(grouping, "_KEYS_A_BUCKET", 50)
    rng, positions = np.random.default_rng(case), np.arange(2000, dtype=np.int32)
    hashes = rng.integers(0, 2**53, 2000, np.uint64)[rng.zipf(1.1, 2000) % 2000]
    keys, expected = hashes << np.uint64(11) | positions.astype(np.uint64), defaultdict(list)
    for key in keys.tolist():
        expected[key >> 11].append(key)
    found = grouping.grouped_keys(keys.take, positions, 11, Workers(2)).tolist()
    groups = [list(own) for _, own in itertools.groupby(found, lambda key: key >> 11)]
    assert sorted(groups) == sorted(own for own in expected.values() if len(own) > 1)


@pytest.mark.parametrize("case", range(5))
def test_a_part_of_a_field_hashes_equal_shingles_alike(case):
    symbols = words_of(tokens := random_tokens(random.Random(case), 4, 60, 3))
    field, seeding = field_of(symbols.ids, symbols.weights, tokens.bounds), DEFAULT.seeding
    starts = np.arange(len(field.ids), dtype=np.int32)
    hashes = seeds.hashes_at(starts, field, symbols, seeding._replace(shortest=4, longest=4), 9, 0)
    ends = np.repeat(tokens.bounds[1:], np.diff(tokens.bounds))
    shingles = [tuple(field.ids[n : n + 4]) if n + 4 <= ends[n] else n for n in starts.tolist()]
    assert list(map(hashes.tolist().index, hashes.tolist())) == list(map(shingles.index, shingles))


def seeds_oracle(field, rarity, seeding, max_copies):
    stretch = np.repeat(field.document, np.diff(field.bounds)).tolist()
    inside = field.pairing == INSIDE_DOCUMENTS
    searched = np.diff(field.bounds).max() if inside else len(field.ids)

    def copies(positions, shortest):
        groups = defaultdict(list)
        for p in sorted(positions):
            for length in range(shortest, seeding.longest + 1):
                shingle = tuple(field.ids[p : p + length])
                rare = rarity[list(shingle)].sum() >= math.log(searched + 1) + seeding.selectivity
                if rare or length == seeding.longest:
                    if p + length <= field.bounds[stretch[p] + 1]:
                        groups[inside and stretch[p], shingle].append(p)
                    break
        return groups.values()

    def across(p, q):
        same_side = field.is_query[stretch[p]] == field.is_query[stretch[q]]
        return field.pairing != ACROSS_SIDES or not same_side

    def representatives(group):
        chosen = []
        for p in group:
            own = [q for q in chosen if field.is_query[stretch[q]] == field.is_query[stretch[p]]]
            new = inside or field.series[stretch[p]] not in [field.series[stretch[q]] for q in own]
            chosen += [p] * bool(new and len(own) < seeds.REPRESENTATIVES)
        return chosen

    pairs, positions = set(), range(len(field.ids))
    for shortest in (seeding.shortest, seeding.longest):
        groups, positions = copies(positions, shortest), []
        for group in groups:
            every = [pair for pair in itertools.combinations(group, 2) if across(*pair)]
            if 2 * len(every) <= len(group) * (max_copies - 1):
                pairs.update(every)
            else:
                positions += group
    for group in copies(positions, seeding.longest):
        pairs.update(
            (min(p, q), max(p, q)) for p in representatives(group) for q in group if p != q
        )
    series = field.series[stretch]
    return {(a, b) for b, a in pairs if across(a, b) and (inside or series[a] != series[b])}


@pytest.mark.parametrize("pairing", [EVERY_PAIR, ACROSS_SIDES, INSIDE_DOCUMENTS])
@pytest.mark.parametrize("case", CASES[:15])
def test_seeds(case, pairing):
    rng = random.Random(case)
    tokens = random_tokens(rng, 8, 50, rng.choice([1, 2, 4]))
    symbols = words_of(tokens)
    symbols.rarity[:] = [rng.uniform(1, 5) for _ in symbols.rarity]
    series = None if pairing == INSIDE_DOCUMENTS else rng.choices(range(6), k=8)
    first_query = 4 if pairing == ACROSS_SIDES else 0
    field = field_of(symbols.ids, symbols.weights, tokens.bounds, pairing, series, first_query)
    seeding, max_copies = Seeding(2, 4, 1.0), rng.choice([2, 6, 1000])
    partners, _ = seeds.find_partners(
        field, symbols, seeding, max_copies, Workers(1), seeds.Sample()
    )
    found = seeds.seeds_of(field, partners, range(8))
    pairs = list(zip(found.a.tolist(), found.b.tolist(), strict=True))
    assert sorted(pairs) == sorted(seeds_oracle(field, symbols.rarity, seeding, max_copies))
    assert pairs == sorted(pairs, key=lambda pair: (partners.stretch_of[pair[1]], pair))


class Path(NamedTuple):
    credit: float
    a: int
    b: int
    taken: frozenset
    run: int


def walk_oracle(field, a, b, evidence, rule):
    """`a` and `b` are the positions outwards from a seed's run. Returns (steps, reach, gain)."""
    beam, best = [Path(0.0, 0, 0, frozenset([0]), 0)], (0, 0, 0.0)
    for step, i in enumerate(a, start=1):
        lead = max(beam)
        patience = min(rule.patience, rule.trust * (evidence + best[2]))
        if lead.credit - rule.skip_cost * step < best[2] - patience:
            break
        expected = lead.b + step - lead.a
        near = range(max(lead.b - rule.reach, max(lead.taken) - 62), expected + rule.reach + 1)
        targets = [t for t in near if 1 <= t <= len(b) and field.ids[b[t - 1]] == field.ids[i]]
        if lead.a == step - 1 and lead.run > 1 and expected in targets:
            targets = [expected]
        children = []
        for target in targets:
            earned = rule.scale * WEIGHT_UNIT * int(min(field.weights[[i, b[target - 1]]]))
            ways = []
            for path in beam:
                if target not in path.taken and target >= max(path.taken) - 62:
                    moves = step - path.a, target - path.b
                    cost = rule.break_cost + rule.shift_cost * math.log1p(abs(moves[1] - moves[0]))
                    cost = 0 if moves == (1, 1) else cost + rule.back_cost * (moves[1] < 0)
                    run = path.run + 1 if moves == (1, 1) else 1
                    credit = path.credit - cost + earned + rule.skip_cost
                    ways.append(Path(credit, step, target, path.taken | {target}, run))
            if ways and max(ways).credit > lead.credit - 6:
                children.append(max(ways))
        if children:
            beam = sorted(beam + children[: 2 * extension.BEAM_WIDTH - len(beam)], reverse=True)
            lead = beam[0]
            beam = [path for path in beam[: extension.BEAM_WIDTH] if path.credit >= lead.credit - 6]
            gain = lead.credit - rule.skip_cost * step
            margin = 0 if best[0] and lead.run > step - best[0] else rule.margin
            if lead.a == step and gain > best[2] + margin:
                best = (step, max(lead.taken), gain)
    return best


@pytest.mark.parametrize("preset", [DEFAULT, PARAPHRASE, OCR], ids=["default", "paraphrase", "ocr"])
@pytest.mark.parametrize("case", CASES)
def test_extension(case, preset):
    rng, rule = random.Random(case), preset.extension._replace(keep=0.0)
    halves = [rng.choices(range(40), k=rng.randrange(90)) for _ in range(2)]
    run = [100, 101, 102, 103]

    def edited(ids):
        for _ in range(len(ids) // 8):
            at, length = rng.randrange(len(ids)), rng.randrange(5)
            moved = rng.choice([ids[at : at + length][::-1], rng.choices(range(40), k=2)])
            ids = ids[:at] + moved + ids[at + length :]
        return ids

    b = [*halves[0], 200, *run, 201, *halves[1]]
    before = edited(halves[0])
    a = [*before, 300, *run, 301, *edited(halves[1])]
    # Side b is always the lighter, so that paths seldom tie.
    weights = [rng.randrange(48, 144) for _ in b] + [160] * len(a)
    field = field_of(b + a, weights, [0, len(b), len(b) + len(a)])
    i, j = len(b) + len(before) + 1, len(halves[0]) + 1
    seed = seeds.Seeds(np.array([i + 1, i + 2], np.int32), np.array([j + 1, j + 2], np.int32))
    sides = Sides(side_of(field), side_of(field), same=True)
    (found,), _ = extension.extend(
        sides, seed, rule, extension.Links(30, 1.0, extension.Allowance.of(0))
    )

    score = rule.scale * WEIGHT_UNIT * sum(weights[j : j + 4])
    ahead = walk_oracle(field, range(i + 4, len(weights)), range(j + 4, len(b)), score, rule)
    score += ahead[2]
    behind = walk_oracle(field, range(i - 1, len(b) - 1, -1), range(j - 1, -1, -1), score, rule)
    assert side(found, "a") == range(i - behind[0], i + 4 + ahead[0])
    assert side(found, "b") == range(j - behind[1], j + 4 + ahead[1])
    assert found["score"] == pytest.approx(score + behind[2], rel=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_joining_pieces_that_keep_their_order(case):
    rng, rule = random.Random(case), DEFAULT.joining
    pieces, expected, a, b = np.zeros(30, PIECE), [], 0, 0
    for n in range(len(pieces)):
        a_gap, b_gap, length = rng.randrange(45), rng.randrange(45), rng.randint(31, 40)
        a, b, score = a + a_gap + length, b + b_gap + length, rng.uniform(10, 60)
        pieces[n] = 1, 0, a - length, a, b - length, b, length, length, score, score
        expected.append([a - length, a, b - length, b, score])

    def swept(passages):
        result = passages[:1]
        for a_start, a_end, b_start, b_end, score in passages[1:]:
            last = result[-1]
            gaps = a_start - last[1], b_start - last[3]
            cost = rule.join_cost + rule.gap_cost * sum(gaps)
            if max(gaps) <= rule.a_gap and cost < min(score, last[4]):
                result[-1] = [last[0], a_end, last[2], b_end, last[4] + score - cost]
            else:
                result.append([a_start, a_end, b_start, b_end, score])
        return result

    while expected != (expected := swept(expected)):
        pass
    joined = joining.join(pieces[::-1].copy(), rule)
    found = joined[["a_start", "a_end", "b_start", "b_end", "score"]].tolist()
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_joining_loses_no_piece_and_invents_no_end(case):
    pieces = random_pieces(random.Random(case), 60, 400, 30)
    joined = joining.join(pieces, DEFAULT.joining)
    for column in ("a_start", "a_end", "b_start", "b_end"):
        assert set(joined[column]) <= set(pieces[column])
    for piece in pieces:
        own_pair = joined[joined["b"] == piece["b"]]
        assert any(set(side(piece, "a")) & set(side(passage, "a")) for passage in own_pair)


@pytest.mark.parametrize("either_side", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_echoes(case, either_side):
    pieces, kept = random_pieces(random.Random(case), 30, 120, 40), []

    def explained(piece, name):
        rivals = [other for other in kept if other["b"] == piece["b"]]
        owners = [
            next((r for r in rivals if at in side(r, name)), piece) for at in side(piece, name)
        ]
        return 2 * sum(owner["score"] >= 1.2 * piece["score"] for owner in owners) > len(owners)

    for piece in sorted(pieces, key=lambda piece: -piece["score"]):
        if not (any if either_side else all)(explained(piece, name) for name in "ab"):
            kept.append(piece)
    assert set(selection.drop_echoes(pieces, either_side).tolist()) == {p.item() for p in kept}


def twins_oracle(a, b):
    twin = {}

    def matches(pair):
        i, j = pair
        return j >= 0 and i not in twin and j not in twin.values() and a[i] == b[j]

    for least, radius in similarity.ALL_TWINS.tolist():
        drift = 0
        for i in range(len(a)):
            for shift in sorted(range(-radius, radius + 1), key=abs) if i not in twin else ():
                pairs = zip(range(i, len(a)), range(i + drift + shift, len(b)), strict=False)
                run = list(itertools.takewhile(matches, pairs))
                if len(run) >= least:
                    twin.update(run)
                    break
            drift = twin.get(i, i + drift) - i
    return [i in twin for i in range(len(a))], [j in twin.values() for j in range(len(b))]


@pytest.mark.parametrize("case", CASES[:15])
def test_similarity_and_twins(case):
    rng = random.Random(case)
    tokens = tokenise([" ".join(rng.choices("abcd", k=200))], WordRules(TextSettings()))
    pieces = random_pieces(rng, 4, 200, 40)
    dice, twins = similarity.dice(tokens, pieces), similarity.twins(tokens.words, pieces)
    for n, piece in enumerate(pieces):
        a, b = (tokens.words[side(piece, name)].tolist() for name in "ab")
        assert dice[n] == 2 * (Counter(a) & Counter(b)).total() / (len(a) + len(b))
        found = tuple(t.has_twin[t.bounds[n] : t.bounds[n + 1]].tolist() for t in twins)
        assert found == twins_oracle(a, b)


@pytest.mark.parametrize("case", CASES)
def test_families(case):
    pieces = random_pieces(random.Random(case), 25, 900, 30)

    def same_copy(x, y):
        return 2 * len(set(x) & set(y)) >= max(len(x), len(y))

    label = list(range(len(pieces)))
    for m, n in itertools.combinations(range(len(pieces)), 2):
        sides = [(x, y) for x in "ab" for y in "ab" if pieces[m][x] == pieces[n][y]]
        if any(same_copy(side(pieces[m], x), side(pieces[n], y)) for x, y in sides):
            label = [label[m] if old == label[n] else old for old in label]
    numbers = {}
    assert families.gather(pieces)[0].tolist() == [
        numbers.setdefault(x, len(numbers)) for x in label
    ]


@pytest.mark.parametrize("case", CASES)
def test_unions_overlaps_and_depths_of_spans(case):
    pieces = random_pieces(random.Random(case), 25, 900, 30)
    a, b = (
        spans.Spans(*(pieces[n].astype(np.int64) for n in ("b", f"{x}_start", f"{x}_end")))
        for x in "ab"
    )

    def places(own):
        return [(group, at) for group, *ends in zip(*own, strict=True) for at in range(*ends)]

    assert places(spans.union(*a)) == sorted(set(places(a)))
    deep = [place for place, depth in Counter(places(a)).items() if depth >= 2]
    assert places(spans.covered_often(a, 2)) == sorted(deep)
    inside = [len(set(places(zip(row))) & set(places(a))) for row in zip(*b, strict=True)]
    assert spans.overlap(b, spans.union(*a)).tolist() == inside


@pytest.mark.parametrize("case", CASES)
def test_own_stretches_have_the_best_total_score(case):
    rng = random.Random(case)
    matched = np.array([True, *(rng.random() < 0.2 for _ in range(12))])
    rng.shuffle(matched)
    lengths = np.array([rng.randint(2, 8) for _ in matched], np.int32)
    own, opens = np.empty((2, len(matched)), np.bool_)
    matched_words._find_own_stretches(np.array([0, len(matched)]), lengths, matched, opens, own)
    follows = [False, *matched[:-1].tolist()]
    scores = [
        -1 - (n >= 5) - f if m else 1
        for m, n, f in zip(matched, lengths.tolist(), follows, strict=True)
    ]

    def total(chosen):
        stretches = sum(is_own for is_own, _ in itertools.groupby(chosen))
        return sum(itertools.compress(scores, chosen)) - 5.5 * stretches

    assert total(own.tolist()) == max(map(total, itertools.product([0, 1], repeat=len(matched))))


@pytest.mark.parametrize("case", CASES)
def test_lanes_are_compared_in_both_directions_up_to_the_ends_of_the_array(case):
    rng = random.Random(case)
    values = np.array(rng.choices(range(3), k=rng.choice([1, 31, 32, 33, 100])), np.int32)
    for first, direction in itertools.product(range(len(values)), (1, -1)):
        window = values[first::direction][: rng.randint(0, 50)].tolist()
        expected = sum((value == 1) << lane for lane, value in enumerate(window[:LANES]))
        assert _equal_lanes(values, first, direction, len(window), np.int32(1)) == expected


@numba.njit
def _equal_lanes(values, first, direction, count, value):
    return equal_lanes(values, first, direction, count, value)
