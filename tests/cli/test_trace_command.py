"""`retold trace` as a process."""

import json

import pytest
from stories import dated, lineage


@pytest.fixture(autouse=True)
def _pages(tmp_path, prose):
    documents = dated(lineage(prose), papers=["Star", "=Sun\x1b[2J", "[red]Times", "Star"])
    lines = (json.dumps({"id": each.id, "text": each.text, **each.metadata}) for each in documents)
    (tmp_path / "pages.jsonl").write_text("\n".join(lines))


def test_a_second_run_in_the_folder_replaces_its_outputs(command, tmp_path):
    names = ["a.csv", "a.jsonl", "a.html", "a.gexf", "a.graphml", "a.xml", "-"]
    outputs = [part for name in names for part in ("-o", name)]
    for _ in range(2):
        done = command("trace", ".", "--series", "paper", "--copying", "who.csv", *outputs)
        assert "4 printings in 1 family, 3 with a parent, from 4 documents" in done.stderr
    assert [json.loads(line)["parent"] for line in done.stdout.splitlines()] == [None, *"aab"]
    assert "'=Sun" in (tmp_path / "who.csv").read_text()


def test_copying_needs_a_series(command):
    done = command("trace", "pages.jsonl", "--copying", "who.csv")
    assert (done.returncode, "--copying needs --series" in done.stderr) == (2, True)


def test_a_terminal_shows_the_tree_and_names_stay_text(on_terminal):
    shown = on_terminal("trace", "pages.jsonl", "--series", "paper").decode()
    assert "│   └── 1850-01-31  Star  d" in shown
    assert ("[red]Times" in shown, "20.0" in shown, "\x1b[2J" in shown) == (True, True, False)
