"""`retold editions`, as a process."""

import csv
import json

from two_editions import LINKS, A, written


def test_link_and_export_give_the_same_rows(command, tmp_path):
    written(tmp_path)
    linked = command("editions", "link", "a.xml", "b.xml", "--project", "p")
    rows = list(map(json.loads, linked.stdout.splitlines()))
    assert [(row["a"], row["b"], row["kind"], row["moved"]) for row in rows] == LINKS
    assert "7 links between 7 and 7 units; 1 moved, 1 dropped, 1 added" in linked.stderr
    assert command("editions", "export", "p").stdout == linked.stdout
    assert command("editions", "export", "p", "-o", "l.csv", "-o", "l.xml").returncode == 0
    last = list(csv.reader((tmp_path / "l.csv").read_text().splitlines()))[-1]
    assert last == ["", "new", "0.0", "added", "false", *[""] * 6]


def test_no_output_replaces_an_edition(command, tmp_path):
    written(tmp_path, ids=False)
    assert command("editions", "link", "a.xml", "b.xml", "-o", "b.xml").returncode == 2
    done = command("editions", "link", "a.xml", "b.xml", "--project", "p", "-o", "l.xml")
    assert "--copies" in done.stderr
    assert command("editions", "export", "p", "--copies", ".").returncode == 2
    assert "xml:id" not in (tmp_path / "b.xml").read_text()


def test_the_terminal_shows_text_as_text(on_terminal, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(f"[red] \x1b]0;title\x07 {A['same']}")
    shown = on_terminal("editions", "link", "a.txt", "b.txt")
    assert (b"Least certain" in shown, b"[" in shown, b"\x1b]0;" in shown) == (True, True, False)
