"""Failures and format versions, which differ between the two kinds of store."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from local_redis import free_port, running_redis
from mails import mail, mbox
from prose import Prose

import retold
from retold.complaints import changes
from retold.mail import open_store

prose = Prose(5)
TEXTS = [prose(150) for _ in range(150)]
MESSAGES = [mail(f"{prose(2)} {text}", Message_ID=n) for n in range(2) for text in TEXTS]
SAMPLES = sorted(Path(__file__).parent.glob("formats/*"))


def is_complete(store):
    rows = store.add(MESSAGES)
    expected = [(n + 1, n % 150 + 1) for n in range(300)]
    return [(row.number, row.campaign) for row in rows] == expected and len(store.similar()) == 150


def test_only_keys_under_the_prefix_are_touched(client, url):
    client.set("other", "mine")
    open_store(url).add(MESSAGES[:3])
    before = {key: client.dump(key) for key in client.scan_iter()}
    store = open_store(url, prefix="desk[1]*:")
    store.add([*MESSAGES, mail(prose(5000))])
    assert client.keys("desk*:g:*")
    assert store.expire("0s") == 301
    after = {key: client.dump(key) for key in client.scan_iter()}
    assert (after.pop(b"desk[1]*:store") is not None, after) == (True, before)


def test_a_redis_that_dies_midway_leaves_whole_complaints(redis_port, tmp_path, monkeypatch):
    port, plainly = free_port(), changes.add
    lasting = "--appendonly", "yes", "--dir", tmp_path, "--requirepass", "s3cret"
    store = open_store(f"redis://:s3cret@127.0.0.1:{port}/0")
    with running_redis(*lasting, port=port) as (_, process), monkeypatch.context() as patch:

        def add(backend, message, *rest):
            if message.facts.id == "170":
                process.kill()
            return plainly(backend, message, *rest)

        patch.setattr(changes, "add", add)
        with pytest.raises(
            retold.OutputError, match=f"Redis at redis://127.0.0.1:{port}/0"
        ) as error:
            store.add(MESSAGES)
    assert "s3cret" not in f"{error.value} {store!r}"
    with running_redis(*lasting, port=port):
        assert 170 <= len(store) <= 171
        assert is_complete(store)


@pytest.mark.parametrize("before", [0, 100])
def test_a_killed_writer_leaves_whole_complaints(tmp_path, before):
    store = open_store(tmp_path / "store")
    store.add(MESSAGES[:before])
    (tmp_path / "all.mbox").write_bytes(mbox(*MESSAGES))
    code = """import os, pathlib, sys, retold
from retold.complaints import embedded
embedded._MOST_FRESH, embedded._Transaction.finish = 1000, lambda _: os._exit(9)
retold.mail.open_store("store").add(pathlib.Path("all.mbox"))"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 9
    assert len(store) == before
    assert is_complete(store)
    assert store.expire("0s") == 300
    assert [path.name for path in (tmp_path / "store").iterdir()] == ["complaints.sqlite"]


def test_a_missing_file_of_postings_is_noticed(tmp_path):
    open_store(tmp_path).add(MESSAGES * 2 + [mail(prose(20_000))])
    next(tmp_path.glob("*.postings")).unlink()
    with pytest.raises(retold.InputError, match="is damaged"):
        open_store(tmp_path).similar(1)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_every_format_version_opens_whole(sample, restored):
    store = restored(sample)
    assert store.campaigns().to_arrow().to_pylist() == json.loads(
        (sample / "campaigns.json").read_text()
    )
    assert [row.number for row in store.find(source_ip="192.0.2.1")] == [1, 3]
    assert [row.b_number for row in store.similar(1)] == [3]
    # Equal wordings still hash alike.
    message = (sample / "first.eml").read_bytes()
    rows = store.add([message, b"X-Again: yes\n" + message])
    assert [(row.number, row.similarity) for row in rows] == [(1, None), (5, 1)]


def test_a_newer_layout_is_refused(client, url):
    open_store(url).add(MESSAGES[0])
    client.hset("retold:store", "format", 99)
    with pytest.raises(retold.InputError, match=r"version 99.*Upgrade"):
        open_store(url).add(MESSAGES[1])
