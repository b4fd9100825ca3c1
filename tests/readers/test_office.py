import zlib

import pytest
from samples import document, docx, pdf, save, word_paragraph

import retold
from retold.runtime.processes import Processes

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_word_gives_tables_and_footnotes_and_accepts_tracked_changes():
    body = (
        "<w:p><w:r><w:t>Sen</w:t></w:r><w:del><w:r><w:delText>x</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>tence</w:t><w:tab/><w:instrText>PAGE</w:instrText><w:t>one</w:t></w:r>"
        f"</w:ins></w:p><w:tbl><w:tr><w:tc>{word_paragraph('Cell')}</w:tc></w:tr></w:tbl>"
    )
    footnotes = f"<w:footnote>{word_paragraph('Footnote')}</w:footnote>"
    assert document("a.docx", docx(body, footnotes)).text == "Sentence\tone\n\nCell\n\nFootnote"


@pytest.mark.parametrize("threads", [1, 3])
def test_a_pdf_knows_its_pages_and_metadata(threads):
    read = document("a.pdf", pdf(*([f"leaf{n}."] for n in range(1, 101))), threads=threads)
    for number in (1, 32, 33, 100):
        assert read.locate(read.text.index(f"leaf{number}.")) == f"page {number}"
    expected = {"title": "On Lights", "author": "The Keeper", "file_created": "1901-02-03"}
    assert read.metadata == expected


def test_a_long_pdf_is_opened_a_bounded_number_of_times(monkeypatch):
    calls, call = [], Processes.call
    monkeypatch.setattr(Processes, "call", lambda *given: calls.append(given) or call(*given))
    leaves = [f"leaf{n}." for n in range(4000)]
    assert document("a.pdf", pdf(*([leaf] for leaf in leaves))).text.split() == leaves
    assert 1 < len(calls) <= 65


def test_a_word_hyphenated_in_a_pdf_is_whole():
    assert "lighthouse" in document("a.pdf", pdf(["the light-", "house stands"])).text


def test_a_partly_scanned_pdf_says_so():
    path = save("a.pdf", pdf(["words"], zlib.compress(b"0 0 99 99 re f")))
    assert "no text on 1 of 2 pages" in retold.align(path).notes[0]
