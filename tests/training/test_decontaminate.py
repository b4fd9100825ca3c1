"""Which records hold an item, and which only look as if they did."""

import json
import random
import textwrap
from pathlib import Path

import pandas as pd
import pytest
from prose import Prose

import retold
from retold.leaks import matching
from retold.leaks.items import items_of, seeds_of
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import hash_tokens

pytestmark = pytest.mark.usefixtures("in_tmp_path")
INSTRUCTION = (
    "The following is a multiple choice question. Think step by step, and then answer with the "
    "letter of the best choice and nothing else."
)
CHOICES = "A. Strongly agree B. Agree C. Disagree D. Strongly disagree"


def found(records, items, **options):
    result = retold.decontaminate(records, against=items, **options)
    return [(int(leak.id), int(leak.item)) for leak in result]


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return Path(path)


def walk(item, i, text, j, step):
    """The pairs of places that follow a match, each the nearest to the last."""

    def agree(a, b):
        return 0 <= a < len(item) and 0 <= b < len(text) and item[a] == text[b]

    skips = range(matching.LONGEST_SKIP + 1)
    for _, x, y in sorted((x + y, x, y) for x in skips for y in skips):
        a, b = i + step * (1 + x), j + step * (1 + y)
        if agree(a, b) and (max(x, y) <= matching.LOOSE_SKIP or agree(a + step, b + step)):
            return [(a, b), *walk(item, a, text, b, step)]
    return []


def most_matched(item, text):
    best, marked, end, walked = 0, set(), 0, 0
    for j in range(len(text) - 3):
        for i in (i for i in range(len(item) - 3) if item[i : i + 4] == text[j : j + 4]):
            if end and j - end > max(len(item), matching.LEAST_GAP):
                marked, end, walked = set(), 0, 0
            path = sorted([(i, j), *walk(item, i, text, j, -1), *walk(item, i, text, j, 1)])
            if j >= walked and len(path) >= matching.SHORTEST_FRAGMENT:
                if {a for a, _ in path} - marked:
                    end = max(end, path[-1][1] + 1)
                marked, walked = marked | {a for a, _ in path}, path[-1][1] - 3
                best = max(best, len(marked))
    return best


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_matches_as_the_plain_rule_does(seed):
    prose, rules = Prose(seed), WordRules(TextSettings())
    texts = [prose(40) for _ in range(12)]

    def piece(text):
        first = prose.random.randrange(20)
        return prose.reworded(" ".join(text.split()[first : first + 30]), 0.3)

    records = [
        " ".join(f"{piece(text)} {prose(prose.random.randrange(70))}" for _ in range(3))
        for text in texts * 5
    ]
    items, _ = items_of([texts], rules, 0.3)
    rows = matching.best_of(
        matching.find_items(items, seeds_of(items), hash_tokens(records, rules))
    )
    expected = [
        (r, i, count / 40)
        for r, record in enumerate(records)
        for i, item in enumerate(texts)
        if (count := most_matched(item.split(), record.split())) >= 13
    ]
    assert len(expected) > 30
    assert rows[["record", "item", "share"]].tolist() == expected


def test_an_item_is_found_however_it_is_laid_out_and_its_place_is_told(anywhere, prose):
    items = [prose(40) for _ in range(4)]
    halves = items[3].split()[:20], items[3].split()[20:]
    leaks = [
        items[0],
        "\n> ".join(textwrap.wrap(items[1].upper(), 30)),
        " ".join("changed" if n % 8 == 4 else word for n, word in enumerate(items[2].split())),
        " ".join([*halves[1], *["x"] * 9, *halves[0]]),
    ]
    records = [prose(300), *(f"😀 {'x ' * 20}{leak}{' y' * 20}" for leak in leaks)]
    result = retold.decontaminate(records, against=items)
    assert [records[int(leak.id)][leak.start : leak.end] for leak in result] == leaks
    assert [leak.share for leak in result] == [1, 1, 35 / 40, 1]
    assert result.keep_mask.tolist() == [True, False, False, False, False]


def test_the_least_share_decides_about_a_part(prose):
    words = prose.words(60)
    records, items = [" ".join(words[:24])], [" ".join(words)]
    assert [found(records, items, min_share=share) for share in (0.4, 0.41)] == [[(0, 0)], []]


@pytest.mark.parametrize("count", [2, 50])
def test_what_many_items_share_is_no_evidence(prose, count):
    questions = [prose(9) for _ in range(count + 1)]
    framed = [f"{INSTRUCTION}\n{question}?\n{CHOICES}" for question in questions]
    records = [f"{INSTRUCTION}\n{CHOICES}", framed[count], framed[0], questions[1]]
    assert found(records, framed[:count]) == [(2, 0), (3, 1)]


def test_labels_are_not_needed(prose):
    questions = [prose(5) for _ in range(20)]
    items = [f"True or false: {question}?\nAnswer:" for question in questions]
    assert found([f"They asked {questions[7]} again."], items) == [(0, 7)]


