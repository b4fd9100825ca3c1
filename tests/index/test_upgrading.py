"""Indexes that earlier releases wrote: they open whole, and answer as a new one does."""

import gc
import hashlib
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from serving import serving

import retold
from retold.index import upgrading, writer

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FORMATS = Path(__file__).with_name("formats")
ENGLISH = "a copy of the paper was passed across the office before anyone spoke"
PERSIAN = "این کتاب یکی از بهترین کتابهایی است که برای کودکان ایرانی نوشته شده"
TURKISH = "ışıklı sınıfın kapısı açıldı ve içeri iki kız girdi sıralarına ilişti"
# The texts of `formats/1/scripts`. It also holds a removed and a replaced one, with SECRET in them.
SCRIPTS = {
    "swapped": ENGLISH.translate(str.maketrans("aeopc", "\u0430\u0435\u043e\u0440\u0441")),
    "persian": PERSIAN.translate(str.maketrans("\u06cc\u06a9", "\u064a\u0643")),
    "turkish": TURKISH.replace("i", "İ").upper(),
    "thai": "มหาวิทยาลัยเป็นสถานที่ที่นักศึกษามาเรียนรู้วิชาต่างๆและทำงานวิจัยร่วมกับอาจารย์ทุกวัน",
    "kana": "わたしはコミュニケーションがたいせつだと"
    "おもいますからまいにちともだちとはなしています",
    "plus": "Solve 3x+7=22",
    "minus": "Solve 3x-7=22",
}
SECRET = "withdrawn"


def sample(name):
    return shutil.copytree(FORMATS / name, "index")


def answers(index):
    queries = [ENGLISH, PERSIAN, TURKISH, *SCRIPTS.values()]
    found = index.query(queries)
    return list(index.list()), list(found), found.notes, list(index.similar(queries))


def state_of(folder):
    files = (path for path in Path(folder).iterdir() if path.is_file())
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture
def afresh():
    index = retold.Index("afresh")
    index.add(SCRIPTS)
    return answers(index)


