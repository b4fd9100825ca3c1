"""Damage to any byte that an answer rests on is refused, however large its table is."""

import random
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from oracles import scramble

import retold
from retold.store.checksums import BLOCK_BYTES, Guard, block_checksums, verify_ranges

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def damage(file, section, start, data):
    with file.path.open("r+b") as opened:
        opened.seek(file._origin + file.sections[section].start + start)
        opened.write(data)


def answers(queries):
    """None for each call that is refused."""

    def attempt(method, **options):
        try:
            return list(method(retold.Index("index", threads=1), queries, exclude="0", **options))
        except retold.InputError as error:
            refusal = str(error)
        assert "damaged" in refusal
        return None

    return [
        attempt(retold.Index.query),
        attempt(retold.Index.similar, threshold=0.3),
        attempt(retold.Index.similar, threshold=0.9, no_symbols=True),
    ]


@pytest.mark.parametrize("preset", ["default", "paraphrase", "ocr", "pair"])
def test_an_answer_is_right_or_refused_wherever_the_damage_is(prose, preset):
    rng = random.Random(0)
    texts = [" ".join(word + rng.choice(" +  ") for word in prose.words(300)) for _ in range(30)]
    retold.Index("index", preset=preset).add(texts)
    # So short that each reads only some blocks of a table.
    queries = [texts[7], " ".join(texts[20].split()[100:130])]
    right, refused, answered = answers(queries), 0, 0
    assert all(right)
    [opened] = retold.Index("index")._snapshot().opened.values()
    file, data = opened.file, opened.file.path.read_bytes()
    for name, section in file.sections.items():
        for start in rng.sample(range(section.size), min(section.size, 6)):
            size = min(rng.choice([1, 40, 3000]), section.size - start)
            damage(
                file, name, start, rng.choice([rng.randbytes(size), b"\xff" * size, bytes(size)])
            )
            for found, expected in zip(answers(queries), right, strict=True):
                assert found in (expected, None), (name, start, size)
                refused, answered = refused + (found is None), answered + (found is not None)
            file.path.write_bytes(data)
    assert min(refused, answered) > 100


def test_each_table_of_over_four_megabytes_is_guarded():
    words = np.random.default_rng(0).integers(50_000, size=(440, 5000))
    texts = [" ".join(map("w{}".format, numbers)) for numbers in words.tolist()]
    retold.Index("index", bloom_capacity=10**7, num_shingle_buckets=1_100_000).add(texts)
    [opened] = retold.Index("index")._snapshot().opened.values()
    file = opened.file
    for name in ("word.ids", "word.positions", "word.tags", "word.buckets", "word.bloom"):
        whole = bytes(file.view(name))
        assert len(whole) > 4 << 20
        damage(file, name, 0, bytes(len(whole)))
        assert answers(texts[9]) == [None] * 3
        damage(file, name, 0, whole)
    assert [[row.b for row in rows] for rows in answers(texts[9])] == [["9"]] * 3


def test_a_row_that_points_at_another_document_is_refused():
    index = retold.Index("index")
    index.add({"a": "one", "b": "two", "c": "three"})
    with closing(sqlite3.connect("index/catalogue.sqlite")) as connection, connection:
        connection.execute("UPDATE documents SET number = 0 WHERE id = 'b'")
    for call in (index.get, index.remove, lambda name: index.query("two", exclude=name)):
        with pytest.raises(retold.InputError, match="damaged"):
            call("b")


@pytest.mark.parametrize("preset", ["default", "ocr"])
def test_no_damage_to_the_catalogue_crashes_a_query(prose, monkeypatch, preset):
    texts, rng, path = (
        [prose(150) for _ in range(5)],
        random.Random(0),
        Path("index/catalogue.sqlite"),
    )
    monkeypatch.setattr("secrets.token_hex", lambda size: rng.randbytes(size).hex())
    retold.Index("index", preset=preset).add(texts)
    data, right, answered = path.read_bytes(), list(retold.Index("index").query(texts)), 0
    # Where SQLite has put something, rather than in its empty space.
    for place in rng.sample(np.flatnonzero(np.frombuffer(data, np.uint8)).tolist(), 100):
        bad = rng.choice([rng.randbytes(40), b"\xff" * 40, bytes(40)])
        path.write_bytes((data[:place] + bad + data[place + 40 :])[: len(data)])
        with suppress(retold.RetoldError):
            index = retold.Index("index", threads=1)
            assert list(index.query(texts)) == right
            answered += 1
            index.similar(texts, exclude="0")
            list(index.list())
    assert answered > 10


@pytest.mark.parametrize("seed", range(30))
def test_a_range_fails_exactly_if_one_of_its_blocks_is_damaged(seed):
    rng = random.Random(seed)
    pieces = [bytearray(rng.randbytes(8 * rng.choice([0, 1, 100, 128, 300]))) for _ in range(5)]
    data = bytearray().join([*pieces, bytes(8)])
    checksums = block_checksums([*pieces, bytearray(8)])
    words = np.frombuffer(data, np.uint64).tolist()
    terms = [scramble(w ^ (n + 1) * 0x9E3779B97F4A7C15 % 2**64) for n, w in enumerate(words)]
    assert checksums.tolist() == [
        sum(terms[n : n + 128]) % 2**64 for n in range(0, len(terms), 128)
    ]

    place, first = rng.randrange(len(data)), rng.randrange(len(data) // 4)
    data[place] ^= 1 << rng.randrange(8)
    array = np.frombuffer(data, np.int32)[first:]
    for _ in range(50):
        start = rng.randrange(-2, len(array) + 2)
        stop, guard = start + rng.choice([0, 1, 2, 600]), Guard.of(memoryview(data), checksums.data)
        verify_ranges(guard, array, np.array([start]), np.array([stop]))
        read = {4 * (first + n) // BLOCK_BYTES for n in range(max(start, 0), min(stop, len(array)))}
        assert guard.is_intact() == (place // BLOCK_BYTES not in read)
