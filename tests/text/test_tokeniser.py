import random
import re

import numpy as np
import pytest
from oracles import scramble

from retold.readers.tags import OmittedSpan
from retold.text import characters
from retold.text.batches import batches, concatenate
from retold.text.hashing import hash_words, intern
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import hash_tokens, tokenise


def tokens_of(text, rejoin=True, **settings):
    """Each token as (what is written, its key)."""
    tokens = tokenise(["decoy", text], WordRules(TextSettings(**settings)), rejoin)
    of_text = slice(*tokens.bounds[1:])
    columns = zip(tokens.starts[of_text], tokens.ends[of_text], tokens.words[of_text], strict=True)
    return [(text[start:end], tokens.vocabulary.keys[word]) for start, end, word in columns]


def keys(text, **settings):
    return [key for _, key in tokens_of(text, **settings)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's 5 o_clock, Straße!", "it s 5 o clock strasse"),
        ("caf\u00e9 cafe\u0301 CAFÉ", "café café café"),
        ("ﬁnal ſong ＷＩＤＥ", "final song wide"),
        ("so\u00adft ze\u200bro\u200d \ufeffbom", "soft zero bom"),
        ("exam-\nple exam- \r\n   ple exam\u00ad\nple exam¬\rple", "example " * 4),
        ("well-known 1990-\n1995 page-\n12 dash -\nnext", "well known 1990 1995 page 12 dash next"),
        ("我爱Python。ひらｶﾞ", "我 爱 python ひら ガ"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
        ("한국어 문장", "한국어 문장"),
        ("กินข้าวที่ร้านไม่ได้", "กิ นข้าวที่ ร้าน ไม่ ได้"),
        ("vi\u3164a\u115fg\u17b4ra \u3164", "viagra"),
        ("nul\0here ❤\ufe0f", "nul here"),
        ("", ""),
    ],
)
def test_default_words(text, expected):
    assert keys(text) == expected.split()


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        ({"normalize": "none"}, "The ﬁn", "The ﬁn"),
        ({"normalize_case": False}, "The ﬁn", "The fin"),
        ({"normalize": "none", "normalize_case": True}, "The END", "the end"),
        ({"fold_marks": True}, "Élève בְּרֵאשִׁית λόγος हिन्दी", "eleve בראשית λογοσ हिन्दी"),
        ({"stem": "English"}, "running runs", "run run"),
        ({"lemmas": {"Went": "Go"}}, "he WENT", "he go"),
        ({"stop_words": ("THE", "of")}, "The end of it", "end it"),
        ({"stop_words": ("having",), "stem": "english"}, "having have", "have"),
        ({"min_word_length": 3}, "a an été the", "été the"),
        ({"omit_numerals": True}, "in 1865 b2b", "in bb"),
        ({"replacement_patterns": (("vv", "w"), ("(.)e$", r"\1"))}, "vvorde", "word"),
        ({"word_pattern": r"(\w|['’&])*"}, "don’t don't &c.", "don't don't &c"),
        ({"start_tags": ("<b>", "<a>")}, "no <a> one <b> two", "one b two"),
        ({"start_tags": ("BEGIN",)}, "no such tag", ""),
        ({"start_tags": ("<body>",)}, "markup is read already", "markup is read already"),
        ({"omit_tags": (OmittedSpan("<n>", "</n>"),)}, "a<n>x\ny</n> b <n>open", "a b"),
    ],
)
def test_word_rules(settings, text, expected):
    assert keys(text, **settings) == expected.split()


def test_broken_words_keep_their_characters_and_offsets():
    rules = {"break_after_patterns": ("'",), "break_before_patterns": ("&",)}
    assert tokens_of("😀 L'eau x&c", word_pattern=r"[\w'&]+", **rules) == [
        ("L'", "l'"),
        ("eau", "eau"),
        ("x", "x"),
        ("&c", "&c"),
    ]


def test_early_modern_spelling_meets_todays():
    old = "Vnto the citie hee came frō his owne countrey vvith ioy, ſaying loue is beautifull"
    new = "Unto the city he came from his own country with joy, saying love is beautiful"
    assert keys(old, normalize="early-modern") == keys(new, normalize="early-modern")
    pairs = """dayes days whome whom commeth cometh cōmon common wherof whereof offring offering
    iudgement judgment yeere year battell battle publike public Cæsar Caesar wt with lye lie
    mencion mention wildernesse wilderness certeine certain colledge college"""
    folded = keys(pairs, normalize="early-modern")
    assert folded[::2] == folded[1::2]
    assert len(set(keys("cat cot cut bed bad bid the they it yet", normalize="early-modern"))) == 10


