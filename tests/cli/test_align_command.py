"""`retold align`, as a process."""

import json
import os
import re
import socket
import subprocess

import pytest
from prose import between


@pytest.fixture
def passage(prose, tmp_path):
    """Fills the folder `texts` with two files that share it."""
    text = f"{prose(10)} [bold] \x1b]0;title\x07 {prose(10)}"
    (tmp_path / "texts").mkdir()
    for name in "ab":
        (tmp_path / "texts" / f"{name}.txt").write_text(between(name, text, prose))
    return text


def test_a_pipe_gets_json_lines_and_the_summary_goes_to_standard_error(command, passage):
    done = command("align", "texts")
    (row,) = map(json.loads, done.stdout.splitlines())
    assert (row["a"], row["b"], row["a_text"]) == ("texts/a.txt", "texts/b.txt", passage)
    assert "1 passage in 1 family and 1 pair, from 2 documents" in done.stderr


def test_a_terminal_gets_a_view_in_which_text_stays_text(on_terminal, passage):
    shown = on_terminal("align", "texts")
    assert b"texts/a.txt" in shown
    assert b"[bold]" in shown
    assert b"\x1b]0;" not in shown


def test_several_outputs_and_a_settings_file(command, passage, tmp_path):
    (tmp_path / "r.toml").write_text('output = ["o.csv", "o.html"]\ncontext = 5\nstrict = true')
    done = command("align", "texts", "--config", "r.toml")
    assert (done.returncode, done.stdout) == (0, "")
    assert "a_before" in (tmp_path / "o.csv").read_text()
    assert (tmp_path / "o.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(("as_json", "name"), [(False, "-"), (True, "piped")])
def test_standard_input(command, passage, as_json, name):
    piped = json.dumps({"id": "piped", "text": passage}) if as_json else passage
    done = command("align", "-", "--against", "texts/a.txt", input=piped)
    assert json.loads(done.stdout)["a"] == name


def test_nothing_found_is_a_success_that_names_what_to_loosen(command, passage):
    done = command("align", "texts", "--min-words", 500)
    assert (done.returncode, done.stdout) == (0, "")
    assert re.search("No reused passages.*--min-words below 500.*--preset paraphrase", done.stderr)


def test_a_bad_file_in_a_folder_is_skipped_unless_strict(command, passage, tmp_path):
    (tmp_path / "texts/\x1b[31m.bin").write_bytes(bytes(range(256)))
    done = command("align", "texts")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)
    assert "Skipped 1 unreadable input" in done.stderr
    assert "\x1b" not in done.stderr
    assert command("align", "texts", "--strict").returncode == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("texts missing", 1, "missing: no such file or folder"),
        ("empty", 1, "empty: the folder holds no files"),
        ("blob", 1, "blob: binary data"),
        ("broken.jsonl", 1, "broken.jsonl:2: not valid JSON"),
        ("texts texts/a.txt", 1, "texts/a.txt is given twice"),
        ("texts -o nowhere/x.csv", 1, "there is no folder nowhere"),
        ("texts -o blob/x.csv", 1, "blob/x.csv: cannot write"),
        ("texts -o x.docx", 2, "the extension picks the format"),
        ("texts --preset fast", 2, "default, paraphrase, ocr"),
        ("texts --config typo.toml", 2, "typo.toml: unknown option 'min_wrds'"),
        ("texts --config broken.jsonl", 2, "not valid TOML"),
        ("broken.jsonl -o broken.jsonl", 2, "would be overwritten"),
        ("broken.jsonl --min-similarity 90", 2, "Cannot use --min-similarity 90"),
        (". -o broken.jsonl", 2, "would be overwritten"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(
    command, passage, tmp_path, arguments, status, message
):
    (tmp_path / "empty").mkdir()
    (tmp_path / "blob").write_bytes(bytes(range(256)))
    (tmp_path / "broken.jsonl").write_text('{"text": "fine"}\n{oops\n')
    (tmp_path / "typo.toml").write_text("min_wrds = 3")
    before = set(tmp_path.iterdir())
    done = command("align", *arguments.split(), "-o", "out.jsonl")
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1)
    assert message in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_second_run_does_not_read_the_first_ones_results(command, passage):
    for _ in range(2):
        done = command("align", "texts", "-o", "texts/report.html", "-o", "texts/rows.jsonl")
        assert "from 2 documents" in done.stderr
        assert "Skipped" not in done.stderr


def test_a_closed_pipe_is_no_error(command, passage):
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.shutdown(socket.SHUT_WR)  # unlike a pipe, broken whoever else holds the other end
        done = command(
            "align", "texts", capture_output=False, stdout=writer, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, "")


def test_help_loads_no_heavy_library(command):
    done = command("align", "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert "min-words" in done.stdout
    assert "click" in done.stderr
    assert not re.search("numba|numpy|pyarrow", done.stderr)
