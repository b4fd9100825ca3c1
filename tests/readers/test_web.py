import gzip
import random
import zlib
from pathlib import Path

import pyarrow as pa
import pytest
from samples import document, page, save, warc_record

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")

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


def record(kind, block, **fields):
    fields = {"Target_URI": "https://example.org/", **fields}
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    media = "application/http" if block.startswith(b"HTTP") else "text/plain"
    head += f"Content-Type: {media}\r\nContent-Length: {len(block)}\r\n"
    return f"WARC/1.1\r\nWARC-Type: {kind}\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


ANSWER = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


def segments(origin, text):
    """Return a page as three segments, cut inside the HTTP headers and inside the page."""
    block = ANSWER + page(text).encode()
    rest = {"Segment_Origin_ID": origin}
    return [
        record("response", block[:25], Record_ID=origin, Segment_Number=1),
        record("continuation", block[25:150], Segment_Number=2, **rest),
        record(
            "continuation", block[150:], Segment_Number=3, Segment_Total_Length=len(block), **rest
        ),
    ]


@pytest.mark.parametrize(
    "other",
    [
        record("resource", b"--password=secret", Target_URI="<metadata://gnu.org/arguments.txt>"),
        record("resource", b"The page's text again", Target_URI="urn:text:https://example.org/"),
        record("response", b"example.org. 300 IN A 192.0.2.1", Target_URI="dns:example.org"),
        record("metadata", b"outlink: https://example.org/a"),
        record("revisit", ANSWER),
        record("response", ANSWER),
        warc_record(b"User-agent: *", "Content-Type: text/plain", "https://example.org/robots.txt"),
        warc_record(PAGE[:150], "Content-Range: bytes 0-149/900", status=206),
    ],
    ids=["settings", "urn", "dns", "metadata", "revisit", "empty", "robots", "part"],
)
def test_an_archive_gives_only_pages(other):
    read = document("a.warc", other + warc_record(PAGE))
    assert (read.id, read.text) == ("a.warc:1", TEXT)


def test_a_page_follows_a_preliminary_answer():
    block = b"HTTP/1.1 100 Continue\r\n\r\n" + ANSWER + PAGE
    assert document("a.warc", record("response", block)).text == TEXT


def test_segments_are_joined_in_any_order():
    rng = random.Random(1)
    for _ in range(10):
        records = [*segments("<urn:a>", TEXT), *segments("<urn:b>", "Other"), warc_record(PAGE)]
        rng.shuffle(records)
        read = retold.read(save("a.warc", b"".join(records)), strict=True)
        assert sorted(each.text for each in read) == [TEXT, TEXT, "Other"]


def test_what_is_missing_from_an_archive_is_named():
    lacking = [*segments("<urn:a>", TEXT)[::2], segments("<urn:b>", TEXT)[2]]
    cut = record("response", ANSWER + PAGE, Truncated="length")
    save("in/a.warc", b"".join([*lacking, record("revisit", ANSWER), cut]))
    result = retold.dedup(Path("in"))
    assert "continues in another file" in result.skipped["in/a.warc:2"]
    for words in ("revisits", "begin in another file", "only the beginning"):
        assert words in " ".join(result.notes)


def test_a_wat_file_has_no_pages():
    save("in/a.wat", record("warcinfo", b"password: secret") + record("metadata", b"{}"))
    result = retold.dedup(save("in/b.txt", "other").parent)
    assert result.notes == ["in/a.wat: the archive holds no pages."]
    assert [each.id for each in retold.read("in")] == ["in/b.txt"]
