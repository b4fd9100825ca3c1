"""PAIR's growth rule and overmatch test, against plain oracles."""

import itertools
import random
import re

import pytest
from pair_oracle import pairs_oracle, random_case, shingle_ranges, shingles_of
from prose import between

import retold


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
        shares = [
            sum(shingle in shared for shingle in text_shingles) / len(text_shingles)
            for text_shingles in (x, y)
        ]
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
