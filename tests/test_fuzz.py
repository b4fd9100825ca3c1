"""Seeded random and damaged input. `FUZZ_ROUNDS=100 make test-library` tries 100 more seeds."""

import gzip
import io
import os
import random
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import pytest
import samples
from pyarrow import parquet

import retold
from retold.text.hashing import hash_words
from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import hash_tokens, tokenise

pytestmark = pytest.mark.usefixtures("in_tmp_path")
COMPLAINTS = Path(__file__).parents[1] / "docs/complaints"
AWKWARD = "İßſﬁﷺ½²Σς字ｶﾞก้हि😀'’-¬\u0301\u0345\u00ad\u200b\u200d\ufeff\ufe0f\u2028\x85\0\r\n\t"
TEXT_OPTIONS = [
    {},
    {"normalize": "none"},
    {"normalize": "early-modern"},
    {"fold_marks": True, "stem": "english"},
    {"omit_numerals": True, "min_word_length": 2, "stop_words": ("a",)},
    {"word_pattern": r"\S+", "break_after_patterns": ("'",)},
    {"word_pattern": r"\w*|'", "replacement_patterns": (("b", ""),)},
]


@pytest.fixture(params=[8, 9, 24, *range(100, 100 + int(os.environ.get("FUZZ_ROUNDS", 0)))])
def rng(request):
    return random.Random(request.param)


def any_text(rng, length):
    def character():
        code = rng.randrange(rng.choice([0x250, 0x3400, 0x110000]))
        return rng.choice([*"abAB1    ", rng.choice(AWKWARD), chr(code)])

    return re.sub("[\ud800-\udfff]", "\ufffd", "".join(character() for _ in range(length)))


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, other = (rng.randrange(len(data) + 1) for _ in range(2))
        size = rng.choice([1, 1, 4, 30])
        new = rng.choice([rng.randbytes(size), data[other : other + size], b"\xff" * size, b""])
        data[at : at + rng.choice([0, len(new), size])] = new
    return bytes(data)


@pytest.mark.parametrize("options", TEXT_OPTIONS)
def test_tokens_are_in_order_and_do_not_depend_on_their_batch(rng, options):
    def listed(texts, rejoin):
        tokens = tokenise(texts, rules, rejoin)
        assert tokens.vocabulary.hashes.tolist() == hash_words(tokens.vocabulary.keys).tolist()
        keys = map(tokens.vocabulary.keys.__getitem__, tokens.words)
        return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), keys, strict=True))

    rules = WordRules(TextSettings(**options))
    texts = [any_text(rng, rng.randrange(200)) for _ in range(30)]
    for rejoin in (True, False):
        apart = [listed([text], rejoin) for text in texts]
        together = [token for text_tokens in apart for token in text_tokens]
        assert listed(texts, rejoin) == together
        for text, tokens in zip(texts, apart, strict=True):
            edges = [0, *(edge for token in tokens for edge in token[:2]), len(text)]
            assert edges == sorted(edges)
            assert all(start < end and key for start, end, key in tokens)
    keys = [key for _, _, key in together]
    assert hash_tokens(texts, rules).hashes.tolist() == hash_words(keys).tolist()


@pytest.mark.parametrize("preset", ["default", "paraphrase", "ocr", "pair"])
def test_passages_are_slices_of_any_text(rng, preset):
    pieces = [any_text(rng, rng.randrange(600)) for _ in range(8)]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(12)]
    found = retold.align(texts, preset=preset, within=True, context=5)
    assert len(found) > 0
    for passage in found:
        assert texts[int(passage.a)][passage.a_start : passage.a_end] == passage.a_text != ""
        assert texts[int(passage.b)][passage.b_start : passage.b_end] == passage.b_text != ""
    found.write("report.html")


def test_damaged_xml_is_refused_or_stays_well_formed(rng):
    whole = (
        "<r k='a>b'>one <i>two &amp; three</i> <!-- four --> five<e/>six &#233;t&#xe9; "
        "<![CDATA[seven <8>]]> <?nine ten?>eleven <b><i>twelve</i> one two</b></r>"
    )
    marked = 0
    for _ in range(400):
        haystack = damaged(rng, whole.encode()).decode("latin-1")
        options = rng.choice([{}, {"unit": "char"}, {"tokenizer": "character"}])
        with suppress(retold.InputError):
            result = retold.highlight(haystack, whole, "<mark>", "</mark>", True, **options)
            assert re.sub("</?mark>", "", result) == haystack
            try:
                text = "".join(ElementTree.fromstring(haystack).itertext())
            except ElementTree.ParseError:
                continue  # a fragment, or a bare ampersand
            assert "".join(ElementTree.fromstring(result).itertext()) == text
            marked += "<mark>" in result
    assert marked > 20


def _parquet():
    parquet.write_table(
        pa.table({"id": [1, 2], "text": ["one two", "three"]}), file := io.BytesIO()
    )
    return file.getvalue()


_PAGE = samples.page("One two three, café.", "Four five.", head="<meta charset=utf-8>").encode()
_ROWS = b'{"id": 1, "text": "one \\u00e9", "tags": [1.5]}\n{"id": "b", "text": "two"}\n'
FILES = {
    "a.jsonl": _ROWS,
    "a.jsonl.gz": gzip.compress(_ROWS, mtime=0),
    "a.json": b"[%b]" % b",".join(_ROWS.splitlines()),
    "a.csv": b'id;text\r\n1;"one ""two""\nthree"\r\n2;four\r\n',
    "a.parquet": _parquet(),
    "a.txt": "One café, two.".encode("utf-16"),
    "a.xml": samples.tei("<p>a<choice><sic>b</sic><corr>c</corr></choice><gap/>&amp;</p>").encode(),
    "a.html": _PAGE,
    "a.warc": samples.warc_record(_PAGE) * 2,
    "a.docx": samples.docx(samples.word_paragraph("One two.")),
    "a.eml": (COMPLAINTS / "1.eml").read_bytes(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_by_name(rng, name):
    assert all(document.text for document in retold.read(samples.save(name, FILES[name])))
    for _ in range(100):
        try:
            said = [
                d.text.encode() for d in retold.read(samples.save(name, damaged(rng, FILES[name])))
            ]
        except retold.InputError as error:
            said = str(error)
        assert isinstance(said, list) or name in said


def test_a_damaged_store_of_complaints_answers_or_refuses(rng):
    kept = Path(__file__).parent / "mail/formats/1/folder"
    files, answered = {path.name: path.read_bytes() for path in kept.iterdir()}, 0
    for number in range(60):
        for name, data in files.items():
            samples.save(f"{number}/{name}", data)
        data = bytearray(files[name := rng.choice(sorted(files))])
        place = rng.choice([found.start() for found in re.finditer(b"[^\0]", data)])
        data[place : place + 8] = rng.randbytes(8)
        samples.save(f"{number}/{name}", bytes(data[: len(files[name])]))
        with suppress(retold.RetoldError):
            store = retold.mail.open_store(str(number))
            store.add(COMPLAINTS / "2.eml")
            list(store.similar()), list(store.campaigns()), store.expire("0")
            answered += 1
    assert answered > 5
