import random
import re

import pytest
from samples import document, save

import retold
from retold.model.lines import line_at, line_counts
from retold.readers.plain import decode

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("text", ["It’s late", "Le café était bon", "Все семьи", "吾輩は猫である"])
def test_one_damaged_byte_leaves_the_rest_of_utf_8_alone(text):
    data = text.encode()
    assert document("a.txt", b"a\x92 " + data).text == f"a\ufffd {text}"
    assert document("a.txt", data + b"\xff x").text == f"{text}\ufffd x"
    assert document("a.txt", data + "€".encode()[:2]).text == f"{text}\ufffd"
    assert "damaged bytes" in retold.dedup(save("a.txt", data + b"\xff x")).notes[0]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "“Déjà vu” – she said"),
        ("us-ascii", "cp1252", "It’s €5"),
        ("iso-2022-jp", "iso2022_jp", "吾輩は猫である"),
        ("ks_c_5601-1987", "cp949", "똠방각하 한국어"),
        ("iso-8859-1", "utf-8", "“Déjà vu”"),
        ("utf-16", "utf-8", "Déjà vu"),
    ],
)
def test_a_declared_charset_means_what_it_does_on_the_web(label, codec, text):
    assert document("a.html", f'<meta charset="{label}"><p>{text}'.encode(codec)).text == text
    declared = f'<?xml version="1.0" encoding="{label}"?><p>{text}</p>'
    assert document("a.xml", declared.encode(codec)).text == text


def test_lines_agree_with_plain_counting():
    rng = random.Random(1)
    for size in (0, 4095, 4096, 4097, 30_000):
        text = "".join(rng.choices("a\r\n", k=size))
        ends, counts = [end.end() for end in re.finditer("\r\n?|\n", text)], line_counts(text)
        for offset in {0, size, *(min(n, size) for n in range(4090, 4100)), rng.randint(0, size)}:
            assert line_at(text, counts, offset) == 1 + sum(end <= offset for end in ends)


def test_passages_of_plain_text_know_their_lines(anywhere, prose):
    shared = prose(40)
    a, b = (
        save(f"{n}.txt", "".join(prose(9) + end for _ in range(n)) + shared)
        for n, end in ((700, "\r\n"), (900, "\n"))
    )
    (index := retold.Index("index")).add(b)
    for [passage] in (retold.align([a, b]), index.query(a)):
        assert (passage.a_locator, passage.b_locator) == ("line 701", "line 901")


@pytest.mark.parametrize("lines", [1000, 20_000])
@pytest.mark.parametrize("opening", ["", "§ 1\n"])
@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1251", "Утром смотритель маяка записал в журнал, что лампа дважды погасла ночью.\n"),
        ("gbk", "灯塔看守人早上在日志里写道，昨天夜里灯熄灭了两次。\n"),
        ("shift_jis", "灯台守は、夜の間に明かりが二度消えたと日誌に書きました。\n"),
    ],
)
def test_a_long_opening_in_english_does_not_hide_the_encoding(encoding, sentence, opening, lines):
    text = opening + "The keeper wrote in his log.\n" * lines + sentence * 20
    assert decode(text.encode(encoding), None)[0] == text


def test_scraped_ascii_with_escapes_and_other_controls_is_text():
    text = "the keeper \x1b wrote \x00 in his \x04 log " * 50
    assert decode(text.encode(), None) == (text, None)
