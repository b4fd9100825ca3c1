"""Pictures from one template match their own copies, and nothing else."""

import random
from collections import defaultdict

import pytest
from drawings import drawing, saved
from picture_edits import EDITS
from picture_lookalikes import copies, families, icon, receipt, slide
from PIL import Image, ImageFilter

import retold

PHOTO = drawing(0, (640, 480)).filter(ImageFilter.GaussianBlur(3))


def grouped(files):
    groups = defaultdict(set)
    for row in retold.dedup_images(files):
        groups[row.group].add(row.id)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize("family", families(0, PHOTO))
def test_each_of_a_family_matches_its_own_copies_alone(family):
    each = [
        {f"{number} {name}": data for name, data in copies(image)}
        for number, image in enumerate(families(6, PHOTO)[family])
    ]
    files = {name: data for variants in each for name, data in variants.items()}
    assert grouped(files) == list(map(sorted, each))


@pytest.mark.parametrize("make", [slide, receipt])
def test_pairs_and_references_tell_look_alikes_apart_too(make):
    inputs = {str(n): saved(make(n), quality=60) for n in range(4)}
    references = {f"old {n}": saved(make(n), "PNG") for n in (1, 3, 5)}
    assert not retold.dedup_images(inputs).pairs
    result = retold.dedup_images(inputs, against=references)
    assert {(pair.a, pair.b) for pair in result.pairs} == {("1", "old 1"), ("3", "old 3")}


def test_copies_are_found_among_many_from_one_template():
    files = {f"{n}": saved(receipt(n), "PNG", compress_level=1) for n in range(60)}
    files |= {f"{n} small": saved(receipt(n).resize((320, 600))) for n in (7, 38, 59)}
    assert grouped(files) == [[f"{n}", f"{n} small"] for n in (38, 59, 7)]


def test_an_icon_matches_itself_at_other_sizes_and_on_white():
    files = {}
    for letter in "EF":
        large = icon(letter, side=256)
        on_white = Image.alpha_composite(Image.new("RGBA", large.size, "white"), large)
        files |= {f"{letter} {n}": saved(large.resize((n, n)), "PNG") for n in (256, 128, 64)}
        files[f"{letter} on white"] = saved(on_white.convert("RGB"))
    assert grouped(files) == [sorted(n for n in files if n[0] == letter) for letter in "EF"]


@pytest.mark.parametrize("edit", sorted(EDITS.keys() - {"tone", "rotate5", "watermark", "caption"}))
def test_an_edited_slide_matches_its_original_alone(edit):
    """The other edits change its ground, or hide some of its words."""
    files = {"one": slide(1), "two": slide(2), "edited": EDITS[edit](slide(1), random.Random(1))}
    assert grouped({name: saved(image) for name, image in files.items()}) == [["edited", "one"]]


def test_slides_on_real_photographs(data):
    for path in sorted(data("photos").iterdir())[::17]:
        ground = Image.open(path).convert("RGB").point(lambda level: level // 3)
        assert not grouped([saved(slide(n, ground, "white")) for n in (1, 2)]), path.name
