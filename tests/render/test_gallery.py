"""Clicks through the gallery in a real browser."""

from drawings import drawing, saved
from playwright.sync_api import expect

import retold


def test_a_name_is_found_and_its_group_is_saved(show):
    files = {"heron.jpg": 0, "heron copy.jpg": 0, "IMG_0012.jpg": 1, "IMG_0013.jpg": 1, "x.jpg": 1}
    page = show(retold.dedup_images({name: saved(drawing(seed)) for name, seed in files.items()}))
    expect(page.locator("#rows td:nth-child(3)")).to_have_text(["2", "1"])
    page.get_by_role("button", name="Copies").click()
    page.fill("#search", "img 0013")
    page.press("#search", "Enter")
    page.reload()
    expect(page.locator("figure .is-current")).to_have_text("IMG_0013")
    expect(page.locator("figure")).to_have_count(3)
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Copies")
    with page.expect_download() as download:
        page.locator("#rows .save").click()
    [_, row] = download.value.path().read_text("utf-8-sig").splitlines()
    assert all(name in row for name, seed in files.items() if seed)
