"""`retold trim` and `retold decontaminate`, as processes."""

import json


def test_a_folder_goes_through_all_three_steps(command, on_terminal, tmp_path, prose):
    old, footer, item, unique = prose(60), prose(60), f"\x1b[31m[bold]{prose(30)}", prose(60)
    texts = [old, f"{unique}\n{footer}", f"{prose(60)}\n{footer}", f"{prose(9)} {item}"]
    (tmp_path / "raw").mkdir()
    for name, rows in ("raw/a.jsonl", texts), ("old.jsonl", [old]), ("test.jsonl", [item]):
        (tmp_path / name).write_text("".join(json.dumps({"text": t}) + "\n" for t in rows))
    leaks = ["decontaminate", "2", "--against", "test.jsonl"]
    for arguments in (
        ["dedup", "raw", "--after", "old.jsonl", "--keep", "1/"],
        ["trim", "1", "--keep", "2/"],
        [*leaks, "--keep", "3/", "--items", "items.csv"],
    ):
        assert len(command(*arguments).stdout.splitlines()) == 1
    kept = [json.loads(line)["text"] for line in (tmp_path / "3/a.jsonl").read_text().splitlines()]
    assert kept == [texts[1], texts[2].removesuffix(footer)]
    listed = "item,benchmark,records,share\ntest.jsonl:1,test.jsonl,1,1.0\n"
    assert (tmp_path / "items.csv").read_text() == listed
    assert b"1 cut of 60 words" in on_terminal("trim", "1")
    assert "\ufffd[31m[bold]".encode() in on_terminal(*leaks)
    assert "is an input" in command("trim", "1", "--keep", "1/").stderr
