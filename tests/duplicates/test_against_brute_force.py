"""Every way through the join gives what comparing all pairs gives."""

import random
from functools import cache

import pytest
from oracles import matching_pairs, shingle_set, similarity

import retold
from retold.duplicates import partition_keys, sharded_join
from retold.text.settings import ShingleSettings


@pytest.fixture(
    params=[
        "all pairs",
        "large groups",
        "partition keys",
        "spilled",
        "large groups, spilled",
        "large groups, partition keys, spilled",
    ]
)
def either_join(request, monkeypatch, room_for):
    if "partition keys" in request.param:
        monkeypatch.setattr(partition_keys, "_LIST_LENGTH_LIMITS", [3])
        monkeypatch.setattr(partition_keys, "_COST_PER_SHINGLE", 0)
        monkeypatch.setattr(partition_keys, "_COST_PER_COLLISION", 0)
    if "large groups" in request.param:
        monkeypatch.setattr(sharded_join.ShardedJoin, "first_pairs", lambda _: None)
        monkeypatch.setattr(ShingleSettings, "batch_characters", 500)
    if "spilled" in request.param:
        room_for(60_000)


@cache
def random_case(seed):
    """Edited copies, excerpts and joins of a few texts, in a vocabulary small enough to repeat."""
    rng = random.Random(seed)
    vocabulary = [f"w{n}" for n in range(rng.choice([3, 12, 200]))]
    texts = [rng.choices(vocabulary, k=rng.choice([0, 2, 9, 40, 200])) for _ in range(6)]
    for _ in range(40):
        words = list(rng.choice(texts))
        for _ in range(rng.randrange(3)):
            start = rng.randrange(len(words) + 1)
            new = rng.choice([rng.choices(vocabulary, k=rng.randrange(3)), rng.choice(texts)[:30]])
            words[start : start + rng.choice([0, 1, 1, 20])] = new
        texts.append(words)
    rng.shuffle(texts)
    options = {
        "threshold": rng.choice([0.1, 0.3, 0.5, 0.6, 0.75, 0.8, 0.9, 1]),
        "measure": rng.choice(["jaccard", "dice", "containment"]),
        "prefer": rng.choice(["first", "longest"]),
        "ngram": rng.choice([1, 2, 5]),
        "unit": rng.choice(["word", "word", "char"]),
        "threads": rng.choice([1, 3]),
    }
    texts = list(map(" ".join, texts))
    sets = [shingle_set(text, options["ngram"], options["unit"]) for text in texts]
    return texts, sets, options, matching_pairs(sets, options["threshold"], options["measure"])


def in_order_of_preference(numbers, texts, sets, options):
    return sorted(
        numbers,
        key=lambda n: (
            -len(sets[n]) * (options["measure"] == "containment"),
            -len(texts[n]) * (options["prefer"] == "longest"),
        ),
    )


def dropped(result, first_reference=0):
    return {
        int(row.id): (first_reference + int(row.duplicate_of), row.similarity)
        for row in result
        if row.duplicate_of is not None
    }


@pytest.mark.parametrize("seed", range(60))
def test_pairs_and_groups(seed, either_join):
    texts, sets, options, pairs = random_case(seed)
    result = retold.dedup(texts, **options)
    assert [((int(p.a), int(p.b)), p.similarity) for p in result.pairs] == list(pairs.items())

    keepers, expected = [], {}
    for document in in_order_of_preference(range(len(texts)), texts, sets, options):
        keeper = next((k for k in keepers if (min(k, document), max(k, document)) in pairs), None)
        if keeper is None:
            keepers.append(document)
        else:
            expected[document] = keeper, pairs[min(keeper, document), max(keeper, document)]
    assert dropped(result) == expected
    assert result.keep_mask.nonzero()[0].tolist() == sorted(keepers)
    group_of = {int(row.id): row.group for row in result}
    assert group_of.keys() == {*expected, *(keeper for keeper, _ in expected.values())}
    assert all(group_of[document] == group_of[keeper] for document, (keeper, _) in expected.items())
    assert len(set(group_of.values())) == len(group_of) - len(expected)


@pytest.mark.parametrize("seed", range(100, 130))
def test_connected_components(seed, either_join):
    texts, sets, options, pairs = random_case(seed)
    component = {number: {number} for number in range(len(texts))}
    for a, b in pairs:
        merged = component[a] | component[b]
        component |= dict.fromkeys(merged, merged)
    expected = {}
    for document, members in component.items():
        keeper = in_order_of_preference(sorted(members), texts, sets, options)[0]
        if keeper != document:
            expected[document] = (
                keeper,
                float(similarity(sets[document], sets[keeper], options["measure"])),
            )
    assert dropped(retold.dedup(texts, transitive=True, **options)) == expected


@pytest.mark.parametrize("seed", range(200, 230))
def test_against_names_the_best_reference(seed, either_join):
    texts, sets, options, pairs = random_case(seed)
    across = {(a, b): score for (a, b), score in pairs.items() if a < 25 <= b}
    result = retold.dedup(texts[:25], against=texts[25:], **options)
    assert {(int(p.a), 25 + int(p.b)): p.similarity for p in result.pairs} == across
    references = in_order_of_preference(range(25, len(texts)), texts, sets, options)
    best = {a: max(references, key=lambda b: across.get((a, b), 0)) for a, _ in across}
    assert dropped(result, 25) == {a: (b, across[a, b]) for a, b in best.items()}
    assert len(result) == len(best)


def test_minhash_finds_nearly_all_pairs_and_nothing_else(either_join):
    found = true = 0
    for seed in range(300, 340):
        texts, _, options, pairs = random_case(seed)
        if options["measure"] != "containment":
            result = retold.dedup(texts, method="minhash", **options)
            got = {(int(pair.a), int(pair.b)): pair.similarity for pair in result.pairs}
            assert got.items() <= pairs.items()
            assert result.expected_recall >= 0.99
            found, true = found + len(got), true + len(pairs)
    assert found >= 0.99 * true > 1000
