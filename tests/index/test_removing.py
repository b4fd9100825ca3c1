"""When `remove` or a replacing `add` returns, the folder holds nothing of the old text."""

import random
import re
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from prose import Prose

import retold
from retold.index.files import CHECKSUMS
from retold.text.hashing import hash_words

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PACKED = ("text", "records", "offsets", CHECKSUMS)


def on_disk():
    """Every byte of the folder, and all that zlib can unpack from anywhere in it."""
    found = []
    for data in map(Path.read_bytes, Path("index").iterdir()):
        found.append(data)
        for start in re.finditer(b"\x78", data):
            with suppress(zlib.error):
                found.append(zlib.decompressobj().decompress(memoryview(data)[start.start() :]))
    return b"\0".join(found)


@pytest.mark.parametrize("preset", ["default", "ocr"])
@pytest.mark.parametrize("how", ["remove", "replace"])
def test_one_small_document_among_many_leaves_the_disk(prose, how, preset):
    rows = [{"id": f"d{n}", "text": prose(60), "title": prose(5)} for n in range(300)]
    rows[150] |= {
        "text": f"{prose(9)} confidential {prose(9)}",
        "title": "Personnel",
        "by": "Lodger",
    }
    index = retold.Index("index", preset=preset)
    index.add(rows)
    marks = [b"confidential", b"Personnel", b"Lodger", hash_words(["confidential"]).tobytes()]
    assert all(map(on_disk().__contains__, marks))
    if how == "remove":
        index.remove("d150")
    else:
        index.add({"d150": "harmless"}, replace=True)
    assert not any(map(on_disk().__contains__, marks))
    assert (b"d150" in on_disk()) == (how == "replace")
    assert index.get("d151").text == rows[151]["text"]
    index.check()


def test_the_catalogue_keeps_no_stale_copy_of_a_row():
    index, rng = retold.Index("index"), random.Random(0)
    names = [f"name{rng.randrange(10**9)}end" for _ in range(1500)]
    for start in range(0, len(names), 300):
        index.add(dict.fromkeys(names[start : start + 300], "text"))
    for start in range(0, 1200, 200):
        index.remove(names[start : start + 200])
        left = re.findall(rb"name\d+end", Path("index/catalogue.sqlite").read_bytes())
        assert set(left) == set(map(str.encode, names[start + 200 :]))


@pytest.mark.parametrize("seed", range(24))
def test_the_rest_is_as_if_they_had_never_been_added(seed):
    prose, rng = Prose(seed), random.Random(seed)

    def text():
        words = prose.words(rng.choice([0, 0, 1, 4, 40, 512, 1500]))
        return "".join(word + rng.choice([*"      ", "+", "é😀", "\n" * 300]) for word in words)

    texts = {str(n): text() + rng.choice(["", "...", "%"]) for n in range(12)}
    cut, afresh = (retold.Index(name, preset=["default", "ocr"][seed % 2]) for name in "ab")
    cut.add(texts)
    for count in (1, 3, 4):
        cut.remove(gone := rng.sample(sorted(texts), count))
        texts = {name: text for name, text in texts.items() if name not in gone}
    afresh.add(texts)
    cut.check()
    assert list(cut.list()) == list(afresh.list())
    assert {name: cut.get(name).text for name in cut} == texts
    [ours], [theirs] = cut._snapshot().segments, afresh._snapshot().segments
    assert ours.file.sections.keys() == theirs.file.sections.keys()
    for name in ours.file.sections:
        assert name.startswith(PACKED) or ours.file.view(name) == theirs.file.view(name), name
    tokens = np.arange(len(theirs.words.ids))
    assert ours.packed_offsets.of(tokens).tolist() == theirs.packed_offsets.of(tokens).tolist()


@pytest.mark.parametrize("section", ["text", "word.ids", "offsets"])
def test_a_document_can_be_removed_where_it_or_a_table_is_damaged(prose, section):
    texts = {"first": prose(50), "damaged": prose(20_000), "last": prose(50)}
    index = retold.Index("index")
    index.add(texts)
    [opened] = index._snapshot().opened.values()
    data, section_bytes = opened.file.path.read_bytes(), bytes(opened.file.view(section))
    place = data.index(section_bytes) + (len(section_bytes) // 2 if section == "text" else 0)
    opened.file.path.write_bytes(data[:place] + b"\xff" * 8 + data[place + 8 :])
    index.remove("damaged")
    index.check()
    assert [passage.b_text for passage in index.query(texts["first"])] == [texts["first"]]
    assert index.get("last").text == texts["last"]


def test_a_path_in_place_of_an_id_is_answered_with_the_id(tmp_path):
    index = retold.Index(tmp_path / "index")
    index.add({"books/a.txt": "one text", "a.txt": "another text"})
    expected = r"Did you mean 'books/a\.txt'\? Index\.list\(\) shows the ids"
    with pytest.raises(retold.InputError, match=expected):
        index.remove("/data/books/a.txt")
    with pytest.raises(retold.InputError, match=expected):
        index.query("one text", exclude=["/data/books/a.txt"])
    with pytest.raises(retold.InputError, match=r"'/data/ba\.txt'\. Index\.list"):
        index.remove("/data/ba.txt")
