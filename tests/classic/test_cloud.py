import math
import random
import re
from collections import Counter

import pytest

import retold
from retold.classic.preprocessors import ClassicRules
from retold.classic.sequences import Reading, from_texts


def oracle(haystack, needle, n, min_ones, max_zeros, reuse, promote):
    """The markers, and each match as (start, length, shingles, tokens)."""
    unspent, markers = Counter(tuple(needle[i : i + n]) for i in range(len(needle) - n + 1)), ""
    for i in range(len(haystack) - n + 1):
        shingle = tuple(haystack[i : i + n])
        markers += "0" if shingle not in unspent else "1" if unspent[shingle] else "s"
        if markers[-1] == "1" and not reuse:
            unspent[shingle] -= 1
    pattern = "s*1(0{,%d}[1s])*" if promote else "1([0s]{,%d}1)*"
    matches = []
    for found in re.finditer(pattern % max_zeros, markers):
        ones = [i for i in range(*found.span()) if markers[i] == "1"]
        if len(ones) + promote * found[0].count("s") >= min_ones:
            tokens = {i + step for i in ones for step in range(n)}
            matches.append((found.start(), len(found[0]), len(ones), len(tokens)))
    return markers, matches


def test_agrees_with_a_regular_expression():
    rng = random.Random(1)
    for _ in range(1000):
        haystack, needle = (rng.choices("abc", k=rng.randrange(40)) for _ in range(2))
        numbers = rng.randrange(1, 5), rng.randrange(1, 4), rng.randrange(4)
        reuse, promote = rng.random() < 0.3, rng.random() < 0.7
        cloud = retold.shingle_cloud(
            haystack, needle, *numbers, reuse_needle=reuse, promote_surplus=promote, sort=False
        )
        matches = [(m.start, m.length, m.matched_shingles, m.matched_tokens) for m in cloud]
        assert (cloud.markers, matches) == oracle(haystack, needle, *numbers, reuse, promote)


def test_the_example():
    texts = "This is some text that you want to search through", "some text you want to find"
    cloud = retold.shingle_cloud(*texts, ngram=2, min_ones=1, sort=False)
    found = [(match.text, match.matched_shingles, match.indirect_rating) for match in cloud]
    assert found == [("some text", 1, 0.2), ("you want to", 2, 0.4)]
    assert retold.shingle_cloud(*texts, ngram=2, min_ones=1).matches[0].span == (23, 34)


@pytest.mark.parametrize(
    ("haystack", "options", "markers", "lengths"),
    [
        ("a b _ _ x x x x x", {}, "11***0000", [5]),
        ("a x _ x x", {"adjust_magic": False}, "10*00", [3]),
        ("a x _ x x", {}, "1***0", [4]),
        ("a _ _", {"min_ones": 3}, "1**", [3]),
        ("a _ _", {"min_ones": 3, "magic_factor": 2}, "1**", []),
        ("x _ a", {}, "0*1", [1]),
        ("a b b c", {"promote_surplus": False}, "11s1", [4]),
    ],
)
def test_wildcards_and_surplus(haystack, options, markers, lengths):
    options = {"ngram": 1, "min_ones": 1, "magic_words": ["_"], "preprocess": "none", **options}
    cloud = retold.shingle_cloud(haystack, "a b c", **options)
    assert (cloud.markers, [match.length for match in cloud]) == (markers, lengths)


def test_scores_never_count_a_token_twice():
    assert retold.shingle_cloud("a b c d e f", "a b c d x d e f").matches[0].rating == 1
    assert retold.shingle_cloud("a b c d e", "a b c d e").jaccard_tokens == 1


def test_groups():
    groups, options = ["a b c", "x", "d e f z"], {"ngram": 1, "min_ones": 6, "sort": False}
    cloud = retold.shingle_cloud(groups, "a b c d e f", **options)
    assert cloud.markers == "|111||0||1110|"
    assert [(m.group, m.text, m.group_rating) for m in cloud] == [
        (0, "a b c", 1),
        (2, "d e f", 0.75),
    ]
    assert cloud.containment_haystack == 6 / 8
    (whole,) = retold.shingle_cloud(groups, "a b c d e f", split_groups=False, **options)
    assert (whole.group, whole.matched_tokens) == (0, 6)


@pytest.mark.parametrize("texts", [("", ""), ("a b", "a b"), ([], []), ([], "a b c")])
def test_texts_shorter_than_a_shingle(texts):
    cloud = retold.shingle_cloud(*texts)
    assert (cloud.markers, cloud.matches, cloud.containment_needle) == ("", [], 0)
    assert math.isnan(cloud.jaccard_shingles) or texts[1] == "a b c"


def test_a_magic_word_that_is_no_token_is_an_error():
    with pytest.raises(retold.SettingsError, match="read as 0 tokens"):
        retold.shingle_cloud("a * b", "a x b", magic_words=["*"])


@pytest.mark.parametrize("preprocess", ["simple", "stop", "simple+stop", "eebo"])
def test_word_rules_give_what_preprocessing_the_whole_text_gives(preprocess):
    rng, rules = random.Random(2), ClassicRules(preprocess, whole=True)
    for _ in range(500):
        text = "".join(rng.choices([*"aItTsſcvl1äé   .,-~|&\n", " the ", " of "], k=25))
        for by_character in (False, True):
            read = from_texts([text], Reading(rules, by_character, trimmed=True))
            joined = ("" if by_character else " ").join(read.keys[n] for n in read.symbols)
            assert joined == rules.preprocessed(text.strip())
