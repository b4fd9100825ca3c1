"""Each of the aligner's kernels against a plain-Python oracle, on seeded random input."""

import itertools
import math
import random
from collections import Counter
from typing import NamedTuple

import numba
import numpy as np
import pytest

from retold.model import spans
from retold.model.arrays import bounds_of
from retold.passages import families, joining, matched_words, selection, similarity
from retold.passages.candidates.runs import RUN
from retold.passages.evidence import extension, prefilter
from retold.passages.evidence.seeded import Seeds, Stretches
from retold.passages.presets import DEFAULT, OCR, PARAPHRASE
from retold.passages.records import FRAGMENT, sides_of
from retold.runtime.components import components
from retold.runtime.lanes import LANES, equal_lanes
from retold.store.segment import Side
from retold.store.symbols import UNCAPPED, WEIGHT_UNIT, freshness, letter_symbols
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import tokenise

pytestmark = pytest.mark.oracle

CASES = range(40)


def random_tokens(rng, documents, length, vocabulary):
    words = [f"w{n}" for n in range(vocabulary)]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, length))) for _ in range(documents)]
    return tokenise(texts, WordRules(TextSettings()))


def random_pieces(rng, count, size, longest):
    pieces = np.zeros(count, FRAGMENT)
    for piece in pieces:
        piece["a"], piece["b"] = rng.choice([(2, 0), (2, 1)])
        length = rng.randint(1, longest)
        for side in "ab":
            piece[f"{side}_start"] = rng.randrange(size - longest - 3)
            piece[f"{side}_end"] = piece[f"{side}_start"] + length + rng.randrange(3)
        piece["matched"] = piece["run"] = length
        piece["score"] = piece["best_part"] = length * rng.uniform(2, 8)
    return pieces


def side(piece, name):
    return range(piece[f"{name}_start"], piece[f"{name}_end"])


@pytest.mark.parametrize("case", CASES)
def test_weights_and_letters(case):
    tokens = random_tokens(random.Random(case), 3, 60, 15)
    expected = []
    for start, end in itertools.pairwise(tokens.bounds):
        words = tokens.words[start:end].tolist()
        for n, word in enumerate(words):
            weights = [(math.log(n - m) + 0.5) / WEIGHT_UNIT for m in range(n) if words[m] == word]
            expected.append(round(min(weights, default=UNCAPPED)))
    assert freshness(tokens).tolist() == expected

    spelled = "".join(tokens.vocabulary.keys[word] for word in tokens.words)
    assert letter_symbols(tokens)[0].numbers.tolist() == list(
        map(sorted(set(spelled)).index, spelled)
    )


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
        x_drop = min(rule.x_drop, rule.x_drop_share * (evidence + best[2]))
        if lead.credit - rule.skip_cost * step < best[2] - x_drop:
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
    rng, rule = random.Random(case), preset.extension._replace(min_score=0.0, prefilters=False)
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
    field = Side(np.array(b + a, np.int32), np.array(weights, np.uint8))
    i, j = len(b) + len(before) + 1, len(halves[0]) + 1

    def stretch(number, start, stop):
        numbers, sizes = np.array([[number], [stop - start]], np.int32)
        return Stretches(numbers, np.array([0]), np.array([start]), np.array([stop]), sizes)

    runs = np.array([(1, 0, i + 1, j + 1, 0, 2, 0, False)], RUN)
    sides = stretch(1, len(b), len(weights)), stretch(0, 0, len(b))
    (found,) = extension.extend(Seeds(field, field, *sides, np.array([0, 1]), runs), rule)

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
    pieces, expected, a, b = np.zeros(30, FRAGMENT), [], 0, 0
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
        same_pair = joined[joined["b"] == piece["b"]]
        assert any(set(side(piece, "a")) & set(side(passage, "a")) for passage in same_pair)


