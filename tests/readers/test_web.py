import gzip
import zlib

import pyarrow as pa
import pytest
from samples import document, page, save, warc_record

import retold

pytestmark = pytest.mark.usefixtures("in_own_folder")

TEXT = "Le café était déjà fermé quand elle arriva."
PAGE = page(TEXT).encode()


def test_a_page_gives_its_main_text_or_all_of_it():
    assert document("a.html", PAGE).text == TEXT
    assert document("a.html", PAGE, all_text=True).text.split() == ["Home", *TEXT.split()]


def test_a_page_gives_its_metadata_in_the_encoding_that_it_declares():
    head = (
        "<meta charset=koi8-r><title>Site</title><meta content='Свет &amp; тень' property=og:title>"
        '<META NAME="Author" CONTENT="Keeper"><script>{"datePublished": "2019-11-20"}</script>'
    )
    read = document("a.html", page("Привет", head=head).encode("koi8-r"))
    assert read.text == "Привет"
    assert read.metadata == {"title": "Свет & тень", "author": "Keeper", "date": "2019-11-20"}


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("Content-Encoding: gzip", gzip.compress(PAGE)),
        ("Content-Encoding: gzip", PAGE),
        ("Content-Encoding: gzip", b"".join(map(gzip.compress, [PAGE[:99], b"", PAGE[99:]]))),
        ("Content-Encoding: deflate", zlib.compress(PAGE)),
        ("Content-Encoding: deflate", zlib.compress(PAGE, wbits=-15)),
        ("Content-Encoding: br", pa.compress(PAGE, "brotli", asbytes=True)),
        (
            "Transfer-Encoding: chunked",
            b"9\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (PAGE[:9], len(PAGE) - 9, PAGE[9:]),
        ),
        ("Content-Type: text/html; charset=latin-1", page(TEXT).encode("latin-1")),
    ],
    ids=["gzip", "unpacked", "members", "zlib", "deflate", "brotli", "chunked", "charset"],
)
def test_archived_bodies_are_decoded(header, body):
    read = document("a.warc.gz", gzip.compress(warc_record(body, header)))
    assert (read.id, read.text, read.locate(5)) == ("a.warc.gz:1", TEXT, "https://example.org/")


def test_records_that_are_not_pages_are_counted():
    records = [warc_record(b"\x89PNG", "Content-Type: image/png"), warc_record(PAGE, status=404)]
    result = retold.align(save("a.warc", b"".join([*records, warc_record(PAGE) * 2])))
    assert [(p.a, p.b_locator) for p in result] == [("a.warc:1", "https://example.org/")]
    assert result.notes[0].endswith("errors: 2.")


def test_an_archive_that_is_cut_short_keeps_its_whole_records():
    save("in/a.warc", (warc_record(PAGE) * 3)[:-40])
    result = retold.dedup(save("in/b.txt", "other").parent)
    assert [member.id for member in result] == ["in/a.warc:1", "in/a.warc:2"]
    assert "cut short" in result.skipped["in/a.warc"]
