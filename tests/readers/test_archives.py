import io
import random
import tarfile
from pathlib import Path

import pytest
from backports import zstd
from samples import docx, pdf, save, word_paragraph, zipped

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def tarred(files, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


PACKERS = {
    "c.zip": zipped,
    "C.ZIP": zipped,
    "c.tar": tarred,
    "c.tar.gz": lambda files: tarred(files, "gz"),
    "c.tgz": lambda files: tarred(files, "gz"),
    "c.tar.xz": lambda files: tarred(files, "xz"),
    "c.tar.zst": lambda files: zstd.compress(tarred(files)),
}


def texts(*paths, **options):
    return {document.id: document.text.strip() for document in retold.read(*paths, **options)}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_is_a_folder(name):
    files = {
        "./é/b.docx": docx(word_paragraph("two")),
        "a.txt": b"one",
        "more.zip": zipped({"c.pdf": pdf(["three"])}),
        "t.jsonl": b'{"text": "four"}\n',
        "__MACOSX/._a.txt": b"junk",
        "t/_SUCCESS": b"",
        "../up.txt": b"five",
    }
    found = {"../up.txt": "five", "a.txt": "one", "more.zip/c.pdf": "three", "t.jsonl:1": "four"}
    found["é/b.docx"] = "two"
    path = save(f"in/{name}", PACKERS[name](files))
    assert texts(path) == texts("in") == {f"in/{name}/{k}": text for k, text in found.items()}
    assert not Path("up.txt").exists()


def test_two_archives_are_two_in_any_job(anywhere, prose):
    shared = prose(60)
    for name in "ab":
        save(f"{name}.zip", zipped({"essay.txt": f"{shared} {prose(9000)}"}))
    [passage] = retold.align([Path("a.zip"), Path("b.zip")])
    assert (passage.a, passage.b) == ("a.zip/essay.txt", "b.zip/essay.txt")
    assert len(set(texts("zip://*::a.zip", "zip://*::b.zip").values())) == 2


def test_an_index_names_members_from_their_archive():
    index = retold.Index("index")
    index.add(save("old/c.zip", zipped({"a.txt": "one two three"})).absolute())
    assert [passage.b for passage in index.query("one two three")] == ["c.zip/a.txt"]


def test_members_of_one_name_are_never_merged():
    path = save("c.tar", tarred([("a.txt", b"one"), ("a.txt", b"two")]))
    assert texts(path) == {"c.tar/a.txt": "one", "c.tar/a.txt (2)": "two"}


def test_an_archive_that_has_changed_is_read_anew():
    assert texts(save("c.tar", tarred({"a.txt": b"one"}))) == {"c.tar/a.txt": "one"}
    assert texts(save("c.tar", tarred({"a.txt": b"x" * 20_000}))) == {"c.tar/a.txt": "x" * 20_000}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_that_is_cut_short_is_an_error(name):
    data = PACKERS[name]({f"{n}.txt": random.Random(n).randbytes(512) for n in range(20)})
    for size in (0, 2048, len(data) // 3):
        with pytest.raises(retold.RetoldError, match="cut short"):
            texts(save(f"{size}/{name}", data[:size]))


@pytest.mark.parametrize("name", ["c.zip", "c.tar.gz"])
def test_the_limit_of_size_covers_inner_archives_and_many_empty_files(name):
    half = zipped({"a.txt": b"a" * 600_000})
    for n, files in enumerate([{"a.zip": half, "b.zip": half}, {f"{n}": b"" for n in range(200)}]):
        with pytest.raises(retold.RetoldError, match="1 MB; max_archive_mb="):
            texts(save(f"{n}/{name}", PACKERS[name](files)), max_archive_mb=1)


def test_deep_nesting_and_an_unreadable_member_are_named():
    data = zipped({"a.txt": "deep"})
    for _ in range(3):
        data = zipped({"z.zip": data, "a.txt": "fine", "b.pdf": "no"})
    result = retold.dedup(save("c.zip", data))
    assert len(result.keep_mask) == 3
    assert "nested more than 3 deep" in result.skipped["c.zip/z.zip/z.zip/z.zip"]
    assert "not a PDF" in result.skipped["c.zip/b.pdf"]


def test_zstd_with_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    data = packer.compress(b"some words") + packer.flush()
    assert texts(save("a.txt.zst", data)) == {"a.txt.zst": "some words"}


def test_an_archive_on_both_sides_is_not_its_own_source(prose):
    path = save("c.zip", zipped({"a.txt": prose(50), "b.txt": prose(50)}))
    assert not list(retold.align(path, against=path.absolute()))