@pytest.mark.parametrize("either_side", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_passages_inside_stronger_ones_are_dropped(case, either_side):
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
    assert set(selection.drop_redundant(pieces, either_side).tolist()) == {p.item() for p in kept}


def token_alignment_oracle(a, b):
    partner = {}

    def matches(pair):
        i, j = pair
        return j >= 0 and i not in partner and j not in partner.values() and a[i] == b[j]

    for least, radius in similarity.ALL_ROUNDS.tolist():
        drift = 0
        for i in range(len(a)):
            for shift in sorted(range(-radius, radius + 1), key=abs) if i not in partner else ():
                pairs = zip(range(i, len(a)), range(i + drift + shift, len(b)), strict=False)
                run = list(itertools.takewhile(matches, pairs))
                if len(run) >= least:
                    partner.update(run)
                    break
            drift = partner.get(i, i + drift) - i
    return [i in partner for i in range(len(a))], [j in partner.values() for j in range(len(b))]


@pytest.mark.parametrize("case", CASES[:15])
def test_similarity_and_token_alignment(case):
    rng = random.Random(case)
    tokens = tokenise([" ".join(rng.choices("abcd", k=200))], WordRules(TextSettings()))
    pieces = random_pieces(rng, 4, 200, 40)
    words = [tokens.words[side(piece, name)] for name in "ab" for piece in pieces]
    excerpt = similarity.Excerpt(np.concatenate(words), bounds_of(list(map(len, words))))
    dice, aligned = similarity.dice(excerpt), similarity.align_tokens(excerpt)
    for n, piece in enumerate(pieces):
        a, b = (tokens.words[side(piece, name)].tolist() for name in "ab")
        assert dice[n] == 2 * (Counter(a) & Counter(b)).total() / (len(a) + len(b))
        found = tuple(t.has_partner[t.bounds[n] : t.bounds[n + 1]].tolist() for t in aligned)
        assert found == token_alignment_oracle(a, b)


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
    a, b = families.sites_of(sides_of(pieces))[1].reshape(2, -1)
    roots, family = components(a, b, 50)[a], np.full(50, -1)
    assert families._number_roots(roots, family, 0) == len(set(label))
    assert family[roots].tolist() == [numbers.setdefault(x, len(numbers)) for x in label]


@pytest.mark.parametrize("case", CASES)
def test_unions_overlaps_and_depths_of_spans(case):
    pieces = random_pieces(random.Random(case), 25, 900, 30)
    a, b = (
        spans.Spans(*(pieces[n].astype(np.int64) for n in ("b", f"{x}_start", f"{x}_end")))
        for x in "ab"
    )

    def places(ranges):
        return [(group, at) for group, *ends in zip(*ranges, strict=True) for at in range(*ends)]

    assert places(spans.union(*a)) == sorted(set(places(a)))
    deep = [place for place, depth in Counter(places(a)).items() if depth >= 2]
    assert places(spans.covered_often(a, 2)) == sorted(deep)
    inside = [len(set(places(zip(row))) & set(places(a))) for row in zip(*b, strict=True)]
    assert spans.overlap(b, spans.union(*a)).tolist() == inside


@pytest.mark.parametrize("case", CASES)
def test_original_stretches_have_the_best_total_score(case):
    rng = random.Random(case)
    matched = np.array([True, *(rng.random() < 0.2 for _ in range(12))])
    rng.shuffle(matched)
    lengths = np.array([rng.randint(2, 8) for _ in matched], np.int32)
    is_original, opens = np.empty((2, len(matched)), np.bool_)
    matched_words._find_original_stretches(
        np.array([0, len(matched)]), lengths, matched, opens, is_original
    )
    follows = [False, *matched[:-1].tolist()]
    scores = [
        -1 - (n >= 5) - f if m else 1
        for m, n, f in zip(matched, lengths.tolist(), follows, strict=True)
    ]

    def total(chosen):
        stretches = sum(in_stretch for in_stretch, _ in itertools.groupby(chosen))
        return sum(itertools.compress(scores, chosen)) - 5.5 * stretches

    assert total(is_original.tolist()) == max(
        map(total, itertools.product([0, 1], repeat=len(matched)))
    )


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


def optimistic_walk(a, b, weights, rule):
    """Whether it may gain, and its best score. `a`, `b` and `weights` run outwards from a seed."""

    def units(nats):
        return int(nats / (rule.scale * WEIGHT_UNIT))

    scores, before = [0], set()
    for step in range(prefilter.LOOKAHEAD):
        found = {n for n in range(LANES) if b[n] == a[step] and abs(n - step) <= rule.reach}
        cost = units(rule.break_cost) + units(rule.shift_cost * math.log1p(prefilter.USUAL_SHIFT))
        cost = units(rule.break_cost) if found & {step - 1, step, step + 1} else cost
        cost = 0 if any(n - 1 in before for n in found) else cost
        gain = weights[step] - cost if found else -math.inf
        scores.append(scores[-1] + max(gain, -units(rule.skip_cost)))
        before = found
    return max(scores) >= units(rule.margin) or scores[-1] >= 0, max(scores)


@pytest.mark.parametrize(("preset", "b_type"), [(PARAPHRASE, np.int32), (OCR, np.uint8)])
@pytest.mark.parametrize("case", range(5))
def test_the_prefilter(case, preset, b_type):
    rng, size = random.Random(case), 3000
    rule = preset.extension._replace(near=(30, 200))
    symbols = range(120 if preset is PARAPHRASE else 12)
    a, b = (rng.choices(symbols, k=size) for _ in "ab")
    weights = rng.choices(range(30, 110), k=size)
    places = [(i, rng.randrange(size - 40)) for i in range(0, size - 40, 13)]
    for i, j in places:
        length = rng.choice([2, 2, 2, 3, 5, 9])
        b[j : j + length] = a[i : i + length]

    def hope(i, j):
        if min(i, j, size - i, size - j) < LANES + rule.sure_run:
            return math.inf
        while a[i - 1] == b[j - 1]:
            i, j = i - 1, j - 1
        run = next(n for n in itertools.count() if a[i + n] != b[j + n])
        score = sum(weights[i : i + run])
        may_gain, gains = zip(
            optimistic_walk(a[i + run :], b[j + run :], weights[i + run :], rule),
            optimistic_walk(a[i - 1 :: -1], b[j - 1 :: -1], weights[i - 1 :: -1], rule),
            strict=True,
        )
        is_fragment = score >= int(rule.min_score / (rule.scale * WEIGHT_UNIT))
        return score + sum(gains) if is_fragment or any(may_gain) else None

    def are_near(one, other):
        return one != other and any(
            abs(one[0] - other[0]) - 1 <= on_a
            and any(
                (one[1] + x) // on_b - (other[1] + y) // on_b in (-1, 0, 1)
                for x in (0, 1)
                for y in (0, 1)
            )
            for on_a, on_b in (rule.near, rule.near[::-1])
        )

    hopes = {place: each for place in places if (each := hope(*place)) is not None}
    enough = int(rule.lone_score / (rule.scale * WEIGHT_UNIT))

    zero, whole = np.array([0]), np.array([size])
    stretch = Stretches(zero.astype(np.int32), zero, zero, whole, whole.astype(np.int32))
    sides = [Side(np.array(x, t), np.array(weights, np.uint8)) for x, t in ((a, "i4"), (b, b_type))]
    runs = np.array([(1, 0, i, j, 0, 1, 0, False) for i, j in places], RUN)
    seeds = Seeds(*sides, stretch, stretch, np.array([0, len(runs)]), runs)
    kept = prefilter.promising(seeds, rule).runs[["a_place", "b_place"]].tolist()
    assert kept == [p for p in hopes if hopes[p] >= enough or any(are_near(p, q) for q in hopes)]
    assert 20 < len(kept) < len(hopes) < len(places) - 20
