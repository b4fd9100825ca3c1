"""Killed writers, full disks, rival writers and damaged files."""

import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import retold
from retold.index.files import SectionFile

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ADDING = """
import sys, retold
index = retold.Index("index")
for n in range(int(sys.argv[2])):
    index.add({f"{sys.argv[1]}{n}-{part}": f"text {n} " * 50 for part in "ab"})
    print(f"{sys.argv[1]}{n}", flush=True)
"""
ON_A_FULL_DISK = """
import resource, retold
index = retold.Index("index")
index.add({"warm": "the kernels are loaded"})
for limit in [0, 100, 3000, *range(4096, 200_000, 4096)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        index.add({f"{limit} {n} {'x' * 200}": "some words" for n in range(20)})
        print(limit, "added")
    except retold.OutputError:
        print(limit, "refused")
"""


def contents(path):
    index = retold.Index(path)
    return {entry.id: index.get(entry.id).text for entry in (index.list() if len(index) else [])}


def writer(name, count):
    command = [sys.executable, "-c", ADDING, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def texts(prose):
    """In three segments, so that one more calls for a merge."""
    texts = {str(n): prose(40) for n in range(7)}
    for names in ("01234", "5", "6"):
        retold.Index("index").add({name: texts[name] for name in names})
    return texts


@pytest.mark.parametrize("change", ["first add", "add", "remove", "rebuild"])
def test_a_writer_killed_at_any_step_leaves_all_or_nothing(texts, change):
    before, start = ({}, "absent") if change == "first add" else (texts, "index")
    after = {
        "add": {**before, "new": "fresh words " * 9, "0": "replaced"},
        "remove": {name: text for name, text in before.items() if name not in "05"},
        "rebuild": before,
    }[kind := change.split()[-1]]
    program = Path(__file__).with_name("interrupted_writer.py")
    subprocess.run([sys.executable, program, kind, start, "after"], check=True)
    folders = sorted(Path("after").iterdir())
    left = list(map(contents, folders))
    assert len(folders) > (15 if change == "add" else 6)
    assert (left[0], left[-1]) == (before, after)
    assert left == sorted(left, key=after.__eq__)
    for folder, held in zip(folders, left, strict=True):
        assert held in (before, after)
        index = retold.Index(folder)
        if held:
            index.check()
        index.add({"next": "text"})
        index.check()
        listed = {"catalogue.sqlite", "catalogue.seal", "writer.lock", *index._snapshot().opened}
        assert {path.name for path in folder.iterdir()} == listed


def test_writers_killed_at_random_lose_nothing_that_they_acknowledged():
    acknowledged = []
    for name in "uvwxyz":
        with writer(name, 10_000) as process:
            acknowledged.append(process.stdout.readline().strip())
            time.sleep(random.Random(name).random() / 5)
            process.kill()
            acknowledged += process.stdout.read().split()
        retold.Index("index").check()
    held = contents("index")
    assert all(f"{name}-a" in held for name in acknowledged)
    assert all(name[:-1] + part in held for name in held for part in "ab")


def test_a_commit_that_was_half_written_is_undone(texts):
    half = """import os, sqlite3
connection = sqlite3.connect("index/catalogue.sqlite")
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE documents SET title = zeroblob(100000)")
os._exit(0)"""
    size = Path("index/catalogue.sqlite").stat().st_size
    subprocess.run([sys.executable, "-c", half], check=True)
    assert Path("index/catalogue.sqlite").stat().st_size > size
    assert contents("index") == texts
    retold.Index("index").check()


def test_a_full_disk_refuses_an_add_whole(texts):
    done = subprocess.run([sys.executable, "-c", ON_A_FULL_DISK], capture_output=True, check=True)
    outcomes = dict(line.split() for line in done.stdout.decode().splitlines())
    assert set(outcomes.values()) == {"added", "refused"}
    retold.Index("index").check()
    held = [name.split()[0] for name in contents("index") if " " in name]
    assert {limit: held.count(limit) for limit in outcomes} == {
        limit: 20 * (outcome == "added") for limit, outcome in outcomes.items()
    }


def test_two_writers_and_a_reader_at_once():
    with writer("x", 25) as first, writer("y", 25) as second:
        first.stdout.readline()
        index, sizes = retold.Index("index"), []
        while first.poll() is None or second.poll() is None:
            sizes.append(len(index.list()))
            assert {"x0-a", "x0-b"} <= {pair.b for pair in index.similar("text 0 " * 50)}
    assert (first.returncode, second.returncode, len(index)) == (0, 0, 100)
    assert sizes == sorted(sizes)
    assert all(size % 2 == 0 for size in sizes)
    index.check()


def test_threads_may_share_an_index():
    index = retold.Index("index")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: index.add({str(n): f"text {n}"}), range(20)))
    assert len(index.list()) == 20


