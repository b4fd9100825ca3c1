import random
import re

import pytest
from samples import docx

import retold
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import hash_tokens, tokenise

DIFFERENT = [
    ("Solve 3x+7=22", "Solve 3x-7=22"),
    ("What is 12*4?", "What is 12/4?"),
    ("What is 12 * 4?", "What is 12 - 4?"),
    ("What is 12-4?", "What is 12 4?"),
    ("I write C++", "I write C#"),
    ("I write C", "I write C#"),
    ("It is -5 today", "It is 5 today"),
    ("-5 degrees", "5 degrees"),
    ("y = -x", "y = x"),
    ("10²", "102"),
    ("x²", "x₂"),
    ("Great 👍", "Great 👎"),
    ("Great :)", "Great :("),
    ("Rated ★★★", "Rated ★★★★★"),
    ("It costs $5", "It costs €5"),
    ("Up 5%", "Up 5"),
    ("if a < b", "if a > b"),
    ("if a != b", "if a = b"),
    ("a && b", "a || b"),
    ("(3 + 4) * 5", "3 + 4 * 5"),
    ("3 * (4 + 5)", "3 * 4 + 5"),
    ("Take .5 mg", "Take 5 mg"),
    ("Take 1.500 mg", "Take 1,500 mg"),
    ("Grade A-", "Grade A"),
    ("Find |x| here", "Find x here"),
    ("if (!ready) return", "if (ready) return"),
    ("a && !b", "a && b"),
    ("Compute 5!", "Compute 5"),
    ("Simplify n!/k!", "Simplify n/k"),
    ("Find f'(x)", "Find f(x)"),
    ("y'' + y = 0", "y' + y = 0"),
    ("x = *p;", "x = p;"),
    ("sqrt(x+1)", "sqrt(x)+1"),
    ("f(g(x), y)", "f(g(x, y))"),
    ("x = a[i]", "x = a(i)"),
    ("In [0,1)", "In (0,1]"),
    ("In (0,1)", "In (0,1]"),
    ("f(x - 1)", "f(x, 1)"),
    ("return a - b", "return a, b"),
    ("Solve 3x - 7 = 22", "Solve 3x 7 = 22"),
]
SAME = [
    ("# Title\n\nSome **bold**, *slanted* and ~~old~~ `text`.",
     "Title\nSome bold slanted and old text"),
    ("Title\n=====\n\nPart\n---\n\n## More ##\n\n* * *", "Title Part More"),
    ("- one\n* two\n+ three\n  - four\n• five\n▪ six", "one two three four five six"),
    ("> > quoted\n>> lines\n> - here", "quoted lines here"),
    ("| a | bb |\n|---|:--:|\n|12|3|\n+---+---+\n│ cc │", "a\tbb\n12\t3\ncc"),
    ("“A well-known e-mail,” he said — (pre- and post-war) - no!",
     '"A well known e mail" he said pre and post war no'),
    ("**Note**: it *(really)* is **(so)** _here_", "Note: it (really) is (so) here"),
    ("Solve 3x - 7 = f(x) - y’ + 1", "Solve 3x−7=f(x)−y′+1"),
    ("I don't! In 1999! Top o' the hill - a view", "I don’t. In 1999. Top o’ the hill — a view"),
    ("f(x,\ny) [an\naside] and 1) that]", "f(x, y) [an aside] and 1. that"),
    ("![a cat] and [a dog]", "a cat and a dog"),
    ("北京（首都）", "北京 (首都)"),
    ("这是**重点**内容。", "这是重点内容"),
    ("1990–95 was −5 or ５％", "1990-95 was -5 or 5%"),
    ("Love it ❤\ufe0f", "Love it ❤"),
]  # fmt: skip


def keys(text, **settings):
    tokens = tokenise([text], WordRules(TextSettings(**settings), signs=True))
    return [tokens.vocabulary.keys[word] for word in tokens.words]


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize("pair", DIFFERENT)
def test_texts_that_differ_in_a_sign_are_both_kept(pair, unit):
    assert keys(pair[0]) != keys(pair[1])
    assert len(retold.dedup(list(pair), unit=unit, threshold=1, ngram=20)) == 0


@pytest.mark.parametrize("pair", DIFFERENT[:2] + DIFFERENT[4:7] + DIFFERENT[9:12])
def test_the_default_keeps_them_and_no_symbols_compares_words_alone(pair):
    assert len(retold.dedup(list(pair))) == 0
    assert [row.similarity for row in retold.dedup(list(pair), no_symbols=True)] == [1, 1]


