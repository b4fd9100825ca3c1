"""PAIR's growth rule and overmatch test, against plain oracles."""

import itertools
import random
import re

import pytest
from prose import between

import retold


def shingles_of(words, size):
    return [tuple(words[n : n + size]) for n in range(len(words) - size + 1)]


def pairs_oracle(a, b, bilateral, unilateral, max_gap, least):
    """Ranges of shingles, from first to last."""
    texts = a, b

    def inside(ranges):
        return [text[first : last + 1] for text, (first, last) in zip(texts, ranges, strict=True)]

    def allowed(ranges):
        x, y = inside(ranges)
        shared = set(x) & set(y)
        runs = (run for own in (x, y) for run in itertools.groupby(own, shared.__contains__))
        return (
            len(shared) / len({*x, *y}) >= bilateral
            and len(shared) / max(len(set(x)), len(set(y))) >= unilateral
            and all(present or len(list(run)) <= max_gap for present, run in runs)
        )

    def enlargements(ranges):
        for step, side in itertools.product((1, -1), (0, 1)):
            own, other = texts[side], texts[1 - side]
            (first, last), (low, high) = ranges[side], ranges[1 - side]
            beyond = range(last + 1, len(own)) if step > 0 else range(first - 1, -1, -1)
            for place in itertools.islice((n for n in beyond if own[n] in other), 1):
                twins = [n for n, shingle in enumerate(other) if shingle == own[place]]
                twin = min(twins, key=lambda n: (max(low - n, n - high, 0), -step * n))
                hull = (min(first, place), max(last, place)), (min(low, twin), max(high, twin))
                yield hull[::-1] if side else hull

    finished = []
    for i, j in itertools.product(range(len(a)), range(len(b))):
        if a[i] == b[j] and not any(p <= i <= q and r <= j <= s for (p, q), (r, s) in finished):
            ranges = (i, i), (j, j)
            while larger := next(filter(allowed, enlargements(ranges)), None):
                ranges = larger
            finished.append(ranges)
    return {r for r in finished if len(set.intersection(*map(set, inside(r)))) >= least}


def random_case(seed):
    """Words of one letter, so that word n starts at 2n."""
    rng = random.Random(seed)
    letters = "abcdefghijklmnopqrstuvwxyz"[: rng.choice([3, 6, 26])]
    b = rng.choices(letters, k=rng.randrange(70))
    a = []
    for _ in range(rng.randrange(8)):
        at = rng.randrange(len(b) + 1)
        a += b[at : at + rng.randrange(20)] + rng.choices(letters, k=rng.randrange(4))
    limits = {
        "min_bilateral_overlap": rng.choice([0, 0.3, 0.5, 0.8]),
        "min_unilateral_overlap": rng.choice([0, 0.5, 0.9]),
        "max_gap": rng.choice([0, 2, 5, 50]),
        "min_pair_shingles": rng.choice([1, 2, 5]),
    }
    return a, b, rng.choice([1, 2, 3]), limits


def shingle_ranges(passages, size):
    return {
        ((p.a_start // 2, p.a_end // 2 - size + 1), (p.b_start // 2, p.b_end // 2 - size + 1))
        for p in passages
    }


@pytest.mark.parametrize("seed", range(150))
def test_growth(seed):
    a, b, size, limits = random_case(seed)
    found = retold.align(
        " ".join(a), against=" ".join(b), preset="pair", ngram=size, max_copies=1000, **limits
    )
    expected = pairs_oracle(shingles_of(a, size), shingles_of(b, size), *limits.values())
    assert shingle_ranges(found, size) == expected


@pytest.mark.parametrize("seed", range(60))
def test_overmatch(seed):
    a, b, size, _ = random_case(seed)
    rng = random.Random(seed)
    most, share, shortest = rng.choice([3, 20, 999]), rng.choice([0.5, 0.9, 1]), rng.choice([1, 40])
    found = retold.align(
        {"a": " ".join(a)},
        against={"b": " ".join(b)},
        preset="pair",
        ngram=size,
        max_copies=1000,
        max_doc_shingles_matches=most,
        max_doc_percent_matches=share,
        min_doc_length_match_test=shortest,
    )
    x, y = shingles_of(a, size), shingles_of(b, size)
    shared, expected = set(x) & set(y), []
    if min(len(x), len(y)) >= shortest:
        shares = [sum(shingle in shared for shingle in own) / len(own) for own in (x, y)]
        if len(shared) > most or max(shares) > share:
            expected = [retold.Overmatch("a", "b", len(shared), *shares)]
    assert list(found.duplicates) == expected
    assert not (expected and found)


def test_a_long_near_copy_is_flagged_and_a_quotation_of_it_is_aligned(prose):
    book = prose(6000)
    texts = {"1": book, "2": prose.reworded(book, 0.02) + prose(900), "3": book[:200]}
    found = retold.align(texts, preset="pair", min_words=10)
    [flagged] = found.duplicates
    assert (flagged.a, flagged.b) == ("1", "2")
    assert flagged.a_share > flagged.b_share > 0.7
    assert {(p.a, p.b) for p in found} == {("1", "3"), ("2", "3")}
    assert "1 = 2" in found.notes[0]

    aligned = retold.align(texts, preset="pair", check_overmatch=False)
    assert max(p.words for p in aligned) > 1000
    assert not aligned.duplicates
    assert not retold.align(texts).duplicates
    assert len(retold.align(texts, check_overmatch=True).duplicates) == 1
    assert retold.compare(texts["1"], texts["2"], preset="pair").containment_a == flagged.a_share


def test_pairs_words_keep_apostrophes_and_lose_numerals():
    [found] = retold.align(["'Tis the king's 12 horse, sir", "the KING'S horse sir"], preset="pair")
    assert (found.a_text, found.words) == ("the king's 12 horse, sir", 4)


def test_a_limit_cuts_the_passages_of_another_preset(prose):
    first, second = prose(30), prose(30)
    texts = [between(m, f"{first} {m}1 {m}2 {m}3 {second}", prose) for m in "xy"]
    assert [p.words for p in retold.align(texts)] == [63]
    assert [p.words for p in retold.align(texts, max_gap=5)] == [63]
    assert [p.a_text for p in retold.align(texts, max_gap=4)] == [first, second]
    assert not retold.align(texts, min_pair_shingles=60)


def test_a_passage_in_many_copies_is_found_whole_in_each(prose):
    passage = prose(60)
    texts = [between(f"m{'x' * n}", passage, prose, 20, 20) for n in range(80)]
    found = [p for p in retold.align(texts, preset="pair") if p.words > 20]
    assert {p.a for p in found} | {p.b for p in found} == set(map(str, range(80)))
    assert all(passage in p.a_text for p in found)


def test_repeats_inside_a_document_do_not_overlap():
    text = "a b c d e " * 40
    found = retold.align(text, preset="pair", within=True)
    assert found
    assert all(p.a_end <= p.b_start for p in found)


def test_the_command_writes_what_is_flagged(command, tmp_path, prose):
    for name, text in itertools.product("ab", [prose(6000)]):
        (tmp_path / f"{name}.txt").write_text(text)
    done = command("align", "a.txt", "b.txt", "--preset", "pair", "--duplicates", "d.csv")
    assert (done.returncode, done.stdout) == (0, "")
    rows = (tmp_path / "d.csv").read_text()
    assert re.fullmatch(r"a,b,shingles,a_share,b_share\na.txt,b.txt,\d+,1.0,1.0\n", rows)
