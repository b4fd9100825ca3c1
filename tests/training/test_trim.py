"""`trim` against a plain oracle, and the records that it writes back."""

import csv
import io
import json
import random
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from prose import Prose
from pyarrow import parquet
from trim_oracle import cuts_of_words, tokens_of

import retold
from retold.text.sentences import sentence_starts
from retold.trimming.runs import first_copies

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FOOTER = "All rights are reserved, and nothing here may be copied."


def rows(result):
    return [tuple(getattr(cut, name) for name in result.schema) for cut in result]


def repetitive(seed, count):
    chance = random.Random(seed)
    words = ["a", "B", "b", "é", "中", "$", "7"]
    gaps = [" ", " ", " ", ", ", ". ", "\n", "! ", "\r\n", "\n\n  ", "。"]
    return [
        "".join(chance.choice(words) + chance.choice(gaps) for _ in range(chance.randrange(30)))
        for _ in range(count)
    ]


def write_lines(path, records):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return Path(path)


@pytest.mark.parametrize(("seed", "length"), [(0, 1), (1, 3), (2, 4), (3, 5)])
def test_exactly_the_repeated_words_are_cut(anywhere, seed, length):
    texts, against = repetitive(seed, 200), repetitive(seed + 10, 20 * (seed % 2))
    references = {f"r{n}": text for n, text in enumerate(against)}
    found = retold.trim(texts, against=references or None, min_words=length, cut="words")
    expected = cuts_of_words({str(n): text for n, text in enumerate(texts)}, length, references)
    assert len(expected) > 50
    assert rows(found) == expected


@pytest.mark.parametrize("low_bits", [0, 3, 40])
def test_first_copies_are_found_among_hashes_that_collide(low_bits):
    chance = random.Random(low_bits)
    pool = [chance.getrandbits(20) << 44 | chance.getrandbits(low_bits) for _ in range(300)]
    hashes = [each for _ in range(200) for each in pool[chance.randrange(300) :][:4]]
    assert first_copies(np.array(hashes, np.uint64)).tolist() == [*map(hashes.index, hashes)]


def test_the_oracle_agrees_on_real_records(data):
    path = data("records") / "spdx.jsonl"
    texts = {each.id: each.text for each in retold.read(path)}
    assert rows(retold.trim(path, cut="words")) == cuts_of_words(texts, 50)


@pytest.mark.parametrize("seed", range(3))
def test_sentences_and_lines_go_if_all_their_words_are_repeated(seed):
    texts = repetitive(seed, 200)
    by_word, by_sentence = (retold.trim(texts, min_words=3, cut=c) for c in ("words", "sentences"))

    def cut_tokens(result, number, tokens):
        its_cuts = [cut for cut in result if cut.id == str(number)]
        return {start for _, start, _ in tokens for cut in its_cuts if cut.start <= start < cut.end}

    by_word, by_sentence = list(by_word), list(by_sentence)
    for number, (text, tokens) in enumerate(zip(texts, tokens_of(texts), strict=True)):
        lines = (found.end() for found in re.finditer("\n", text))
        edges = sorted({0, len(text), *sentence_starts(text).tolist(), *lines})
        units = [{start for _, start, _ in tokens if i <= start < j} for i, j in pairwise(edges)]
        repeated = cut_tokens(by_word, number, tokens)
        expected = set().union(*(unit for unit in units if unit <= repeated))
        assert cut_tokens(by_sentence, number, tokens) == expected
    assert len(by_sentence) > 100


@pytest.mark.parametrize(
    ("text", "cut", "left"),
    [
        (f"Mine. {FOOTER} Mine too.", "sentences", "Mine. Mine too."),
        (f"Mine. {FOOTER}\r\nMine too.", "sentences", "Mine. \r\nMine too."),
        (f"Mine\n  {FOOTER}\n  Mine too.", "sentences", "Mine\n  Mine too."),
        (f"Mine, and {FOOTER}", "sentences", f"Mine, and {FOOTER}"),
        (f"Mine, and {FOOTER}", "words", "Mine, and ."),
        ("left天地玄黄宇宙洪荒right", "words", "left right"),
        ("日天地玄黄宇宙洪荒月", "words", "日月"),
    ],
)
def test_nothing_else_changes_and_no_words_are_glued(text, cut, left):
    texts = [FOOTER, "天地玄黄宇宙洪荒", text]
    assert retold.trim(texts, min_words=8, cut=cut).texts() == [*texts[:2], left]


def test_signs_count_unless_they_are_left_out():
    texts = ["one 2 + 3 four five", "one 2 < 3 four five"]
    assert [len(retold.trim(texts, min_words=5, no_symbols=no)) for no in (False, True)] == [0, 1]


