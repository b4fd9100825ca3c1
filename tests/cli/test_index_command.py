"""`retold index`, as a process."""

import json

import pytest
from prose import between


@pytest.fixture
def passage(tmp_path, prose):
    (tmp_path / "books").mkdir()
    passage = prose(20)
    (tmp_path / "books/a.txt").write_text(between("a", passage, prose))
    (tmp_path / "books/b.txt").write_text(prose(200))
    (tmp_path / "essay.txt").write_text(between("q", passage, prose))
    return passage


def rows(done):
    assert done.returncode == 0, done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


def test_each_command_in_turn(command, tmp_path, passage):
    assert "2 documents added" in command("index", "add", "ix", tmp_path / "books").stderr
    assert [row["id"] for row in rows(command("index", "list", "ix"))] == [
        "books/a.txt",
        "books/b.txt",
    ]
    [row] = rows(command("index", "query", "ix", "essay.txt"))
    assert (row["a"], row["b"], row["b_text"]) == ("essay.txt", "books/a.txt", passage)
    assert rows(command("index", "similar", "ix", "books/b.txt")) == [
        {"a": "books/b.txt", "b": "books/b.txt", "similarity": 1}
    ]
    (tmp_path / "books/b.txt").write_text("changed")
    assert command("index", "add", "ix", "books").returncode == 1
    assert (
        "1 replaced, 1 already there" in command("index", "add", "ix", "books", "--replace").stderr
    )
    refused = command("index", "query", "ix", "essay.txt", "--stem", "german")
    assert (refused.returncode, "stem = 'none', not 'german'" in refused.stderr) == (2, True)
    assert command("index", "remove", "ix", "books/a.txt").returncode == 0
    assert rows(command("index", "query", "ix", "essay.txt")) == []
    assert command("index", "check", "ix").returncode == 0
    with next((tmp_path / "ix").glob("*.segment")).open("r+b") as segment:
        segment.seek(-1, 2)
        segment.write(b"x")
    failed = command("index", "check", "ix")
    assert (failed.returncode, "is damaged" in failed.stderr) == (1, True)


def test_signs_count_unless_they_are_left_out(command, tmp_path):
    (tmp_path / "plus.txt").write_text("Solve 3x+7=22")
    (tmp_path / "minus.txt").write_text("Solve 3x-7=22")
    command("index", "add", "ix", "plus.txt")
    for words in (["index", "similar", "ix"], ["dedup", "plus.txt"]):
        assert rows(command(*words, "minus.txt")) == []
        assert rows(command(*words, "minus.txt", "--no-symbols"))[-1]["similarity"] == 1


def test_pairs_settings_file_names_the_folder_and_the_documents(command, tmp_path, passage):
    (tmp_path / "books/pair.toml").write_text(
        'preset = "pair"\ndata_directory = "../ix"\nshingle_server_port = 8123\nmax_gap = 8\n'
        'document_queue = [{ name = "The Source", file = "a.txt" }]\nmin_pair_shingles = 9\n'
    )
    config = "--config", "books/pair.toml"
    assert command("index", "add", *config).returncode == 0
    assert command("index", "add", "books/b.txt", *config).returncode == 0
    assert [row["id"] for row in rows(command("index", "list", *config))] == ["The Source", "b.txt"]
    for arguments in (config, ["ix", *config], ["ix"]):
        found = rows(command("index", "query", *arguments, "essay.txt"))
        assert [row["b"] for row in found] == ["The Source"]
    assert "esay.txt: no such" in command("index", "add", "esay.txt", "essay.txt", *config).stderr
    (tmp_path / "other").mkdir()
    assert command("index", "add", "other", "essay.txt", *config).returncode == 0
    assert [row["id"] for row in rows(command("index", "list", "other"))] == ["essay.txt"]


def test_the_terminal_shows_a_table_with_inert_ids(command, on_terminal, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"id": "\\u001b[2J[bold]x", "text": "one two"}')
    command("index", "add", "ix", "rows.jsonl")
    shown = on_terminal("index", "list", "ix")
    assert "\ufffd[2J[bold]x".encode() in shown
    assert b"words" in shown