def test_splitter_agrees_with_a_regular_expression():
    letter_of = {
        characters.LETTER: "L", characters.DIGIT: "D", characters.MARK: "M", characters.SOLO: "S",
        characters.INVISIBLE: "i", characters.SOFT_HYPHEN: "s", characters.HYPHEN: "-",
        characters.BLANK: " ", characters.LINE_BREAK: "n", characters.OTHER: ".",
    }  # fmt: skip
    run = "[LD](?:[is]*[LDM])*"
    oracles = {
        False: f"S(?:[is]*M)*|{run}",
        True: f"S(?:[is]*M)*|{run}(?:(?<!D)[-s] *n[ n]*(?=L){run})*",
    }
    rng = random.Random(1)
    for _ in range(1000):
        text = "".join(rng.choices("aaİ7\u0301字\u200b\u00ad-- \n\r.😀\0", k=rng.randrange(150)))
        kinds = "".join(letter_of[characters.classify(character)] for character in text)
        for rejoin, oracle in oracles.items():
            expected = [text[slice(*match.span())] for match in re.finditer(oracle, kinds)]
            assert [written for written, _ in tokens_of(text, rejoin)] == expected


@pytest.mark.parametrize(
    "settings", [{}, {"normalize": "none"}, {"fold_marks": True}, {"stem": "english"}]
)
def test_hashing_in_place_gives_the_hashes_of_the_keys(settings):
    rng, rules = random.Random(4), WordRules(TextSettings(**settings))
    alphabet = "aAZz@[s9   İßﬁ\u0301\u0640字\u200b-\n😀"
    texts = ["".join(rng.choices(alphabet[: rng.choice([8, 11, 99])], k=n)) for n in range(200)]
    tokens, hashed = tokenise(texts, rules), hash_tokens(texts, rules)
    assert tokens.vocabulary.hashes.tolist() == hash_words(tokens.vocabulary.keys).tolist()
    written = [
        texts[n][tokens.starts[t] : tokens.ends[t]]
        for n in range(200)
        for t in range(*tokens.bounds[n : n + 2])
    ]
    assert [tokens.vocabulary.keys[word] for word in tokens.words] == rules.keys(written)
    assert all(rules.keys(written))
    assert hashed.bounds.tolist() == tokens.bounds.tolist()
    assert hashed.hashes.tolist() == tokens.vocabulary.hashes[tokens.words].tolist()


def test_word_hash_is_the_documented_one():
    def oracle(word):
        data = word.encode()
        value = len(data) * 0x9E3779B97F4A7C15 % 2**64
        for start in range(0, len(data), 8):
            value = scramble(value ^ int.from_bytes(data[start : start + 8], "little"))
        return value

    rng = random.Random(2)
    words = ["".join(rng.choices("abcé字😀", k=rng.randrange(12))) for _ in range(300)]
    assert hash_words(words).tolist() == list(map(oracle, words))


@pytest.mark.parametrize("distinct", [1, 50, 200_000])
def test_interning_numbers_values_as_they_appear(distinct):
    rng = np.random.default_rng(3)
    hashes = rng.choice(rng.integers(0, 2**64, distinct, np.uint64), 2 * distinct)
    seen = {}
    expected = [seen.setdefault(value, len(seen)) for value in hashes.tolist()]
    numbers, firsts = intern(hashes)
    assert numbers.tolist() == expected
    assert hashes[firsts].tolist() == list(seen)


def test_batch_size_changes_no_token(prose):
    texts = [prose(count) for count in (30, 0, 200, 5, 0)]
    rules = WordRules(TextSettings())
    whole = tokenise(texts, rules)
    joined = concatenate([tokenise(batch, rules) for batch in batches(texts, 100)])
    for column in ("bounds", "starts", "ends"):
        assert getattr(joined, column).tolist() == getattr(whole, column).tolist()
    assert [joined.vocabulary.keys[word] for word in joined.words] == " ".join(texts).split()
