from retold.execution.kernel import fingerprint


def test_an_edit_to_a_module_imported_at_two_removes_changes_the_cache_key(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "caller.py").write_text("from retold.text import other, middle\n")
    (tmp_path / "text/middle.py").write_text("from retold.text.callee import (\n    STEP,\n)\n")
    (tmp_path / "text/other.py").write_text("")

    def key_after_writing(name, code):
        (tmp_path / name).write_text(code)
        fingerprint.cache_clear()
        return fingerprint(tmp_path / "caller.py", tmp_path)

    first = key_after_writing("text/callee.py", "STEP = 1")
    assert key_after_writing("unrelated.py", "STEP = 2") == first
    assert key_after_writing("text/callee.py", "STEP = 2") != first
