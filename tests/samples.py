"""Small files in each format, built without the libraries that read them."""

import io
import zipfile
import zlib
from html import escape
from pathlib import Path

import retold


def save(name, data):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return Path(name)


def document(name, data, **options):
    [read] = retold.read(save(name, data), **options)
    return read


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tei(body, header=""):
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader>'
        f"<text><body>{body}</body></text></TEI>"
    )


def page(*paragraphs, head=""):
    article = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><html><head>{head}</head><body><nav><a href=/>Home</a></nav>"
        f"<article>{article}</article><script>var code;</script></body></html>"
    )


def word_paragraph(text):
    return f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>"


def docx(body, footnotes=""):
    def part(root, content):
        return f'<w:{root} xmlns:w="urn:word">{content}</w:{root}>'

    def relation(kind, target):
        return f'<Relationships><Relationship Type="r/{kind}" Target="{target}"/></Relationships>'

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", relation("officeDocument", "word/document.xml"))
        archive.writestr("word/document.xml", part("document", f"<w:body>{body}</w:body>"))
        archive.writestr("word/_rels/document.xml.rels", relation("footnotes", "footnotes.xml"))
        archive.writestr("word/footnotes.xml", part("footnotes", footnotes))
    return packed.getvalue()


def pdf(*pages, trailer=b"", font=b"", annotations=(), xfa=b""):
    """A page is a list of lines, or the bytes of its content stream.

    The `annotations` are on every page. Their numbers follow the pages', and they may be streams.
    """
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica%b>>>>>>" % font
    links = b" ".join(b"%d 0 R" % (4 + 2 * len(pages) + n) for n in range(len(annotations)))
    form = b"/AcroForm<</Fields[%b]>>" % links if annotations else b""
    form = b"/NeedsRendering true/AcroForm<</XFA%b>>" % xfa if xfa else form
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%b>>" % form,
        b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(pages), kids),
        b"<</Title(On Lights)/Author(The Keeper)/CreationDate(D:19010203)>>",
    ]
    for content in pages:
        if isinstance(content, list):
            lines = b"".join(b"(%b)' " % line.encode() for line in content)
            content = zlib.compress(b"BT /F 9 Tf 12 TL 20 780 Td %b ET" % lines)
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources%b/Contents %d 0 R"
            b"/Annots[%b]>>" % (font, len(objects) + 2, links),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(content), content),
        ]
    data, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    objects += annotations
    for number, body in enumerate(objects, start=1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    trailer = b"<</Size %d/Root 1 0 R/Info 3 0 R%b>>" % (size, trailer)
    ending = b"xref\n0 %d\n%btrailer\n%b\nstartxref\n%d\n%%%%EOF\n"
    return data + ending % (size, table, trailer, len(data))


def warc_record(body, headers="Content-Type: text/html", url="https://example.org/", status=200):
    block = f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"
