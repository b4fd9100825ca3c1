import json
import random
import struct
import zlib

import numpy as np
import pytest
from drawings import drawing, saved
from picture_edits import EDITS, caption, watermark, write_edits
from PIL import Image, ImageOps
from playwright.sync_api import expect

import retold

PICTURE = drawing(0)
DIFFERENCES = {
    "resize": ["scaled"],
    "crop10": ["cropped"],
    "crop25": ["cropped"],
    "border": ["framed"],
    "letterbox": ["framed"],
    "mirror": ["mirrored"],
    "rotate90": ["rotated"],
    "rotate5": ["rotated"],
}


def pairs(pictures, **options):
    return {frozenset((p.a, p.b)): p for p in retold.dedup_images(pictures, **options).pairs}


def test_every_edit_is_found_and_named(tmp_path):
    for seed in range(3):
        write_edits(drawing(seed), seed, tmp_path)
    found = pairs(tmp_path)
    assert all(pair.a.split(".")[-3] == pair.b.split(".")[-3] for pair in found.values())
    for edit in EDITS.keys() - {"none"}:
        pair = found[frozenset(str(tmp_path / f"0.{name}.jpg") for name in ("none", edit))]
        assert (edit, pair.differences) == (edit, DIFFERENCES.get(edit, []))
    assert found == pairs(tmp_path, threads=1)


def test_edits_combine():
    copy = ImageOps.mirror(PICTURE.rotate(30, Image.Resampling.BICUBIC).crop((70, 50, 330, 250)))
    copy = ImageOps.expand(copy.resize((195, 150)), 15, "white")
    [pair] = pairs([saved(PICTURE), saved(copy)]).values()
    assert pair.differences == ["mirrored", "rotated", "cropped", "scaled", "framed"]


def test_real_photographs(data, tmp_path):
    for path in sorted(data("photos").iterdir())[::9]:
        write_edits(Image.open(path).convert("RGB"), path.stem, tmp_path)
    groups = {(row.group, row.id.split(".")[-3]) for row in retold.dedup_images(tmp_path)}
    assert len(groups) == len(dict(groups)) == 15


def in_ornate_frame(image, rng):
    frame = drawing("frame", (image.width + 100, image.height + 100))
    frame.paste(image, (50, 50))
    return frame


@pytest.mark.parametrize(
    "edit", [caption, watermark, in_ornate_frame, EDITS["border"], EDITS["none"]]
)
def test_what_is_added_to_different_pictures_makes_no_match(edit):
    blanks = [
        Image.new("RGB", (400, 300), c)
        for c in ("#c80000", "#006600", "#3c3c3c", "#0000c8", "#777")
    ]
    pictures = [*map(drawing, range(6)), *blanks]
    assert not pairs([saved(edit(picture, random.Random(1))) for picture in pictures])


def test_a_wide_frame_and_white_logos():
    assert pairs([saved(PICTURE), saved(ImageOps.expand(PICTURE.resize((200, 150)), 100, "black"))])
    logos = [Image.new("RGBA", PICTURE.size, "white") for _ in range(2)]
    for seed, logo in enumerate(logos):
        logo.putalpha(drawing(seed).convert("L"))
    assert not pairs([saved(logo, "PNG") for logo in logos])


def test_featureless_copies_match():
    slope = Image.linear_gradient("L").convert("RGB")
    originals = [slope, Image.new("RGB", (300, 200), "teal"), Image.new("RGB", (1, 1), "white")]
    copies = [saved(image.resize((image.width * 2, image.height * 2))) for image in originals]
    found = pairs([saved(image, "PNG") for image in originals] + copies)
    assert set(found) == {frozenset((str(n), str(n + 3))) for n in range(3)}


