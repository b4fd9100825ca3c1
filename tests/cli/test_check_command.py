"""What `retold check` prints."""


def test_an_unreadable_file_is_reported_once(command, on_terminal, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/bad.docx").write_text("no")
    (tmp_path / "class/essay.txt").write_text("These are my own words.")
    with_table = on_terminal("check", "class").decode()
    for shown in (with_table, command("check", "class", "-o", "a.csv").stderr):
        assert shown.count("bad.docx") == shown.count("could not be read") == 1
