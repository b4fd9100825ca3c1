"""Pictures with one photograph behind them match only if one is an edited copy of the other."""

import random

import pytest
from drawings import drawing, saved
from picture_edits import EDITS
from picture_lookalikes import card, font, icon, shot
from PIL import Image, ImageDraw, ImageFilter

import retold

PHOTO = drawing(0, (512, 512)).filter(ImageFilter.GaussianBlur(1))
SUBJECT = drawing(1).filter(ImageFilter.GaussianBlur(12))


def pairs(pictures):
    files = {name: saved(image, quality=85) for name, image in pictures.items()}
    return {" ".join(sorted((p.a, p.b))) for p in retold.dedup_images(files).pairs}


def lettered(words, ink="white", **options):
    image = PHOTO.copy()
    ImageDraw.Draw(image).text((256, 300), words, ink, font(36), anchor="mm", **options)
    return image


def burst(photo, subject):
    places = {"empty": None, "left": (0.3, 0.4), "nudged": (0.33, 0.4), "right": (0.6, 0.4)}
    shots = {name: shot(photo, subject, at, n) for n, (name, at) in enumerate(places.items())}
    return shots | {"small": shots["left"].resize((350, 350))}


@pytest.mark.parametrize(
    ("one", "other", "ink"),
    [
        ("Be here now", "Less is more", "white"),
        ("Be here now", "Less is more", "black"),
        ("Yes", "Absolutely not today", "white"),
        ("Chapter 3", "Chapter 4", "white"),
    ],
)
def test_other_words_make_another_picture(one, other, ink):
    assert not pairs({"one": lettered(one, ink), "other": lettered(other, ink)})


def test_cards_with_a_common_original_are_no_copies_of_each_other():
    cards = {"a": lettered("Be here now"), "b": lettered("Less is more")}
    assert pairs(cards | {"plain": PHOTO}) == {"a plain", "b plain"}


def test_what_only_one_picture_has_laid_over_it_leaves_a_copy():
    with_logo, logo = PHOTO.copy(), icon("R", "white", "#2a62c9", 80)
    with_logo.paste(logo, (40, 40), logo)
    outlined = lettered("WHEN IT WORKS", stroke_width=3, stroke_fill="black")
    for copy in (with_logo, outlined, lettered("Photo by A. Smith")):
        assert pairs({"copy": copy, "plain": PHOTO}) == {"copy plain"}


@pytest.mark.parametrize("edit", ["watermark", "crop10", "mirror", "border"])
def test_an_edited_card_matches_its_original_alone(edit):
    one, other = (card(n, PHOTO).resize((600, 600)) for n in (0, 1))
    edited = EDITS[edit](one, random.Random(1))
    assert pairs({"one": one, "other": other, "edited": edited}) == {"edited one"}


def test_shots_in_which_something_moved_or_appeared_are_no_copies():
    assert pairs(burst(PHOTO, SUBJECT)) == {"left small"}


def test_files_of_several_pages_differ_by_the_words_on_their_first():
    files = [
        saved(lettered(words), "TIFF", save_all=True, append_images=[PHOTO.copy()])
        for words in ("Be here now", "Less is more")
    ]
    assert not retold.dedup_images(files).pairs


def test_cards_and_bursts_from_real_photographs(data):
    photos = [Image.open(path).convert("RGB") for path in sorted(data("photos").iterdir())[3::34]]
    for photo, subject in zip(photos, photos[::-1], strict=True):
        assert not pairs({str(n): card(n, photo) for n in range(2)})
        assert pairs(burst(photo, subject)) == {"left small"}