def test_a_file_on_both_sides_is_not_its_own_source(anywhere):
    other = "Some other line that a second reference holds too."
    texts = {"a": f"First. {FOOTER}", "b": f"Second. {FOOTER}", "c": other, "d": Prose()(30)}
    both = write_lines("both.jsonl", [{"id": n, "text": t} for n, t in texts.items()])
    new = write_lines("new.jsonl", [{"id": "e", "text": texts["d"]}])
    found = retold.trim([new, both], against=[both.absolute(), other], min_words=8)
    assert [(cut.id, cut.source) for cut in found] == [("e", "d"), ("b", "a"), ("c", "1")]


def test_only_the_text_of_a_record_changes_and_an_emptied_one_is_left_out():
    lines = [f'{{ "text": "{FOOTER}" }}', f'{{"n":1.10,"text":"Né. {FOOTER}","z":1e400}}']
    lines += [f'{{"text": "{FOOTER}"}}', '{"text": ""}']
    Path("in.jsonl").write_bytes("".join(f"{line}\r\n" for line in lines).encode())
    result = retold.trim(Path("in.jsonl"), min_words=8)
    result.write_kept("out.jsonl")
    kept = [lines[0], '{"n":1.10,"text":"Né. ","z":1e400}', lines[3]]
    assert Path("out.jsonl").read_bytes().decode() == "".join(f"{line}\r\n" for line in kept)
    assert (result.emptied, result.keep_mask.tolist()) == (1, [True, True, False, True])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_keeps_its_delimiter_and_encoding(encoding):
    def table(*texts):
        rows = [("id", "text", "note"), *((n, text, "=é;") for n, text in enumerate(texts))]
        csv.writer(file := io.StringIO(), delimiter=";").writerows(rows)
        return file.getvalue().encode(encoding)

    Path("in.csv").write_bytes(table(FOOTER, f'Café "Été";\n{FOOTER}'))
    retold.trim(Path("in.csv"), min_words=8).write_kept("out.csv")
    assert Path("out.csv").read_bytes() == table(FOOTER, 'Café "Été";\n')


@pytest.mark.parametrize("name", ["chats.jsonl", "chats.parquet"])
def test_chats_and_several_columns_keep_their_shape(name):
    def chat(title, *said):
        return {"title": title, "messages": [{"role": "user", "content": each} for each in said]}

    records = [chat("", FOOTER), chat(f"One. {FOOTER}", "", f"{FOOTER} Two.", "Three.", FOOTER)]
    write_lines("chats.jsonl", records)
    parquet.write_table(pa.Table.from_pylist(records), "chats.parquet")
    retold.trim(Path(name), min_words=8, text_field=["title", "messages"]).write_kept("out.json")
    expected = [records[0], chat("One. ", "", "Two.", "Three.")]
    assert json.loads(Path("out.json").read_text()) == expected


def test_a_data_frame_is_trimmed():
    frame = pd.DataFrame({"text": [FOOTER, None, f"Mine. {FOOTER}"], "n": [1, 2, 3]})
    retold.trim(frame, min_words=8).write_kept("out.parquet")
    assert parquet.read_table("out.parquet").to_pydict() == {
        "text": [FOOTER, None, "Mine. "],
        "n": [1, 2, 3],
    }


@pytest.mark.parametrize("texts", [[], [""], ["too short", "too short"]])
def test_nothing_to_cut_is_no_error(texts):
    result = retold.trim(texts, against=["a reference"])
    result.write("report.html")
    assert (len(result), result.texts()) == (0, texts)


def test_a_chat_has_no_empty_turns_and_still_alternates():
    def said(role, content, **more):
        return {"role": role, "content": content, **more}

    picture, calls = {"type": "image"}, [{"function": {"name": "f", "arguments": "{}"}}]
    tools = [said("assistant", None, tool_calls=calls), said("tool", FOOTER)]
    chats = [
        [said("system", FOOTER)],
        [said("system", FOOTER), said("user", "A."), said("assistant", FOOTER), said("user", "B.")],
        [said("user", [{"type": "text", "text": FOOTER}, picture]), *tools],
    ]
    write_lines("chats.jsonl", [{"messages": chat} for chat in chats])
    retold.trim(Path("chats.jsonl"), min_words=8).write_kept("out.json")
    assert [row["messages"] for row in json.loads(Path("out.json").read_text())] == [
        chats[0],
        [said("user", "A.\n\nB.")],
        [said("user", [picture]), *tools],
    ]
