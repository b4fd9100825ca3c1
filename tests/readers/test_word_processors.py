import io
import zipfile

import pytest
from samples import document, docx, save, word_paragraph

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")
WHITE = '<w:color w:val="FFFFFF"/>'


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def word(body, kind, name, content):
    link = f'<Relationship Id="r1" Type="r/{kind}" Target="{name}"/>'
    parts = {
        "word/document.xml": f"<w:document><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": f"<Relationships>{link}</Relationships>",
    }
    return zipped({**parts, f"word/{name}": content})


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def odt(body, styles="", kind="text"):
    styles = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped({"content.xml": f"<office:document>{styles}{body}</office:document>"})


def epub(*chapters, **others):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="c%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    head = '<head><title/><link rel="stylesheet" href="a.css"/></head>'
    pages = {
        f"book/c {n}.xhtml": f"<html>{head}<body>{chapters[n]}</body></html>"
        for n in numbers
        if chapters[n] is not None
    }
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": f"<package><dc:title>Lights</dc:title>{items}{spine}</package>",
        "book/a.css": ".gone {display: none}",
    }
    return zipped(
        parts | pages | {f"META-INF/{name}.xml": content for name, content in others.items()}
    )


@pytest.mark.parametrize(
    ("look", "seen"),
    [
        ("<w:vanish/>", "lighthouse"),
        ('<w:rStyle w:val="Child"/>', "lighthouse"),
        ('<w:sz w:val="2"/>', "lighthouse"),
        (WHITE, "light house"),
        ('<w:color w:val="FEFEFD"/>', "light house"),
        ('<w:color w:val="000080"/><w:shd w:val="clear" w:fill="000080"/>', "light house"),
        ('<w:rStyle w:val="Child"/><w:vanish w:val="0"/>', "lightxhouse"),
        (WHITE + '<w:highlight w:val="blue"/>', "lightxhouse"),
        ("<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>", "lightxhouse"),
    ],
)
def test_word_gives_what_a_reader_sees_and_says_so(look, seen):
    styles = (
        '<w:styles><w:style w:styleId="Child"><w:basedOn w:val="Gone"/></w:style>'
        '<w:style w:styleId="Gone"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>'
    )
    mark = "<w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>"
    body = f"<w:p>{mark}{run('light')}{run('x', look)}{run('house')}</w:p>"
    assert document("a.docx", word(body, "styles", "styles.xml", styles)).text == seen
    notes = " ".join(retold.align(save("a.docx", word(body, "styles", "s.xml", styles))).notes)
    assert ("1 character of hidden" in notes) == ("x" not in seen)


@pytest.mark.parametrize(
    "around",
    [
        '<w:tbl><w:tc><w:tcPr><w:shd w:fill="000080"/></w:tcPr><w:p>{}</w:p></w:tc></w:tbl>',
        '<w:tbl><w:tblPr><w:tblStyle w:val="Dark"/></w:tblPr><w:tc><w:p>{}</w:p></w:tc></w:tbl>',
        '<w:p><w:pPr><w:shd w:fill="000080"/></w:pPr>{}</w:p>',
        "<w:p><w:r><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:r></w:p>",
        '<w:p><w:r><wp:anchor behindDoc="1"/></w:r></w:p><w:p>{}</w:p>',
    ],
)
def test_white_on_a_dark_ground_is_text(around):
    style = '<w:style w:type="table" w:styleId="Dark"><w:shd w:fill="000000"/></w:style>'
    body = around.format(run("Tides", WHITE)) + f"<w:p>{run('a')}{run('x', WHITE)}{run('b')}</w:p>"
    assert document("a.docx", word(body, "styles", "s.xml", style)).text == "Tides\n\na b"


