import textwrap
import zlib

import pytest
from samples import document, pdf

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def drawn(pieces, matrix=b""):
    """Return a page's compressed content, which draws each (x, y, text) of `pieces` in order."""
    shown = (b"BT /F 9 Tf %.1f %.1f Td (%b) Tj ET" % (x, y, text.encode()) for x, y, text in pieces)
    return zlib.compress(matrix + b"\n".join(shown))


def by_rows(columns, top=700, drop=0):
    """Place the lines of some columns side by side, to be drawn one row at a time."""
    step = 540 / len(columns)
    return [
        (30 + step * number, top - 11 * row - drop * number, lines[row])
        for row in range(max(map(len, columns)))
        for number, lines in enumerate(columns)
        if row < len(lines)
    ]


def columns_of(prose, count):
    return [textwrap.wrap(prose(200), 100 // count)[: 14 - n] for n in range(count)]


def widget(entries, top=500):
    return b"<</Type/Annot/Subtype/Widget/Rect[50 %d 200 %d]%b>>" % (top - 12, top, entries)


def stream(data):
    return b"<</Length %d>>stream\n%b\nendstream" % (len(data), data)


def test_a_form_gives_what_was_filled_in():
    box = b"/FT/Btn/T(%b)/V/%b/AS/%b/AP<</N<</Yes 5 0 R>>>>"
    annotations = [
        widget(b"/FT/Tx/T(why)/V(For the view\\rand the air)", 400),
        widget(b"/FT/Tx/T(name)/V<FEFF004B00E900650070>", 600),
        widget(box % (b"boat", b"Yes", b"Yes"), 300),
        widget(box % (b"car", b"Off", b"Off"), 290),
        widget(b"/FT/Ch/Ff 131072/T(shore)/Opt[[(n)(North)][(s)(South)]]/V(s)", 280),
        widget(b"/FT/Tx/T(unseen)/F 2/V(unseen)"),
        widget(b"/FT/Tx/T(password)/Ff 8192/V(secret)"),
        b"<</Subtype/FreeText/Rect[50 90 200 99]/Contents(Typed on top)>>",
        b"<</Subtype/Text/Rect[50 90 200 99]/Contents(A remark)>>",
    ]
    text = document("a.pdf", pdf(["Name:"], annotations=annotations)).text
    assert text == "Name:\nKéep\nFor the view\nand the air\nboat: Yes\nSouth\nTyped on top"


def test_an_xfa_form_gives_its_data():
    packet = b"<xfa:datasets><xfa:data><f><a>North</a><b>Shore</b></f></xfa:data></xfa:datasets>"
    data = pdf(["Please wait"], annotations=[stream(packet)], xfa=b"[(datasets) 6 0 R]")
    assert document("a.pdf", data).text == "Please wait\nNorth\nShore"


@pytest.mark.parametrize("matrix", [b"", b"0 .7 -.7 0 590 0 cm "])
@pytest.mark.parametrize("drop", [0, 5])
@pytest.mark.parametrize("count", [2, 3])
def test_columns_drawn_row_by_row_are_read_in_turn(prose, count, drop, matrix):
    pages, expected = [], []
    for number in (7, 8, 9):
        columns, title = columns_of(prose, count), prose(14)
        head = [(30, 770, "The Keeper's Journal"), (500, 770, f"page {number}")]
        pages.append(drawn([*head, (90, 715, title), *by_rows(columns, 700, drop)], matrix))
        expected += [title, *(line for column in columns for line in column)]
    assert document("a.pdf", pdf(*pages)).text.splitlines() == expected


def test_a_word_broken_in_either_column_is_whole(prose):
    left, right = columns_of(prose, 2)
    left[3:5] = left[3][:40] + " light-", "house " + left[4][:40]
    right[6:8] = right[6][:40] + " break-", "water " + right[7][:40]
    words = document("a.pdf", pdf(drawn(by_rows([left, right])))).text.split()
    assert {"lighthouse", "breakwater"} <= set(words)


@pytest.mark.parametrize(
    "cell", ["{0}", "{0} 17 000 {0} 18 000 {0} 19 000", "Lamp oil, barrel {0}"]
)
def test_a_table_stays_row_by_row(prose, cell):
    columns = [columns_of(prose, 2)[0], [cell.format(n) for n in range(14)]]
    text = document("a.pdf", pdf(drawn(by_rows(columns)))).text
    assert text.splitlines() == [" ".join(row) for row in zip(*columns, strict=True)]


def test_only_what_nearby_pages_repeat_in_a_margin_is_left_out():
    def page(number, invoice):
        body = [(30, 700 - 11 * row, "the same line") for row in range(5)]
        return drawn([(30, 770, f"Invoice {invoice}"), *body, (300, 30, f"{number} of 2")])

    lines = document("a.pdf", pdf(page(1, 4711), page(2, 5280))).text.splitlines()
    body = ["the same line"] * 5
    assert lines == ["Invoice 4711", *body, "Invoice 5280", *body]


def in_glyphs(glyphs):
    """Return a PDF with one line, drawn from left to right.

    Each glyph stands for some characters, as in a real font.
    """
    codes = {glyph: 65 + number for number, glyph in enumerate(dict.fromkeys(glyphs))}
    pairs = " ".join(
        f"<{code:x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in codes.items()
    )
    table = stream(f"{len(codes)} beginbfchar {pairs} endbfchar".encode())
    line = bytes(map(codes.get, glyphs)).hex().encode()
    content = zlib.compress(b"BT /F 9 Tf 30 700 Td <%b> Tj ET" % line)
    return pdf(content, font=b"/ToUnicode 6 0 R", annotations=[table])


@pytest.mark.parametrize(
    ("glyphs", "typed"),
    [
        (["م", "لا", "س", " ", *"1948", " ", "لا", " ", *"ماع"], "عام لا 1948 سلام"),
        ([*"םדא ינב", " ", *"UN day", " ", *"םולש לכ"], "כל שלום UN day בני אדם"),
        ([*"He said ", *"םדא ינב", *" and left"], "He said בני אדם and left"),
        ([*"िकताब और िस्थित"], "किताब और स्थिति"),
        ([*"किताब और स्थिति"], "किताब और स्थिति"),
    ],
)
def test_glyphs_give_their_words_as_typed(glyphs, typed):
    assert document("a.pdf", in_glyphs(glyphs)).text == typed


def test_a_syllable_drawn_as_several_glyphs_breaks_no_word():
    def syllable(text):
        actual = text.encode("utf-16").hex().encode()
        return b"/Span<</ActualText<%b>>>BDC (H) Tj 6.5 0 Td (H) Tj 6.5 0 Td EMC " % actual

    words = [["भा", "षा"], ["कि", "ता", "बें"]]
    line = b"3 0 Td ".join(b"".join(map(syllable, word)) for word in words)
    content = zlib.compress(b"BT /F 9 Tf 30 700 Td %b ET" % line)
    assert document("a.pdf", pdf(content)).text == "भाषा किताबें"


def test_arabic_printed_by_a_browser_reads_as_typed(browser):
    typed = "يولد جميع الناس أحرارًا في عام 1948 ولا سلام إلا بروح الإخاء " * 6
    page = browser.new_page()
    page.set_content(f"<p dir=rtl style='font-family: DejaVu Sans'>{typed}</p>")
    assert document("a.pdf", page.pdf()).text.split() == typed.split()


@pytest.mark.parametrize("drop", [0, 5])
def test_hebrew_columns_are_read_from_the_right(prose, drop):
    hebrew = {code: 0x5D0 + code - 97 for code in range(97, 123)}
    pairs = " ".join(f"<{code:x}> <{letter:04x}>" for code, letter in hebrew.items())
    table = stream(f"26 beginbfchar {pairs} endbfchar".encode())
    left, right = columns_of(prose, 2)
    content = drawn(
        by_rows([[line[::-1] for line in column] for column in (left, right)], 700, drop)
    )
    text = document("a.pdf", pdf(content, font=b"/ToUnicode 6 0 R", annotations=[table])).text
    assert text.splitlines() == [line.translate(hebrew) for line in right + left]
