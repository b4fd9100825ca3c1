"""A query gives what `align --against` gives, and `similar` what comparing all sets gives."""

import random
from dataclasses import replace

import oracles
import pytest
import scores
from pair_oracle import pairs_oracle, random_case, shingle_ranges, shingles_of
from prose import Prose, between

import retold
from retold.passages.candidates import lookup


@pytest.fixture
def index(tmp_path):
    return retold.Index(tmp_path / "index")


def borrowing(seed, change):
    prose = Prose(seed)
    sources = {f"s{n}": ". ".join(prose(15) for _ in range(40 + n)) for n in range(9)}

    def passage():
        words = prose.random.choice(list(sources.values())).split()
        start = prose.random.choice([0, len(words) - 60, prose.random.randrange(500)])
        return change(prose, " ".join(words[start : start + prose.random.choice([9, 60, 200])]))

    queries = {f"q{n}": " ".join(f"{passage()} {prose(50)}" for _ in range(5)) for n in range(4)}
    return sources, queries


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({}, lambda prose, text: prose.reworded(text, 0.1)),
        ({"max_gap": 3, "context": 30}, lambda prose, text: prose.reworded(text, 0.1)),
        ({"preset": "paraphrase"}, lambda prose, text: prose.reworded(text, 0.3)),
        ({"preset": "ocr"}, lambda prose, text: prose.misread(text, 0.05)),
        ({"preset": "pair"}, lambda prose, text: prose.reworded(text, 0.1)),
    ],
)
def test_the_rows_are_those_of_align_whatever_the_history(index, seed, options, change):
    sources, queries = borrowing(seed, change)
    index.add({"gone": queries["q0"], **dict(list(sources.items())[:4]), "s4": "old"}, **options)
    for name, text in sources.items():
        index.add({name: text}, replace=True)
    index.remove("gone")
    expected = list(retold.align(queries, against=sources, **options))
    assert len(expected) > 5
    assert list(index.query(queries)) == expected


@pytest.mark.parametrize("seed", range(40))
def test_pairs_growth_rule(index, seed):
    a, b, size, limits = random_case(seed)
    index.add(" ".join(b), preset="pair", shingle_size=size)
    found = index.query(" ".join(a), max_copies=1000, **limits)
    expected = pairs_oracle(shingles_of(a, size), shingles_of(b, size), *limits.values())
    assert shingle_ranges(found, size) == expected


def test_a_near_copy_is_flagged_as_align_flags_it(index, prose):
    sources = {"other": prose(500), "book": prose(6000)}
    query = {"copy": prose.reworded(sources["book"], 0.02) + sources["other"][:300]}
    index.add(sources, preset="pair")
    found, expected = index.query(query), retold.align(query, against=sources, preset="pair")
    assert [row.b for row in found.duplicates] == ["book"]
    assert (list(found.duplicates), list(found)) == (list(expected.duplicates), list(expected))


def test_much_copied_text_and_boilerplate_are_as_in_align(index, prose):
    licence, refrain = prose(40), prose(12)
    sources = {str(n): f"{licence} {between(f'm{n}', refrain, prose)}" for n in range(60)}
    query = {"q": f"{licence} " + " ".join(between(f"q{n}", refrain, prose) for n in range(40))}
    query["longer"] = " ".join(between(f"r{n}", refrain, prose) for n in range(50))
    index.add(sources)
    found, expected = index.query(query), retold.align(query, against=sources)
    assert list(found) == list(expected)
    assert found.notes == expected.notes != []
    assert sum(passage.boilerplate for passage in found) == 60


def test_exclude_ignore_and_series(index, prose):
    sheet, first, second = prose(30), prose(30), prose(30)
    index.add(
        [
            {"id": "1", "text": between("x", first, prose), "class": "A"},
            {"id": "2", "text": between("y", second, prose), "class": "B"},
            {"id": "3", "text": between("z", sheet, prose), "class": "C"},
        ]
    )
    query = [{"id": "q", "text": f"{sheet} and {first} and {second}", "class": "B"}]

    def sources(**options):
        return [passage.b for passage in index.query(query, **options)]

    assert sources() == ["1", "2", "3"]
    assert not index.query("nothing of the kind", series="class", exclude=None)
    assert sources(exclude="1") == ["2", "3"]
    assert sources(ignore=sheet, exclude=["1"]) == ["2"]
    assert sources(series="class") == ["1", "3"]
    with pytest.raises(retold.InputError, match="no document 'x'"):
        sources(exclude="x")


