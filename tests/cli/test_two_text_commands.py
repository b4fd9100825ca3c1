"""The commands that compare two texts, as processes."""

import json

import pytest
from prose import between

from retold.classic.printing import as_java_prints

EXAMPLE = [
    "--needledirect=This is the needle that i want to find in my haystack",
    "--haystackdirect=My haystack hopefully contains the needle that i am looking for",
]


@pytest.fixture
def passage(prose, tmp_path):
    """It is all of `a.txt`, and a part of `b.txt`."""
    text = f"start [bold] \x1b]0;title\x07 {prose(30)}"
    (tmp_path / "a.txt").write_text(text)
    (tmp_path / "b.txt").write_text(between("b", text, prose, 30, 30))
    return text


@pytest.mark.parametrize("method", ["passages", "shingles", "tiles", "regions"])
def test_every_method_gives_scores_and_ranges(command, passage, tmp_path, method):
    done = command("compare", "a.txt", "b.txt", "--method", method, "--min-containment", 1)
    result = json.loads(done.stdout)
    (match,) = result["matches"]
    assert (done.returncode, result["containment_a"], match["a_text"]) == (0, 1, passage)
    assert (tmp_path / "b.txt").read_text()[match["b_start"] : match["b_end"]] == passage
    assert result["containment_b"] == result["a_tokens"] / result["b_tokens"] < 0.5
    for texts in (["", ""], ["one two three", "four"]):
        assert (
            json.loads(command("compare", "--text", *texts, "--method", method).stdout)["matches"]
            == []
        )


def test_too_little_containment_has_its_own_status_and_still_writes(command, passage, tmp_path):
    done = command(
        "compare", "b.txt", "a.txt", "--min-containment=0.5", "-o", "r.json", "-o", "r.csv"
    )
    assert (done.returncode, "under --min-containment 0.5" in done.stderr) == (3, True)
    assert json.loads((tmp_path / "r.json").read_text())["containment_b"] == 1
    assert (
        (tmp_path / "r.csv")
        .read_text()
        .startswith("a,a_start,a_end,b,b_start,b_end,words,similarity,a_text")
    )


def test_a_file_contains_itself(command, passage):
    assert json.loads(command("compare", "b.txt", "b.txt").stdout)["containment_a"] == 1


def test_terminal_views_keep_text_as_text(on_terminal, passage):
    gst = ["gst", "--needle=a.txt", "--haystack=b.txt", "--output=highlight"]
    for arguments in (["compare", "a.txt", "b.txt"], gst):
        shown = on_terminal(*arguments)
        assert b"[bold]" in shown
        assert b"bopens" in shown
        assert b"\x1b]0;" not in shown


def test_shinglecloud_outputs(command):
    names = "containmentneedle,nonsense,ShingleCloud,tokensInNeedle,shinglesInHaystack"
    done = command("shinglecloud", *EXAMPLE, "--ngram=2", f"--output={names}")
    assert done.stdout.split("\n") == [
        "0.3333333333333333",
        "1, 0, 0, 0, 1, 1, 1, 0, 0, 0, ",
        "12",
        "10",
        "",
    ]
    report = command("shinglecloud", *EXAMPLE, "--ngram=2", "--minimum1=1").stdout.splitlines()
    assert {
        "Number of matches: 2",
        "Containment in Needle: 0.5",
        "Matched text: my haystack",
    } <= set(report)


def test_gst_outputs(command):
    texts = ["--haystackdirect=a <i>b  c</i> d", "--needledirect=B c, d", "--xml"]
    done = command("gst", *texts, "--output=highlight,containmenthaystack")
    assert done.stdout.replace("matchedTile", "m") == "a <i><m>b  c</m></i><m> d</m>\n0.75\n"
    assert "Tile length: 3" in command("gst", *texts).stdout


def test_numbers_print_as_in_java():
    values = [3, 0.0, 1.0, 0.001, 0.00025, 0.0001, 1 / 3000, float("nan")]
    expected = "3 0.0 1.0 0.001 2.5E-4 1.0E-4 3.333333333333333E-4 NaN"
    assert list(map(as_java_prints, values)) == expected.split()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("compare a.txt missing", 1, "missing: no such file"),
        ("compare a.txt .", 1, "B holds more than one document"),
        ("compare a.txt b.txt --min-tile 2", 2, "only to --method tiles"),
        ("compare a.txt b.txt --min-containment 80", 2, "from 0 to 1"),
        ("gst --needle=a.txt", 2, "Give --haystack=FILE"),
        ("gst --needle=a.txt --haystackdirect=<a> --xml", 1, "line 1, column"),
        ("shinglecloud --needle=a.txt --haystack=b.txt --ngram=0", 2, "--ngram 0"),
    ],
)
def test_errors(command, passage, arguments, status, message):
    done = command(*arguments.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
