"""Files that hold more than their first picture, and the newer formats."""

import struct
from pathlib import Path

import pytest
from drawings import drawing, saved
from picture_lookalikes import receipt
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

import retold

A, B, C, D = (drawing(seed, (200, 150)) for seed in range(4))


def several(kind, first, *others, **options):
    """Pillow leaves its options on the images that it saves, so it is given copies."""
    others = [frame.copy() for frame in others]
    return saved(first.copy(), kind, save_all=True, append_images=others, **options)


def dropped(files, **options):
    rows = retold.dedup_images(files, **options)
    return {row.id: row.duplicate_of for row in rows if row.duplicate_of}


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG", "WEBP", "AVIF"])
def test_every_frame_counts(kind):
    files = {
        "whole": several(kind, A, B, C),
        "another middle": several(kind, A, D, C),
        "another end": several(kind, A, B, D),
        "another order": several(kind, A, C, B),
        "shorter": several(kind, A, B),
        "first, larger": saved(A.resize((800, 600))),
        "smaller": several(kind, *(frame.resize((160, 120)) for frame in (A, B, C))),
    }
    assert dropped(files) == {"smaller": "whole"}


def test_documents_that_differ_in_one_figure_of_a_later_page():
    files = {str(n): several("TIFF", receipt(0), receipt(n)) for n in (1, 2)}
    files["copy"] = several("TIFF", receipt(0), receipt(2), compression="jpeg")
    assert dropped(files) == {"copy": "2"}


def test_many_documents_with_one_cover():
    files = {str(n): several("TIFF", A, drawing(n, A.size)) for n in range(1, 40)}
    files["copy"] = several("TIFF", A, drawing(23, A.size), compression="jpeg")
    assert dropped(files) == {"copy": "23"}


def test_an_animation_matches_in_another_format_and_with_fewer_frames():
    scene = drawing(5, (500, 150))
    moments = [scene.crop((left, 0, left + 200, 150)) for left in range(0, 240, 20)]
    files = {
        "whole": several("PNG", *moments, duration=50),
        "converted": several("WEBP", *moments, duration=50),
        "thinned": several("GIF", *moments[::2], duration=100),
        "first half": several("GIF", *moments[:6], duration=100),
    }
    assert dropped(files) == {"converted": "whole", "thinned": "whole"}


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "TIFF"])
def test_one_scene_in_which_a_small_thing_moves_another_way(kind):
    def moments(step):
        for n in range(4):
            (scene := drawing(0)).paste("white", (190 + step * n, 140, 210 + step * n, 160))
            yield scene

    files = {"left": several(kind, *moments(-25)), "right": several(kind, *moments(25))}
    files["copy"] = several(kind, *(frame.resize((300, 225)) for frame in moments(25)))
    assert dropped(files) == {"copy": "right"}


def test_previews_are_no_pages():
    preview = A.resize((40, 30))
    preview.encoderinfo = {"tiffinfo": {Tag.NewSubfileType: 1}}
    files = {
        "tiff": saved(A.copy(), "TIFF", save_all=True, append_images=[preview]),
        "jpeg": several("MPO", A, B),
        "large": saved(A.resize((400, 300))),
    }
    assert dropped(files) == {"tiff": "large", "jpeg": "large"}


def test_a_damaged_later_page_is_an_error():
    with pytest.raises(retold.InputError, match="damaged"):
        retold.dedup_images([several("TIFF", A, B)[:-20_000]])


def test_frames_together_have_a_limit():
    pages = [Image.new("1", (1000, 1000))] * 101
    with pytest.raises(retold.InputError, match=r"frames together.*max_megapixels="):
        retold.dedup_images([several("TIFF", *pages, compression="group4")], max_megapixels=1)


def raw(preview, sensor_data=b"1"):
    """As in a DNG or NEF: a preview, with the sensor's data in a directory below it."""
    place = 200_000
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[Tag.NewSubfileType], tags[Tag.SubIFDs] = 1, place
    sensor = {Tag.ImageWidth: 1200, Tag.ImageLength: 900, Tag.PhotometricInterpretation: 32803}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sensor.items())
    directory = struct.pack("<H", len(sensor)) + entries + bytes(4)
    return saved(preview, "TIFF", tiffinfo=tags).ljust(place, b"\0") + directory + sensor_data


@pytest.mark.parametrize("name", ["shot.dng", "shot.NEF", "no suffix"])
@pytest.mark.parametrize("size", [(600, 450), (1600, 1200)])
def test_a_raw_file_is_kept_over_what_was_made_from_it(name, size):
    rows = retold.dedup_images({"export.jpg": saved(A.resize(size)), name: raw(A)})
    assert [(row.id, row.duplicate_of, row.width, row.height) for row in rows] == [
        (name, None, 1200, 900),
        ("export.jpg", name, *size),
    ]


def test_raw_files_are_copies_only_byte_for_byte():
    files = {"a.dng": raw(A), "next shot.dng": raw(A, b"2"), "b.dng": raw(A)}
    assert dropped(files) == {"b.dng": "a.dng"}


def test_a_raw_file_with_no_readable_preview_is_skipped_by_name(tmp_path):
    (tmp_path / "shot.raf").write_bytes(b"FUJIFILMCCD-RAW 0201" + bytes(500))
    (tmp_path / "shot.jpg").write_bytes(saved(A))
    with pytest.raises(retold.InputError, match=r"shot\.raf: a RAW file with no preview"):
        retold.dedup_images(tmp_path, strict=True)


def test_heic_and_avif_are_read_upright():
    """The HEIC file is A, stored on its side. pi-heif cannot write one."""
    turned = Image.Exif()
    turned[Tag.Orientation] = 6
    files = {
        "png": saved(A, "PNG"),
        "heic": Path(__file__).with_name("turned.heic"),
        "avif": saved(A, "AVIF"),
        "turned avif": saved(A.transpose(Image.Transpose.ROTATE_90), "AVIF", exif=turned),
    }
    rows = retold.dedup_images(files)
    assert {(r.id, r.group, r.width, r.height, *r.differences) for r in rows} == {
        (name, 1, 200, 150) for name in files
    }
