"""Which copy of a picture stays."""

import random

import pytest
from drawings import drawing, saved
from picture_edits import EDITS, caption, watermark
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import expect

import retold

PICTURE = drawing(0)


def with_margins(image, margins, colour="white", words=""):
    framed = ImageOps.expand(image, margins, colour)
    ImageDraw.Draw(framed).text((30, framed.height - 45), words, "red", font_size=28)
    return framed


FRAMED = {
    "border": lambda image: with_margins(image, 30),
    "thin border": lambda image: with_margins(image, 8, "black"),
    "letterbox": lambda image: with_margins(image, (0, 50), "black"),
    "caption below": lambda image: with_margins(image, (0, 0, 0, 60), words="Summer at the lake"),
    "instant print": lambda image: with_margins(image, (20, 20, 20, 80), words="Summer"),
    "two borders": lambda image: with_margins(with_margins(image, 15), 15, "navy"),
}


def kept(files, **options):
    return [(row.id, row.duplicate_of) for row in retold.dedup_images(files, **options)]


@pytest.mark.parametrize("frame", FRAMED)
@pytest.mark.parametrize("seed", range(3))
def test_an_original_is_kept_over_its_framed_copy(frame, seed):
    files = {"framed": saved(FRAMED[frame](drawing(seed)), "PNG"), "plain": saved(drawing(seed))}
    result = retold.dedup_images(files)
    assert [(row.id, row.duplicate_of, row.differences) for row in result] == [
        ("plain", None, []),
        ("framed", "plain", ["framed"]),
    ]
    assert [(pair.a, pair.b) for pair in result.pairs] == [("plain", "framed")]


@pytest.mark.parametrize("frame", ["instant print", "two borders"])
def test_a_frame_that_runs_into_a_white_sky(frame):
    picture = PICTURE.copy()
    picture.paste("white", (0, 0, 300, 50))
    files = {"framed": saved(FRAMED[frame](picture), "PNG"), "plain": saved(picture)}
    assert kept(files) == [("plain", None), ("framed", "plain")]


@pytest.mark.parametrize("edit", [caption, watermark])
def test_an_original_is_kept_over_a_larger_file_with_lettering(edit):
    files = {"lettered": saved(edit(PICTURE, random.Random(1)), "PNG"), "plain": saved(PICTURE)}
    assert kept(files) == [("plain", None), ("lettered", "plain")]


@pytest.mark.parametrize("edit", ["crop10", "crop25"])
def test_what_a_crop_leaves_out_is_no_frame(edit):
    part = EDITS[edit](PICTURE, random.Random(1))
    assert kept({"part": saved(part, "PNG"), "whole": saved(PICTURE)})[0] == ("whole", None)


def test_the_gallery_calls_the_framed_one_framed(browser, tmp_path):
    """A framed copy stays if the other is much smaller."""
    other = drawing(1)
    files = {
        "original": PICTURE,
        "in a frame": with_margins(PICTURE, 30),
        "large": with_margins(other, 30),
        "small": other.resize((200, 150)),
    }
    result = retold.dedup_images({name: saved(image) for name, image in files.items()})
    result.write(tmp_path / "gallery.html")
    page = browser.new_page()
    page.goto((tmp_path / "gallery.html").as_uri())
    labels = {
        "original": "Kept",
        "in a frame": "1.00 framed",
        "large": "Kept, framed",
        "small": "1.00 scaled",
    }
    for name, label in labels.items():
        expect(page.locator("figcaption", has_text=name).locator("b")).to_have_text(label)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "all" / "new").mkdir(parents=True)
    PICTURE.save(tmp_path / "all" / "new" / "large.png")
    PICTURE.resize((200, 150)).save(tmp_path / "all" / "new" / "small.png")
    drawing(1).save(tmp_path / "all" / "new" / "alone.png")
    (tmp_path / "link").symlink_to(tmp_path / "all" / "new")
    return tmp_path / "all" / "new"


@pytest.mark.parametrize("other", [".", "..", "../../link", "../new"])
def test_a_folder_on_both_sides_drops_no_file_for_itself(folder, other):
    result = retold.dedup_images(folder, against=folder / other)
    large, small = str(folder / "large.png"), str(folder / "small.png")
    assert [(row.id, row.duplicate_of) for row in result if row.duplicate_of] == [(small, large)]
    assert (result.keep_mask.sum(), len(result.pairs)) == (2, 1)


def test_a_folder_given_twice_drops_no_file_for_itself(folder):
    rows = retold.dedup_images([folder, folder / "../../link"])
    assert [Image.open(row.id).size for row in rows if row.duplicate_of] == [(200, 150)]


def test_a_file_is_not_dropped_for_a_link_to_it(folder):
    (folder / "a link.png").symlink_to(folder / "large.png")
    assert kept(folder) == [
        (str(folder / "large.png"), None),
        (str(folder / "small.png"), str(folder / "large.png")),
    ]
