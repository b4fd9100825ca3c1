"""`dedup`, in memory and through files, and `Index.similar` count the same signs."""

import random

import pytest
from prose import Prose

import retold

DIFFERENT = [
    ("Solve 3x+7=22", "Solve 3x-7=22"),
    ("What is 12*4?", "What is 12/4?"),
    ("I write C++", "I write C#"),
    ("It is -5 today", "It is 5 today"),
    ("10²", "102"),
    ("Great 👍", "Great 👎"),
]
SAME = [
    ("# Title\n\n- **One** well-known sum: 3 + 4", "Title\n• One well known sum 3+4."),
    ("| cost | 5% |\n|---|---|\n| “tax” | $2 |", 'cost\t5%\n"tax"\t$2'),
    ("👍", "👍!"),
]


@pytest.fixture(params=["in memory", "spilled", "stored first", "stored second"])
def scores(request, tmp_path, room_for):
    """The similarity of two texts, if it reaches the default threshold."""
    if request.param == "spilled":
        room_for(60_000)

    def of(texts, **options):
        if not request.param.startswith("stored"):
            return [pair.similarity for pair in retold.dedup(list(texts), **options).pairs]
        stored, query = texts[:: 1 if "first" in request.param else -1]
        index = retold.Index(tmp_path / "index")
        index.add(stored)
        return [pair.similarity for pair in index.similar(query, **options)]

    return of


@pytest.mark.parametrize("texts", DIFFERENT)
def test_texts_that_differ_in_a_sign_match_only_without_symbols(scores, texts):
    assert (scores(texts), scores(texts, no_symbols=True)) == ([], [1])


@pytest.mark.parametrize("texts", SAME)
def test_one_text_in_two_formats_matches(scores, texts):
    assert scores(texts) == [1]


@pytest.mark.parametrize("no_symbols", [False, True])
@pytest.mark.parametrize("seed", range(18))
def test_similar_gives_the_pairs_of_dedup(tmp_path, seed, no_symbols):
    prose, rng = Prose(seed), random.Random(seed)
    marks = ["+", "-5", "= 3", "²", "%", "👍", "(", "* 2", "\n* ", ".", "|", "1.5", "$$$$$$$"]

    def signed(text, share):
        return " ".join(w + rng.choice(marks) * (rng.random() < share) for w in text.split())

    bases = [signed(prose(rng.choice([1, 2, 4, 6, 30, 90])), rng.random()) for _ in range(10)]
    texts = [
        signed(rng.choice([*bases, "", "+", "+ + %"]), rng.choice([0, 0.05])) for _ in range(90)
    ]
    stored = {f"s{n}": text for n, text in enumerate(texts[:60])}
    queries = {f"q{n}": text for n, text in enumerate(texts[60:])}
    words = [{}, {"stem": "english", "stop_words": ["ba", "be"]}][seed // 9]
    fixed = {"ngram": [5, 2, 7][seed // 3 % 3], **words}
    options = {"measure": ["jaccard", "dice", "containment"][seed % 3], "no_symbols": no_symbols}
    options["threshold"] = rng.choice([0.2, 0.5, 0.8, 1])
    index = retold.Index(tmp_path / "index", **fixed)
    index.add({"gone": texts[60], **dict(list(stored.items())[:40])})
    index.add(stored)
    index.remove("gone")
    del stored["s1"]
    pairs = retold.dedup(queries | stored, **fixed, **options).pairs
    expected = {pair for pair in pairs if pair.a in queries and pair.b in stored}
    found = index.similar(queries, exclude="s1", **options)
    assert set(found) == expected
    assert len(found) == len(expected) > 3
