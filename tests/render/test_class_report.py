"""Opens the report on a class in a real browser."""

from playwright.sync_api import expect

import retold


def test_a_students_pane_names_a_single_file_once(show, tmp_path, prose):
    (tmp_path / "essay.txt").write_text(text := prose(40))
    page = show(retold.check(tmp_path / "essay.txt", against={"book": text}))
    page.get_by_role("link", name="essay.txt").first.click()
    header = page.locator(".with-sources > .pane > header")
    expect(header.get_by_text("essay.txt")).to_have_count(1)