def test_empty_queries_and_empty_indexes_find_nothing(index, prose):
    index.add([])
    assert not index.query(prose(50))
    assert not index.similar(prose(50))
    for texts in ({"none": ""}, {"dots": "..."}, {"some": prose(50)}):
        index.add(texts)
        for query in ("", [], "one", "entirely unknown words that the index has never seen"):
            assert not index.query(query)
            assert not index.similar(query)


def test_a_passage_shorter_than_the_seeds_must_be_foreseen(index, tmp_path):
    index.add("a b c d e f g")
    assert index.query("c d e", min_words=3)[0].b_text == "c d e"
    with pytest.raises(retold.SettingsError, match="min_words = 2"):
        index.query("c d", min_words=2)
    short = retold.Index(tmp_path / "short", min_words=2)
    short.add("a b c d e f g")
    assert retold.Index(short.path).query("c d")[0].b_text == "c d"


def test_hits_and_candidates_are_bounded_and_that_is_said(index, prose, monkeypatch):
    passage = prose(20)
    index.add([between(f"m{n}", passage, prose, 9, 9) for n in range(100)])
    assert len(index.query(passage)) == 100
    monkeypatch.setattr(lookup, "_MIN_HITS_ALLOWED", 1)
    found = index.query(passage)
    assert 30 <= len(found) < 100
    assert "max_copies=" in found.notes[0]
    monkeypatch.setattr(lookup, "_MIN_CANDIDATES_ALLOWED", 1)
    monkeypatch.setattr(lookup, "_CANDIDATES_PER_SHINGLE", 10)
    with pytest.raises(retold.InputError, match="over the limit"):
        index.query(passage)


@pytest.mark.parametrize("measure", ["jaccard", "dice", "containment"])
@pytest.mark.parametrize("seed", range(6))
def test_similar_is_exact(index, seed, measure):
    prose, rng, ngram = Prose(seed), random.Random(seed), [5, 2, 7][seed % 3]
    bases = [prose(rng.choice([2, 4, 6, 30, 90])) for _ in range(12)]
    texts = [prose.reworded(rng.choice(bases), rng.choice([0, 0.03, 0.1])) for _ in range(90)]
    stored = {f"s{n}": text for n, text in enumerate(texts[:60])}
    index.add(dict(list(stored.items())[:40]), **({} if ngram == 5 else {"ngram": ngram}))
    index.add(stored)
    index.remove("s0")
    threshold = rng.choice([0.2, 0.5, 0.8, 1])
    found = index.similar(texts[60:], threshold=threshold, measure=measure, exclude="s1")
    expected = {
        retold.Pair(str(n), name, score)
        for n, query in enumerate(oracles.shingle_set(text, ngram) for text in texts[60:])
        for name, text in list(stored.items())[2:]
        if (score := float(oracles.similarity(query, oracles.shingle_set(text, ngram), measure)))
        >= threshold
    }
    assert set(found) == expected
    assert len(found) == len(expected) > 3


def test_bible_quotations_are_traced_as_by_align(index, data):
    bible = data("bible")
    index.add(bible / "books")
    found = index.query(bible / "quotations.txt")
    rows = found.to_arrow().to_pylist()
    assert scores.known_passages(bible / "quotations.tsv", rows, min_words=8)[0] >= 0.95
    aligned = retold.align(bible / "quotations.txt", against=bible / "books")
    assert list(found) == [replace(p, b=p.b.removeprefix(f"{bible}/")) for p in aligned]


def test_pan_plagiarism_is_found(index, data):
    pan = data("pan")
    index.add(pan / "src", preset="paraphrase")
    rows = index.query(pan / "susp").to_arrow().to_pylist()
    assert scores.plagdet(scores.pan_truth(pan), rows) >= 0.93
