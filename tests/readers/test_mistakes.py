"""What ends up in people's folders and arguments by accident."""

import shutil
from pathlib import Path

import pytest
from samples import save

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_class_folder():
    for name in ("essay.txt", "~$essay.docx", "Thumbs.db", "desktop.ini", "a.gdoc", "b.JPG"):
        save(f"class/{name}", "some words")
    result = retold.dedup(Path("class"))
    assert len(result.keep_mask) == 1
    assert list(result.skipped) == ["class/a.gdoc", "class/b.JPG"]
    assert "OCR" in result.skipped["class/b.JPG"]


def test_a_folder_behind_a_url_leaves_out_the_same_files():
    work_file = "retold-work-0123456789abcdef/a.txt"
    for name in ("essay.txt", "~$essay.txt", "old/Thumbs.db", ".git/a.txt", work_file):
        save(f"class/{name}", "some words")
    shutil.make_archive("class", "zip", base_dir="class")
    for folder in ("class", "zip://class::class.zip"):
        result = retold.dedup(retold.read(folder))
        assert len(result.keep_mask) == 1
        assert not result.skipped


def test_a_path_as_a_string_is_text_with_a_warning(caplog):
    save("a.txt", "one")
    retold.dedup(["a.txt", "other\0"])
    assert "Path(" not in caplog.text
    retold.dedup("a.txt")
    assert "pass Path('a.txt')" in caplog.text


def test_an_output_flag_as_an_argument():
    with pytest.raises(retold.SettingsError, match=r"result's \.write_kept"):
        retold.dedup(["a"], keep="clean.jsonl")