def test_every_kind_of_file_shows_the_same():
    grey = np.asarray(PICTURE.convert("L"))
    # The picture is all in the transparency.
    ink = Image.fromarray(np.dstack([0 * grey] * 3 + [255 - grey]))
    turned = Image.Exif()
    turned[0x0112] = 6
    sideways = PICTURE.transpose(Image.Transpose.ROTATE_90)
    files = {
        **{kind: saved(PICTURE, kind) for kind in ("PNG", "WEBP", "GIF", "TIFF", "BMP")},
        **{
            f"turned {kind}": saved(sideways, kind, exif=turned) for kind in ("JPEG", "TIFF", "PNG")
        },
        "cmyk": saved(PICTURE.convert("CMYK")),
        "16 bits": saved(Image.fromarray(grey.astype(np.uint16) * 257), "PNG"),
        "float": saved(Image.fromarray(grey / np.float32(255)), "TIFF"),
        "transparent": saved(ink, "PNG"),
    }
    rows = retold.dedup_images(files)
    assert {(r.group, r.width, r.height, r.similarity > 0.9, *r.differences) for r in rows} == {
        (1, 400, 300, True)
    }
    assert len(rows) == len(files)


def test_the_best_copy_is_kept_and_references_stay_apart():
    files = {
        "small": saved(PICTURE.resize((200, 150)), "PNG"),
        "rough": saved(PICTURE, quality=30),
        "other": saved(drawing(1)),
        "fine": saved(PICTURE, quality=95),
    }
    result = retold.dedup_images(files)
    assert [(r.id, r.duplicate_of) for r in result] == [
        ("fine", None),
        ("rough", "fine"),
        ("small", "fine"),
    ]
    assert result.keep_mask.tolist() == [False, False, True, True]
    against = retold.dedup_images(files, against={"x": files["other"], "y": files["other"]})
    assert [(r.id, r.duplicate_of) for r in against] == [("other", "x")]
    assert [(pair.a, pair.b) for pair in against.pairs] == [("other", "x"), ("other", "y")]


def test_a_large_group_needs_no_pairs():
    small = PICTURE.resize((120, 90))
    files = [saved(small), saved(small.crop((0, 0, 95, 72)))] * 200
    result = retold.dedup_images(files, max_pairs=1000)
    assert ({row.group for row in result}, len(result)) == ({1}, 400)
    assert len(result.search.verdicts.compared) < 20 * len(files)
    with pytest.raises(retold.OutputError, match="largest group has 400 pictures"):
        _ = result.pairs


def bomb():
    data = bytearray(saved(Image.new("1", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def test_the_command_skips_what_is_corrupt_and_changes_nothing(command, browser, tmp_path):
    (folder := tmp_path / "in").mkdir()
    files = {"<img src=x>.jpg": saved(PICTURE), "b": saved(ImageOps.mirror(PICTURE), quality=50)}
    files |= {
        "cut.jpg": saved(PICTURE)[:2000],
        "bomb.png": bomb(),
        "no.gif": b"",
        "notes.txt": b"x",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    done = command("images", "in", "-o", "gallery.html", "-o", "-", "--pairs", "pairs.csv")
    assert json.loads(done.stdout.splitlines()[1])["differences"] == ["mirrored"]
    for words in ("Skipped 3 unreadable", "--max-megapixels", "1 other file"):
        assert words in done.stderr
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == files
    assert (
        command("images", "in/cut.jpg").returncode
        == command("images", "in", "--strict").returncode
        == 1
    )
    page = browser.new_page()
    page.goto((tmp_path / "gallery.html").as_uri())
    expect(page.locator("figcaption")).to_contain_text(["<img src=x>.jpg", "mirrored"])
    assert page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)") == [
        200,
        200,
    ]


def test_more_files_than_the_index_can_number_are_refused_unread(monkeypatch):
    monkeypatch.setattr("retold.pictures.neighbours.MOST_CODES", 1000)
    assert pairs([saved(PICTURE)] * 2)
    with pytest.raises(retold.InputError, match=r"3 files, .* at most 2 pictures"):
        retold.dedup_images([b"no picture"] * 2, against=[b"nor this"])
