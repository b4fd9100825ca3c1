import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import retold
from retold.classic.suffixes import common_prefixes, suffix_array

HAYSTACK, NEEDLE = "This is some text that you want to search through", "some text you want to find"


def repetitive(rng, alphabet):
    """Random pieces, some repeated and some periodic."""
    pieces = [rng.choices(range(alphabet), k=rng.randrange(1, 7)) for _ in range(4)]
    return [n for _ in range(rng.randrange(12)) for n in rng.choice(pieces) * rng.choice([1, 1, 4])]


def greedy(haystack, needle, min_tile):
    haystack, needle, tiles = list(haystack), list(needle), []

    def common(j, i):
        pairs = enumerate(zip(haystack[j:], needle[i:], strict=False))
        return next((n for n, (x, y) in pairs if x != y), min(len(haystack) - j, len(needle) - i))

    while True:
        starts = ((i, j) for i in range(len(needle)) for j in range(len(haystack)))
        i, j = max(starts, key=lambda start: common(start[1], start[0]), default=(0, 0))
        if (length := common(j, i)) < min_tile:
            return sorted(tiles)
        tiles.append((j, i, length))
        haystack[j : j + length], needle[i : i + length] = "h" * length, "n" * length


def test_tiles_are_the_canonical_ones():
    rng = random.Random(1)
    for _ in range(500):
        both = repetitive(rng, rng.choice([1, 2, 3, 8]))[:70]
        split, min_tile = rng.randrange(len(both) + 1), rng.choice([1, 2, 3, 5])
        found = retold.tile(both[:split], both[split:], min_tile)
        tiles = [(tile.haystack_start, tile.needle_start, tile.length) for tile in found]
        assert tiles == greedy(both[:split], both[split:], min_tile)


def test_suffixes_sort_as_lists_do():
    rng = random.Random(2)
    for _ in range(500):
        text = [*(n + 1 for n in repetitive(rng, rng.choice([1, 2, 5]))), 1, 0]
        order = suffix_array(np.array(text, np.int32), 6)
        assert order.tolist() == sorted(range(len(text)), key=lambda start: text[start:])
        shared = common_prefixes(np.array(text, np.int32), order)[1]
        for before, suffix, length in zip(order, order[1:], shared[1:], strict=False):
            assert text[before : before + length] == text[suffix : suffix + length]
            assert text[before + length] != text[suffix + length]


def test_the_example():
    found = retold.tile(HAYSTACK, NEEDLE, min_tile=2)
    assert found.tiles == [
        retold.Tile(2, 0, 2, "some text", (8, 17), (0, 9)),
        retold.Tile(5, 2, 3, "you want to", (23, 34), (10, 21)),
    ]
    assert (found.containment_needle, found.containment_haystack) == (5 / 6, 0.5)
    marked = retold.highlight(HAYSTACK, NEEDLE, "[[", "]]", min_tile=2)
    assert marked == "This is [[some text]] that [[you want to]] search through"


def test_the_example_in_xml():
    haystack = 'This <italic>is some</italic> text that <marker arg1="value1">you</marker>'
    haystack += " want to search through"
    marked = retold.highlight(haystack, NEEDLE, "<matchedTile>", "</matchedTile>", True, min_tile=2)
    inside = ElementTree.fromstring(f"<r>{marked}</r>").iter("matchedTile")
    assert " ".join(element.text for element in inside).split() == NEEDLE.split()[:5]


def test_one_word_repeated():
    (tile,) = retold.tile("a " * 100_000, "a " * 99_000)
    assert (tile.haystack_start, tile.length) == (0, 99_000)


@pytest.mark.parametrize("options", [{}, {"unit": "char"}, {"preprocess": "eebo"}, {"xml": True}])
@pytest.mark.parametrize("texts", [("", ""), ("one two", ""), ("", "one"), ("a", "a"), (" ", "\n")])
def test_empty_and_short_texts(texts, options):
    assert retold.tile(*texts, **options) == retold.Tiling([], 0.0, 0.0)
    assert retold.highlight(*texts, **options) == texts[0]


