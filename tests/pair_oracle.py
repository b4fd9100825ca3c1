"""PAIR's growth rule in plain Python, and random cases for it."""

import itertools
import random


def shingles_of(words, size):
    return [tuple(words[n : n + size]) for n in range(len(words) - size + 1)]


def pairs_oracle(a, b, bilateral, unilateral, max_gap, least):
    """Return the passages of `a` and `b` as pairs of ranges, each from first to last shingle."""
    texts = a, b

    def inside(ranges):
        return [text[first : last + 1] for text, (first, last) in zip(texts, ranges, strict=True)]

    def allowed(ranges):
        x, y = inside(ranges)
        shared = set(x) & set(y)
        runs = (run for text in (x, y) for run in itertools.groupby(text, shared.__contains__))
        return (
            len(shared) / len({*x, *y}) >= bilateral
            and len(shared) / max(len(set(x)), len(set(y))) >= unilateral
            and all(present or len(list(run)) <= max_gap for present, run in runs)
        )

    def enlargements(ranges):
        for step, side in itertools.product((1, -1), (0, 1)):
            text, other = texts[side], texts[1 - side]
            (first, last), (low, high) = ranges[side], ranges[1 - side]
            beyond = range(last + 1, len(text)) if step > 0 else range(first - 1, -1, -1)
            for place in itertools.islice((n for n in beyond if text[n] in other), 1):
                twins = [n for n, shingle in enumerate(other) if shingle == text[place]]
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
