"""`retold dedup`, as a process."""

import json

import pytest


@pytest.fixture
def lines(prose, tmp_path):
    """Also saved as `rows.jsonl`. The second row nearly repeats the first."""
    text = f"[bold] \x1b]0;title\x07 {prose(60)}"
    rows = [("007", text), ("b", f"{text} more"), ("c", prose(60))]
    lines = [json.dumps({"id": key, "text": text, "n": 1.5}) + "\n" for key, text in rows]
    (tmp_path / "rows.jsonl").write_text("".join(lines))
    return lines


def test_groups_pairs_and_survivors_in_one_run(command, lines, tmp_path):
    done = command("dedup", "rows.jsonl", "--pairs", "pairs.tsv", "--keep", "kept.jsonl")
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"id": "007", "group": 1, "duplicate_of": None, "similarity": 1.0},
        {"id": "b", "group": 1, "duplicate_of": "007", "similarity": 59 / 60},
    ]
    assert (tmp_path / "pairs.tsv").read_text() == f"a\tb\tsimilarity\n007\tb\t{59 / 60}\n"
    assert (tmp_path / "kept.jsonl").read_text() == lines[0] + lines[2]
    assert "1 near-duplicate in 1 group; 2 of 3 documents kept" in done.stderr


@pytest.mark.parametrize("pipe", ["-", "/dev/stdin"])
def test_a_pipe_can_be_kept_and_reported(command, lines, tmp_path, pipe):
    command(
        "dedup", pipe, "--keep=k.jsonl", "--prefer=longest", "-o", "r.html", input="".join(lines)
    )
    assert (tmp_path / "k.jsonl").read_text() == lines[1] + lines[2]
    assert '["changed","more"]' in (tmp_path / "r.html").read_text()


def test_the_terminal_view_keeps_text_as_text(on_terminal, lines):
    shown = on_terminal("dedup", "rows.jsonl")
    assert b"0.983" in shown
    assert b"[bold]" in shown
    assert b"\x1b]0;" not in shown


@pytest.mark.parametrize("flags", ["--method=minhash", "--transitive", "--against=rows.jsonl"])
def test_cached_kernels_give_the_same_again(command, lines, flags):
    first, second = (command("dedup", "rows.jsonl", flags) for _ in range(2))
    assert first.stdout == second.stdout != ""
    assert "compiling" not in second.stderr
    assert ("expected recall 99.8%" in second.stderr) == ("minhash" in flags)


def test_an_unreadable_record_is_not_lost_in_silence(command, lines, tmp_path):
    (tmp_path / "f").mkdir()
    (tmp_path / "f/a.jsonl").write_text(lines[0] + "{broken\n" + lines[2])
    done = command("dedup", "f", "--keep", "kept.jsonl")
    assert "Skipped f/a.jsonl:2" in done.stderr
    assert "kept.jsonl also holds the 1 skipped record" in done.stderr
    assert (tmp_path / "kept.jsonl").read_text() == lines[0] + "{broken\n" + lines[2]
    assert command("dedup", "f", "--keep", "kept.csv").returncode == 1
    assert command("dedup", "f/a.jsonl", "--keep", "other.jsonl").returncode == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("rows.jsonl --threshold 80", 2, "above 0 and at most 1"),
        ("rows.jsonl --text-field body", 1, "no column 'body' (found 'id', 'text', 'n')"),
        ("rows.jsonl --keep rows.jsonl", 2, "is an input"),
        (". --keep rows.jsonl", 2, "is an input"),
        ("- --keep rows.jsonl", 2, "is an input"),
        ("- --keep out.csv", 2, "two different outputs"),
        ("rows.jsonl --keep kept.html", 2, "the extension picks the format"),
        ("rows.jsonl --pairs p.csv --max-pairs 0", 1, "--max-pairs"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(
    command, lines, tmp_path, arguments, status, message
):
    with (tmp_path / "rows.jsonl").open() as redirected:
        done = command("dedup", *arguments.split(), "-o", "out.csv", stdin=redirected)
    assert done.returncode == status
    assert message in done.stderr.splitlines()[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["".join(lines)]


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("-o", "own.jsonl", '{"id":"1","source":"web","text":"mine"}\n'),
        ("-o", "own.csv", "id,group,duplicate_of,similarity,verdict\n1,1,,1.0,mine\n"),
        ("--keep", "own.csv", "a,b,similarity,text\nx,y,1.0,mine\n"),
    ],
)
def test_a_file_that_only_starts_like_a_result_is_not_replaced(
    command, tmp_path, flag, name, content
):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("one two three")
    (own := tmp_path / "in" / name).write_text(content)
    assert command("dedup", "in", flag, f"in/{name}").returncode == 2
    assert own.read_text() == content