def test_an_item_of_common_parts_is_not_found_by_its_instruction():
    sums = [f"How much is {a} and then {b} more?" for a in range(10, 20) for b in range(30, 40)]
    records = [INSTRUCTION, "How much is 12 and then 77 more?", sums[25]]
    assert found(records, [f"{INSTRUCTION} {each}" for each in sums]) == [(2, 25)]


def test_one_own_word_needs_its_sentence():
    lands = ["Peru", "Chad", "Laos", "Mali", "Oman", "Fiji"]
    items = [f"{INSTRUCTION} What is the capital of {land}?" for land in lands]
    records = ["Lima is the capital of Peru.", "What is the capital of Cuba?"]
    assert found([*records, "So, what is the capital of Chad?"], items) == [(2, 1)]


def test_copies_of_an_item_are_no_template(prose):
    item = prose(30)
    assert found([prose.reworded(item, 0.1)], [item] * 6) == [(0, n) for n in range(6)]


def test_short_items_must_be_whole_and_the_shortest_stand_alone():
    items = [
        "Who wrote Hamlet?",
        "Why is the sky so blue?",
        "Define entropy.",
        "",
        "天为什么是蓝的",
    ]
    records = [
        "Nobody knows who wrote Hamlet for sure.",
        "Why is the sea so blue? Who wrote",
        "Hamlet? We define entropy as follows.",
        "Exercise 1\nDefine entropy.",
        "孩子问天为什么是蓝的呢",
    ]
    assert found(records, items) == [(0, 0), (3, 2), (4, 4)]


def test_ids_may_repeat_between_benchmarks_and_clean_items_are_listed(prose):
    texts = [prose(30) for _ in range(4)]
    for name, file_texts in ("a.jsonl", texts[:2]), ("b.jsonl", texts[2:]):
        write_lines(name, [{"id": n, "question": text} for n, text in enumerate(file_texts)])
    frame = pd.DataFrame({"text": [texts[2], texts[2], texts[1]]})
    against = [Path("a.jsonl"), Path("b.jsonl")]
    result = retold.decontaminate(frame, against=against, against_field="question")
    assert [(row.item, row.benchmark, row.records, row.share) for row in result.items] == [
        ("0", "a.jsonl", 0, 0),
        ("1", "a.jsonl", 1, 1),
        ("0", "b.jsonl", 2, 1),
        ("1", "b.jsonl", 0, 0),
    ]


def test_an_item_is_not_found_in_itself(prose):
    item = {"id": "q", "text": prose(30)}
    paths = [write_lines(name, [item | {"id": name}]) for name in ("test.jsonl", "train.jsonl")]
    result = retold.decontaminate(paths, against=paths[0].absolute())
    assert [leak.id for leak in result] == ["train.jsonl"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name the benchmarks"),
        ({"against": [""]}, "no item"),
        ({"against": ["a"], "min_share": 60}, "at most 1"),
        ({"against": ["a"], "model": "some"}, "applies only to"),
    ],
)
def test_a_job_that_could_find_nothing_is_refused(options, message):
    with pytest.raises(retold.RetoldError, match=message):
        retold.decontaminate(["a text"], **options)


def test_any_encoder_finds_an_item_in_other_words(anywhere, prose):
    class Synonyms:
        """To it, a word means the same with an x in front."""

        def encode(self, sentences):
            return [
                [*map(sum, zip(*map(self.vector, sentence.split()), strict=True))]
                for sentence in sentences
            ]

        def vector(self, word):
            chance = random.Random(word.strip(".").removeprefix("x"))
            return [chance.gauss(0, 1) for _ in range(200)]

    items = [prose(30) for _ in range(5)]
    reworded = " ".join(f"x{word}" for word in items[3].split())
    records = ["", f"{prose(30)}.\n\n{reworded}.\n\n{prose(30)}.", items[1], prose(30)]
    result = retold.decontaminate(records, against=items, preset="meaning", model=Synonyms())
    assert [(leak.id, leak.item, leak.evidence) for leak in result] == [
        ("1", "3", "meaning"),
        ("2", "1", "words"),
    ]
    assert records[1][result[0].start : result[0].end] == f"{reworded}."


def test_the_model_tells_a_rewording_from_another_problem(real_model):
    item = (
        "A baker makes 48 rolls every morning and sells them in bags of 6. "
        "Each bag costs $3. How much money does she earn if she sells all the bags?"
    )
    records = [
        "Each morning a baker bakes 48 rolls, which she packs 6 to a bag and offers at $3 a bag. "
        "What are her earnings once every bag has been sold?",
        "A baker has 20 pounds of flour and uses 2 pounds for each cake. "
        "How many cakes can she bake before she has to buy more flour?",
    ]
    assert found(records, [item]) == []
    assert found(records, [item], preset="meaning") == [(0, 0)]