@pytest.mark.parametrize(
    ("haystack", "needle", "options", "expected"),
    [
        ("😀 The  QUICK\r\nfox, ran", "the quick fox", {}, "😀 [The  QUICK\r\nfox], ran"),
        ("it is the", "we were a", {"preprocess": "stop"}, "it is the"),
        ("you & I", "You & I", {"preprocess": "simple"}, "[you & I]"),
        ("a\nb\tc", "a  b c", {"preprocess": "none"}, "[a\nb\tc]"),
        (
            "The mill of the old town.",
            "mill, old town",
            {"preprocess": "simple+stop", "preprocess_first": True},
            "The [mill of the old town.]",
        ),
        ("un believ able", "believable", {"unit": "char"}, "un [believ able]"),
        ("<b> one two three", "b one two", {"escape": True}, "&lt;[b&gt; one two] three"),
        ("a <i>b c</i> d", "b c d", {"xml": True}, "a <i>[b c]</i>[ d]"),
        (
            "caf&#233; &amp; t&eacute; x",
            "café & té x",
            {"xml": True},
            "[caf&#233; &amp; t&eacute; x]",
        ),
        ('<a t="x > y z">y z w</a>', "y z w", {"xml": True}, '<a t="x > y z">[y z w]</a>'),
        ("<![CDATA[x y z <]]>", "x y z", {"xml": True}, "[<![CDATA[x y z <]]>]"),
        ("ab<i/>cd", "abcd", {"xml": True, "tokenizer": "character"}, "[ab]<i/>[cd]"),
    ],
)
def test_highlighting(haystack, needle, options, expected):
    assert retold.highlight(haystack, needle, "[", "]", **options) == expected


def random_xml(rng, depth=0):
    atoms = [
        "a",
        "b ",
        " a",
        "\n",
        "&amp;",
        "&#98;",
        "<e/>",
        "<!-- a <b> -->",
        "<?p a?>",
        "<![CDATA[a b<]]>",
    ]
    parts = [
        f'<n k="a>b">{random_xml(rng, depth + 1)}</n >'
        if depth < 3 and rng.random() < 0.2
        else rng.choice(atoms)
        for _ in range(rng.randrange(12))
    ]
    return "".join(parts)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"unit": "char"},
        {"tokenizer": "character"},
        {"preprocess": "simple", "preprocess_first": True},
    ],
)
def test_highlighted_xml_is_well_formed_and_otherwise_unchanged(options):
    rng, marks = random.Random(3), 0
    for _ in range(200):
        prolog = rng.choice(["", '<?xml version="1.0"?>\n<!DOCTYPE r [<!ENTITY x "a ]> b">]>'])
        haystack = f"{prolog}<r>{random_xml(rng)}</r>"
        marked = retold.highlight(
            haystack, random_xml(rng), "<m>", "</m>", True, min_tile=2, **options
        )
        assert re.sub("</?m>", "", marked) == haystack
        before, after = map(ElementTree.fromstring, (haystack, marked))
        assert "".join(after.itertext()) == "".join(before.itertext())
        marks += len(list(after.iter("m")))
    assert marks > 100


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("a <i>b</b>", "mismatched tag, at line 1, column 9"),
        ("a\n<i>b", "never closed, at line 2"),
        ("1 < 2", r"invalid token\), at line 1, column 4"),
    ],
)
def test_malformed_xml_is_an_error_with_its_position(xml, message):
    with pytest.raises(retold.InputError, match=f"haystack is not well-formed XML: .*{message}"):
        retold.highlight(xml, "a", xml=True)


def test_entities_are_not_expanded():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    bomb = f'<!DOCTYPE r [<!ENTITY e0 "x">{levels}]><r>&e12; a b c</r>'
    assert retold.highlight(bomb, "a b c", "[", "]", xml=True).endswith("&e12; [a b c]</r>")


@pytest.mark.parametrize(
    ("arguments", "options", "error"),
    [
        (("a", ["a"]), {}, retold.InputError),
        (([["a"]], [["a"]]), {}, retold.InputError),
        ((b"a", b"a"), {}, retold.InputError),
        (("a", "a", 0), {}, retold.SettingsError),
        (("a", "a"), {"preprocess": "fancy"}, retold.SettingsError),
        (("a", "a"), {"preprocess": "simple", "stem": "english"}, retold.SettingsError),
    ],
)
def test_wrong_arguments(arguments, options, error):
    with pytest.raises(error):
        retold.tile(*arguments, **options)


def test_text_between_tags_stays_text():
    text = "<b> & one two three"
    assert retold.highlight(text, "one two three").startswith("&lt;b&gt; &amp; <span")
    assert retold.highlight(text, "x", "<mark>", "</mark>") == "&lt;b&gt; &amp; one two three"
    assert (
        retold.highlight(text, "x", "[", "]") == retold.highlight(text, "x", escape=False) == text
    )
