import re

import pytest
from readers import main_text_f1

import retold


def share_covered(passages, length):
    return len({place for p in passages for place in range(p.a_start, p.a_end)}) / length


@pytest.mark.parametrize(
    ("folder", "least"), [("editions/tei", 10), ("web/html", 36), ("web/warc", 2)]
)
def test_every_file_opens(data, folder, least):
    name, inner = folder.split("/")
    documents = list(retold.read(data(name) / inner, strict=True))
    assert len(documents) >= least
    assert all(document.text for document in documents)


def test_main_text_is_found_and_tells_articles_apart(data):
    assert main_text_f1(data("web")) >= 0.88
    assert not retold.dedup(data("web") / "html", threshold=0.6)


def test_two_editions_of_holinshed_align(data):
    first, second = retold.read(data("editions") / "holinshed")
    passages = retold.align(first, against=second, normalize="early-modern")
    assert share_covered(passages, len(first.text)) > 0.8


def test_hamlets_first_quarto_aligns_with_the_received_text(data):
    [quarto] = retold.read(data("editions") / "tei/hamlet-q1-1603.A11959.xml")
    [modern] = data("books").glob("*1524*")
    passages = retold.align(quarto, against=modern, normalize="early-modern")
    assert share_covered(passages, len(quarto.text)) > 0.4
    assert any(re.search("To be, or not to be|undiscover", p.b_text) for p in passages)