def stored_files():
    return [path for path in sorted(Path("index").iterdir()) if path.name != "writer.lock"]


def test_check_finds_any_damaged_byte(prose):
    retold.Index("index", preset="ocr").add(prose(9))
    for path in stored_files():
        data = path.read_bytes()
        for place in {*range(min(len(data), 120)), *range(0, len(data), 23), len(data) - 1}:
            path.write_bytes(
                data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
            )
            with pytest.raises(retold.InputError):
                retold.Index("index", threads=1).check()
        path.write_bytes(data)
    retold.Index("index").check()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_file_that_is_cut_short_is_named_on_opening(texts, share):
    opened = retold.Index("index")
    for path in stored_files():
        data = path.read_bytes()
        path.write_bytes(data[: int(share * len(data))])
        for call in (lambda: retold.Index("index"), lambda: opened.query(texts["0"])):
            with pytest.raises(retold.InputError, match=f"{path.name} is damaged"):
                call()
        path.write_bytes(data)


def test_a_missing_file_is_named_and_nothing_else_is_deleted(texts):
    for path in stored_files():
        path.rename("aside")
        with pytest.raises(retold.InputError, match=f"{path.name} is damaged: it is missing"):
            retold.Index("index").add("more")
        Path("aside").rename(path)
    assert contents("index") == texts


def test_an_older_catalogue_does_not_cost_newer_segments(texts):
    retold.Index("other").add("one")
    shutil.copy("other/catalogue.sqlite", "old")
    retold.Index("other").add({"later": "two"})
    shutil.copy("old", "other/catalogue.sqlite")
    for call in (
        lambda: retold.Index("other").add({"more": "three"}),
        retold.Index("other").rebuild,
    ):
        with pytest.raises(retold.InputError, match="older than"):
            call()
    assert len(list(Path("other").glob("*.segment"))) == 2


def test_a_newer_format_asks_for_an_upgrade(texts):
    for path in stored_files():
        data = path.read_bytes()
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("PRAGMA user_version = 9")
        else:
            path.write_bytes(data[:8] + b"\x09" + data[9:])
        with pytest.raises(retold.InputError, match=r"format version 9.*Upgrade"):
            retold.Index("index")
        path.write_bytes(data)


def test_rebuilding_mends_postings_and_the_catalogue(texts):
    for path in Path("index").glob("*.segment"):
        stamp = retold.Index("index")._snapshot().opened[path.name].listed.stamp
        positions = bytes(SectionFile(path.parent, stamp).view("word.positions"))
        path.write_bytes(path.read_bytes().replace(positions, bytes(len(positions))))
    with closing(sqlite3.connect("index/catalogue.sqlite")) as connection, connection:
        connection.execute("DELETE FROM documents WHERE id = '3'")
    for call in (retold.Index("index").add, retold.Index("index").query):
        with pytest.raises(retold.InputError, match="damaged"):
            call(texts["3"])
    retold.Index("index").rebuild()
    retold.Index("index").check()
    assert contents("index") == texts
