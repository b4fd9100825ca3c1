"""What a PDF's layout and colours say: block quotations, and hidden text."""

import zlib
from pathlib import Path

import pytest
from samples import document, pdf

from retold.readers.collection import Documents
from retold.readers.document import ReadSettings

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# Each line is its indent and its text. These lengths fill a column of 240 points.
FULL = "Some of the words go on and on as far as the edge of the page"
INSET = "Some of the words go on and on up to the far edge of it"
BODY = [(0, FULL)] * 4 + [(0, "and end.")]
QUOTED = [(30, "Quoted words go on and on up to the far edge of it"), (30, "and stop. (Hume)")]


def laid_out(*columns):
    shown = (
        b"BT /F 9 Tf %d %d Td (%b) Tj ET" % (20 + 290 * n + indent, 760 - 12 * row, text.encode())
        for n, lines in enumerate(columns)
        for row, (indent, text) in enumerate(lines)
    )
    return zlib.compress(b"\n".join(shown))


def quotations(*pages):
    read = document("a.pdf", pdf(*pages))
    return [read.text[slice(*each)] for each in read.block_quotations]


@pytest.mark.parametrize(
    "pages",
    [
        [laid_out(BODY + QUOTED + BODY)],
        [laid_out([(30, INSET), *BODY, *QUOTED, (30, INSET), *BODY])],
        [laid_out(BODY + BODY, BODY + QUOTED + BODY)],
        [laid_out(BODY + QUOTED[:1]), laid_out(QUOTED[1:] + BODY)],
    ],
    ids=["plain", "before a first-line indent", "in the second column", "across pages"],
)
def test_indented_lines_are_a_block_quotation(pages):
    assert quotations(*pages) == ["\n".join(text for _, text in QUOTED)]


@pytest.mark.parametrize(
    "lines",
    [
        [(30, INSET), *BODY, (30, "He said that it was so, and left."), (30, INSET), *BODY],
        [*BODY, (0, FULL), *QUOTED, *BODY],
        [*BODY, (20, f"1. {INSET}"), *QUOTED, *QUOTED, *BODY],
        [(58, "A Title in the Middle of the Page"), *BODY, *BODY],
        [(0, "Title"), *QUOTED * 9],
    ],
    ids=["first lines", "hanging", "list", "centred", "wholly indented"],
)
def test_other_indents_quote_nothing(lines):
    assert quotations(laid_out(lines)) == []


SCAN = b"q 300 0 0 40 10 690 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x20 EI Q "
DARK, COVER = b"0 0 .3 rg 10 690 300 40 re f ", b"1 g 10 690 300 40 re f"


def checked(before, after=b""):
    """Return a PDF's text and any notice, with one word drawn between `before` and `after`."""
    content = b"BT /F 9 Tf 20 760 Td (Plain) Tj ET q %b BT 20 700 Td (word) Tj ET Q %b"
    (path := Path("a.pdf")).write_bytes(pdf(zlib.compress(content % (before, after))))
    *notices, read = Documents(path, "documents", ReadSettings()).readings()
    return read.text, notices[0].message if notices else None


@pytest.mark.parametrize(
    "drawing",
    [(b"1 g",), (b"3 Tr",), (b"/F 1 Tf",), (DARK,), (b"1 0 0 1 900 0 cm",), (b"", COVER)],
    ids=["white", "invisible", "tiny", "dark on dark", "off the page", "covered"],
)  # fmt: skip
def test_hidden_text_is_left_out_and_reported(drawing):
    assert checked(*drawing) == ("Plain", "left out 4 characters of hidden, white or tiny text")


@pytest.mark.parametrize(
    "drawing",
    [(DARK + b"1 g",), (SCAN + b"1 g",), (SCAN + b"3 Tr",), (b"1 g", SCAN), (b"1 g 1 Tr",)],
    ids=["on dark", "on a picture", "OCR over a scan", "OCR under a scan", "outlined"],
)  # fmt: skip
def test_text_that_shows_or_belongs_to_a_scan_is_kept(drawing):
    assert checked(*drawing) == ("Plain\nword", None)
