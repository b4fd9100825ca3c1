import gzip
import json
import resource
import textwrap
import zlib
from pathlib import Path

import pytest
from samples import docx, page, pdf, save, tei, warc_record, word_paragraph

import retold
from retold.readers import files

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def five_formats(prose):
    paragraphs = [prose(80) for _ in range(4)]
    save("in/a.txt", "\n\n".join(paragraphs))
    save("in/b.html", page(*paragraphs))
    save("in/c.xml", tei("".join(f"<p>{text}<note>aside</note></p>" for text in paragraphs)))
    save("in/d.docx", docx("".join(map(word_paragraph, paragraphs))))
    save("in/e.pdf", pdf(*map(textwrap.wrap, paragraphs)))
    return Path("in")


def test_one_text_in_five_formats_is_one_group(five_formats):
    assert [(m.group, m.similarity) for m in retold.dedup(five_formats)] == [(1, 1.0)] * 5


def test_helper_processes_read_what_one_thread_does(five_formats, monkeypatch):
    monkeypatch.setattr(files, "_MIN_BYTES_FOR_HELPERS", 0)
    assert list(retold.read(five_formats, threads=2)) == list(retold.read(five_formats, threads=1))


def test_read_shows_the_text_that_offsets_refer_to(five_formats, command):
    rows = map(json.loads, command("read", "in").stdout.splitlines())
    texts = {row["id"]: row["text"] for row in rows}
    passages = retold.align(five_formats)
    assert len(passages) == 10
    assert all(texts[p.b][p.b_start : p.b_end] == p.b_text for p in passages)
    assert command("read", "in", "-o", "texts.html").returncode == 2


def test_a_sidecar_adds_metadata_and_the_earlier_text_is_side_a(five_formats):
    table = save("in/about.csv", "File;Date;Shelf\na.txt;4 March 1865;x\nb;1865-01;y\n")
    first, *_ = retold.read(five_formats, metadata=table)
    assert first.metadata == {"date": "4 March 1865", "Shelf": "x"}
    result = retold.align(five_formats, metadata=table)
    assert [p.b for p in result if p.a == "in/b.html"][:2] == ["in/a.txt", "in/c.xml"]
    assert "no row for in/c.xml and 2 more" in result.notes[0]


_KEY = b"<" + b"41" * 32 + b">"
_ENCRYPTION = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O%b/U%b>>/ID[<41><41>]" % (_KEY, _KEY)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.pdf", pdf(["text"])[:-60], "cut short"),
        ("cut.docx", docx(word_paragraph("text"))[:-60], "cut short"),
        ("cut.xml", tei("<p>text</p>")[:-20], "cut short"),
        ("locked.pdf", pdf(["text"], trailer=_ENCRYPTION), "encrypted"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("scan.pdf", pdf(zlib.compress(b"0 0 99 99 re f")), "needs OCR"),
        ("login.pdf", page("Log in"), "not a PDF, but a web page"),
        ("essay.txt", pdf(["text"]), "it is a PDF"),
        ("essay.html", docx(""), "Word document"),
        ("empty.docx", b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[:8] else "",
)
def test_a_bad_file_is_named_with_its_cause_and_the_rest_runs(name, data, cause, prose):
    text = prose(30)
    save("in/1.txt", text), save("in/z.pdf", pdf(textwrap.wrap(text))), save(f"in/{name}", data)
    result = retold.align(Path("in"))
    assert len(result) == 1
    assert cause in result.skipped[f"in/{name}"]


def _laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e10;</a>'


def _gigabyte(window):
    """Of spaces, with no closing checksum. After a full flush, each block packs alike."""
    packer, spaces = zlib.compressobj(wbits=window), b" " * 10**7
    first, later = (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * 199


BOMBS = {
    "laughs.xml": (_laughs, "entity bomb"),
    "wide.xml": (
        lambda: f'<!DOCTYPE a [<!ENTITY e "{"x" * 10**5}">]><a>{"&e;" * 10**5}</a>',
        "entity bomb",
    ),
    "deep.xml": (lambda: "<a>" * 10**6, "--max-depth"),
    "deep.html": (lambda: "<div>" * 10**6, "--max-depth"),
    "deep.docx": (lambda: docx("<w:p>" * 10**5), "--max-depth"),
    "packed.xml.gz": (lambda: gzip.compress(b" " * 10**7) * 200, "--max-document-mb"),
    "packed.docx": (lambda: docx(" " * 10**8), "compression bomb"),
    "packed.warc": (
        lambda: warc_record(_gigabyte(31), "Content-Encoding: gzip"),
        "--max-document-mb",
    ),
    "packed.pdf": (lambda: pdf(_gigabyte(15)), "--max-document-mb"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_bombs_are_refused_under_a_memory_cap(name, command):
    make, cause = BOMBS[name]

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    done = command("read", save(name, make()), preexec_fn=cap)
    assert done.returncode == 1
    assert cause in done.stderr