@pytest.mark.parametrize(
    ("name", "chunk"),
    [
        ("a.html", "<p>A café<span style='display:none'>x</span></p>"),
        ("a.txt", "A café"),
        ("a.rtf", r"{\rtf1 A caf\'e9}"),
        ("a.docx", docx(word_paragraph("A café"))),
        ("a.xml", f'<w:d xmlns:w="/wordml"><w:body>{word_paragraph("A café")}</w:body></w:d>'),
        ("a.mht", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>A caf&eacute;</p>"),
    ],
    ids=lambda value: value[:6],
)
def test_a_file_inside_a_word_document_is_read_in_its_place(name, chunk):
    body = f'{word_paragraph("Before")}<w:altChunk r:id="r1"/>{word_paragraph("After")}'
    assert (
        document("a.docx", word(body, "aFChunk", name, chunk)).text == "Before\n\nA café\n\nAfter"
    )


def test_parts_count_together_towards_the_limit():
    data = word('<w:altChunk r:id="r1"/>' * 3, "aFChunk", "a.txt", "word " * 80_000)
    with pytest.raises(retold.InputError, match="limit of 1 MB"):
        document("a.docx", data, max_document_mb=1)


def test_odt_gives_what_a_reader_sees():
    looks = {"up": 'text-position="super 58%"', "white": 'color="#ffffff"', "no": 'display="none"'}
    styles = "".join(
        f'<style name="{name}" family="text"><text-properties {look}/></style>'
        for name, look in looks.items()
    )
    body = (
        "<tracked-changes><deletion><p>deleted</p></deletion></tracked-changes>"
        '<p>10<span style-name="up">2</span>\n  la<span style-name="no">x</span>mps'
        "<note><note-citation>1</note-citation><note-body><p>Note</p></note-body></note>"
        '<annotation><p>remark</p></annotation><span style-name="white">x</span>burn<s/>oil</p>'
        '<section display="none"><p>unseen</p></section><table><h>Cell</h></table>'
    )
    assert document("a.odt", odt(body, styles)).text == "10² lamps burn oil\n\nCell\n\nNote"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (r"10{\super 2} la{\v x}{\deleted y}mps{\footnote Note} lit", "10² lamps lit\n\nNote"),
        (r"{\colortbl;\red255\green255\blue255;}a{\cf1 x}b", "a b"),
        (r"{\colortbl;\red255\green255\blue255;\red0\green0\blue0;}\cbpat2\cf1 a", "a"),
        (r"{\fonttbl{\f1\fcharset204 A;}{\f2\fcharset128 B;}}\f1\'e4\'e0 \f2\'83\\", "да ソ"),
        (r"\ansicpg1253 \'e1\u-10179?\u-8704?{\uc2\u228\'e8a}", "α😀ä"),
        (r"{\header Head}{\*\unknown x}{\pict\bin3 }}}}a\cell b\{", "a\n\nb{"),
        (r"{\upr{?}{\*\ud{\u945?}}}{\field{\*\fldinst PAGE}{\fldrslt 7}}", "α7"),
        (r"a{\shp{\*\shpinst{\sp{\sn x}}{\shptxt Box\par}}{\shprslt Box}}b", "ab\n\nBox"),
    ],
)
def test_rtf_gives_what_a_reader_sees(content, text):
    assert document("a.rtf", r"{\rtf1\ansi " + content + "}").text == text


def test_an_indented_rtf_paragraph_is_a_block_quotation():
    content = (
        r"\pard\fi720 First line.\par\pard\li720\plain Quoted.\par\pard\li720\fi-720 Hanging.\par"
        r"\pard\li720\ls1 Item.\par\pard Body."
    )
    read = document("a.rtf", r"{\rtf1\ansi " + content + "}")
    assert [read.text[slice(*each)] for each in read.block_quotations] == ["Quoted."]


def test_an_epub_is_read_in_the_order_of_its_spine():
    first = '<p>10<sup>2</sup> la<i class="gone">x</i><i class="gone"/>mps</p>'
    read = document("a.epub", epub(first, "<p><ruby>漢<rt>かん</rt></ruby>字</p>"))
    assert (read.text, read.metadata) == ("10² lamps\n\n漢字", {"title": "Lights"})
    assert read.locate(read.text.index("漢")) == "c 1.xhtml"


def test_an_epub_names_a_missing_chapter():
    assert "c 1.xhtml" in retold.align(save("a.epub", epub("text", None))).notes[0]


MESSAGE = "From: a@example.org\nSubject: Lights\n\nThe lamp is lit.\n"
EMLX = f"{len(MESSAGE):<10}\n{MESSAGE}<?xml version='1.0'?>\n<plist><key>flags</key></plist>\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "given"), [("1.emlx", None), ("1.emlx", "mail"), ("1", "mail")])
def test_apple_mail_gives_the_message_alone(name, given, ending):
    read = document(name, EMLX.replace("\n", ending), format=given)
    assert read.text.strip() == "The lamp is lit."


BAD = [
    ("a.odt", odt("<p>text</p>")[:-30], "cut short"),
    ("a.odt", odt("", kind="spreadsheet"), "not an OpenDocument text"),
    ("a.odt", zipped({"META-INF/manifest.xml": "<m:encryption-data/>"}), "encrypted"),
    ("a.odt", odt("<p>" + " " * 30_000_000 + "</p>"), "compression bomb"),
    ("a.epub", docx(""), "not an EPUB"),
    ("a.epub", epub("<img/>"), "OCR"),
    ("a.epub", epub("x", encryption='<CipherReference URI="book/c%200.xhtml"/>'), "DRM"),
    ("a.rtf", r"{\rtf1 {text}", "cut short"),
    ("a.rtf", r"{\rtf1 some} more text}", "damaged"),
    ("a.rtf", r"{\rtf1 " + "{" * 3000, "max_depth="),
    ("a.rtf", "plain words", "not an RTF"),
    ("a.docx", docx('<w:altChunk r:id="r9"/>'), "missing"),
    ("a.emlx", EMLX[:40], "cut short"),
    ("a.emlx", MESSAGE, "name it .eml"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(retold.InputError, match=cause):
        document(name, content)


def test_real_files(data):
    folder = data("formats")
    paths = [path for kind in ("odt", "rtf", "epub") for path in (folder / kind).iterdir()]
    texts = {path.name: read.text for path in paths for read in retold.read(path)}
    assert len(texts) == len(paths)
    assert texts["trackedChanges.odt"].split() == [
        "Some",
        "text",
        "with",
        "and",
        "inserted",
        "text.",
    ]
    assert texts["hiddenTextByStyle.odt"] == texts["hiddenTextByVariable.odt"] == ""
    assert texts["accent.rtf"] == "le café où on ne fume pas"
    assert "FALLBACK" not in texts["table_nested.rtf"]
    assert "April is the cruellest month, breeding\nLilacs" in texts["wasteland.epub"]