@pytest.fixture
def unwritable(tmp_path, monkeypatch):
    """A lock that cannot be opened stands in for file rights, which do not bind root."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TMPDIR", tempfile.tempdir)
    monkeypatch.setattr(upgrading, "copies", {})
    Path(sample("1/scripts"), "writer.lock").mkdir()
    return state_of("index")


def temporary_copies():
    return list(Path("temporary").glob("retold-index-*"))


@pytest.mark.parametrize("name", ["1/default", "1/ocr", "2/default", "2/ocr"])
def test_an_index_of_each_format_opens_whole(name):
    index = retold.Index(sample(name))
    index.check()
    assert list(index.list()) == [
        retold.Entry("harbour", 14, 70, "Harbour notes", None, "1903"),
        *(retold.Entry(name, 1, 4, None, None, None) for name in ("pier", "quay", "sail", "tide")),
        retold.Entry("żuraw", 11, 58, None, None, None),
    ]
    quotation = "a light is only a promise that somebody is awake"
    found = index.query(f"They say {quotation}, or so.")
    assert [(p.b, p.b_start, p.b_text, p.b_locator) for p in found] == [
        ("harbour", 21, quotation, "page 2")
    ]
    assert found.notes == []
    assert [pair.b for pair in index.similar(index.get("żuraw").text)] == ["żuraw"]
    assert not index.query("this text was removed again and must stay out of every result")
    index.add({"new": quotation})
    index.rebuild()
    assert len(index.query(quotation)) == 2


@pytest.mark.parametrize(
    ("query", "sources"),
    [
        (ENGLISH, ["swapped"]),
        (PERSIAN, ["persian"]),
        (TURKISH, ["turkish"]),
        (SCRIPTS["thai"], ["thai"]),
        (SCRIPTS["kana"], ["kana"]),
        ("มหาวิทยาลัย", []),
        ("コミュニケーション", []),
    ],
)
def test_the_first_query_gives_the_corrected_answer(query, sources):
    assert [passage.b for passage in retold.Index(sample("1/scripts")).query(query)] == sources


def test_the_first_comparison_sees_signs():
    index = retold.Index(sample("1/scripts"))
    assert [pair.b for pair in index.similar("Solve 3x+7=22")] == ["plus"]
    assert [pair.b for pair in index.similar("Solve 3x+7=22", no_symbols=True)] == ["minus", "plus"]


@pytest.mark.parametrize(
    "use",
    [
        lambda index: index.list(),
        lambda index: index.get("thai"),
        lambda index: index.add(SCRIPTS),
        lambda index: (index.remove("plus"), index.add(SCRIPTS)),
    ],
)
def test_any_first_use_rebuilds_it_once_without_the_removed_text(afresh, use):
    index = retold.Index(sample("1/scripts"))
    use(index)
    rebuilt = state_of("index")
    assert not any(path.name in rebuilt for path in FORMATS.glob("1/scripts/*.segment"))
    assert answers(index) == answers(retold.Index("index")) == afresh
    assert {name: index.get(name).text for name in index} == SCRIPTS
    assert state_of("index") == rebuilt
    for segment in index._snapshot().segments:
        assert SECRET not in segment.text.between(0, segment.text_bounds[-1])
    index.check()


def test_readers_that_come_at_once_rebuild_it_once(afresh):
    before = retold.Index(sample("1/scripts"))._as_stored().manifest.generation
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, map(retold.Index, ["index"] * 4))) == [afresh] * 4
    assert retold.Index("index")._as_stored().manifest.generation == before + 1


def test_a_changed_stemmer_is_noticed_and_mended(prose, monkeypatch):
    text = f"running {prose(30)}"
    with monkeypatch.context() as earlier:
        earlier.setattr("Stemmer.Stemmer", lambda *_: SimpleNamespace(stemWords=list))
        retold.Index("index", stem="english").add(text)
    found = retold.Index("index").query(text)
    assert ([passage.b_text for passage in found], found.notes) == ([text], [])


def test_a_folder_that_cannot_be_written_is_read_through_one_copy(afresh, unwritable):
    index = retold.Index("index")
    assert answers(index) == answers(retold.Index("index")) == afresh
    assert (len(index), "thai" in index, index.get("kana").text) == (7, True, SCRIPTS["kana"])
    with pytest.raises(retold.OutputError, match="cannot write"):
        index.remove("thai")
    [copy] = temporary_copies()
    shutil.rmtree(copy)
    assert answers(index) == afresh
    assert state_of("index") == unwritable

    Path("index/writer.lock").rmdir()
    index.remove("plus")
    assert not index.similar("Solve 3x+7=22")
    gc.collect()
    assert not temporary_copies()


def test_a_full_disk_leaves_the_index_as_it_was(afresh, unwritable, monkeypatch):
    def write_segment(folder, *arguments, write=writer.write_segment):
        written = write(folder, *arguments)
        if folder.name == "index":
            raise OSError(28, "No space left on device")
        return written

    Path("index/writer.lock").rmdir()
    monkeypatch.setattr(writer, "write_segment", write_segment)
    assert answers(retold.Index("index")) == afresh
    Path("index/writer.lock").unlink(missing_ok=True)
    assert state_of("index") == unwritable


def test_only_the_copy_of_a_killed_process_is_cleared_away(unwritable):
    reading = "import os, retold; retold.Index('index').list(); "
    retold.Index("index").list()
    live_copies = temporary_copies()
    subprocess.run([sys.executable, "-c", reading + "os._exit(0)"], check=True)
    assert len(temporary_copies()) == 2
    subprocess.run([sys.executable, "-c", reading], check=True)
    assert temporary_copies() == live_copies


@pytest.mark.outer
def test_a_servers_workers_share_one_copy(unwritable):
    with serving("serve", "index", "--port", 0, "--read-only") as call:
        [row] = call("POST", "/api/query", {"text": ENGLISH})[1]["passages"]
        assert (row["b"], call("GET", "/api/documents")[1]["total"]) == ("swapped", 7)
        assert len(temporary_copies()) == 1
    assert (temporary_copies(), state_of("index")) == ([], unwritable)