@pytest.mark.parametrize("pair", SAME)
def test_punctuation_and_layout_are_no_tokens(pair):
    assert keys(pair[0]) == keys(pair[1])


def test_a_word_pattern_alone_says_what_a_token_is():
    assert keys("C++ 5%", word_pattern=r"\w+") == ["c", "5"]


# Each character that has two uses, as a regular expression over its line. Runs count as a whole.
WORD, APART = "[A1]", r"(?:(?<= )|^)"
ORACLES = {
    "#": rf"(?<={WORD})#{{1,3}}(?!#)|(?<!#)#(?={WORD})",
    "~": "(?<!~)~(?!~)",
    ":": "(?<=1):(?=1)",
    ".": rf"(?<=1)\.(?=1)|{APART}\.(?=1)",
    "%": "%",
    "!": rf"{APART}!+(?=A)|(?<=1)(?<!1111)!(?!!)",
    "*": rf"(?<={WORD})\*{{1,3}}(?={WORD})|(?<={WORD} )\*{{1,3}}(?= {WORD})",
    "=": r"(?<!=)=(?!=)|(?:(?<=[^= ])|(?<=\S ))={2,3}(?=[^= ]| \S)",
    "-": rf"(?:(?<=1)|(?<=1 ))-(?= ?1)|{APART}-(?=1)|(?<=\S )-(?=A)|(?<=(?<!A)A)-(?!-|A{WORD})",
}


@pytest.mark.parametrize("sign", ORACLES)
def test_signs_agree_with_a_regular_expression(sign):
    rng, rules = random.Random(3), WordRules(TextSettings(), signs=True)
    lines = ["".join(rng.choices(f"AA11 {sign}{sign}", k=rng.randrange(9))) for _ in range(3000)]
    lines = [
        " ".join(line.split()) for line in lines if not re.search(r"^ *[^\w ]+ +\W|- +-", line)
    ]
    texts = ["\n".join(lines[n : n + 3]) for n in range(0, len(lines), 3)]
    tokens = tokenise(texts, rules)
    for n, text in enumerate(texts):
        of_text = slice(*tokens.bounds[n : n + 2])
        spans = list(
            zip(tokens.starts[of_text].tolist(), tokens.ends[of_text].tolist(), strict=True)
        )
        signs = re.finditer(ORACLES[sign].replace("[^= ]", "[^= \n]"), text, re.MULTILINE)
        expected = [(place, place + 1) for run in signs for place in range(*run.span())]
        expected += [word.span() for word in re.finditer("[A1]+", text)]
        assert spans == sorted(expected), text
    assert (
        hash_tokens(texts, rules).hashes.tolist() == tokens.vocabulary.hashes[tokens.words].tolist()
    )


def test_signs_change_no_word_and_no_other_text():
    rng = random.Random(4)
    texts = [
        "".join(rng.choices("ab1² \n-+*=|>#~.:!'()[]$👍▪", k=rng.randrange(12)))
        for _ in range(2000)
    ]
    together = tokenise(texts, WordRules(TextSettings(), signs=True))
    plain = tokenise(texts, WordRules(TextSettings()))
    found = [together.vocabulary.keys[word] for word in together.words]
    assert found == [key for text in texts for key in keys(text)]
    words = [plain.vocabulary.keys[word] for word in plain.words]
    assert [key for key in found if key.isascii() and key.isalnum()] == words


def test_raised_and_lowered_numbers_are_the_same_in_any_format(tmp_path):
    (tmp_path / "a.html").write_text("<p>Is 10<sup>2</sup> of H<sub>2</sub>O the 5<sup>th</sup>?")
    (tmp_path / "c.txt").write_text("Is 10² of H₂O the 5th?")
    (tmp_path / "d.txt").write_text("Is 102 of H2O the 5th?")
    raised, lowered = (f'<w:rPr><w:vertAlign w:val="{x}script"/></w:rPr>' for x in ("super", "sub"))
    styles = ["", raised, "", lowered, "", raised]
    runs = zip(styles, ["Is 10", "2", " of H", "2", "O the 5", "th"], strict=True)
    body = "".join(f"<w:r>{style}<w:t>{text}</w:t></w:r>" for style, text in runs)
    (tmp_path / "b.docx").write_bytes(docx(f"<w:p>{body}</w:p>"))
    assert list(retold.dedup(tmp_path, threshold=1).keep_mask) == [True, False, False, True]
