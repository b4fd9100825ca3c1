"""What the directories of a TIFF file hold: pages, previews, or a camera's sensor data."""

from collections.abc import Iterator, Mapping
from typing import Any

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

_PREVIEW_OR_MASK = 0b101
_OF_A_SENSOR = (32803, 34892)
"""The photometric interpretations for a colour filter array, and for linear RAW."""
_MOST_CHILDREN = 16


def pages(image: TiffImageFile) -> Iterator[None]:
    """Moves to each page in turn. A file of previews alone has its first."""
    count = 0
    for number in range(image.n_frames):
        image.seek(number)
        if not image.tag_v2.get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            count += 1
            yield
    if not count:
        image.seek(0)
        yield


def sensor_size(image: TiffImageFile, opening: bytes, is_named_raw: bool) -> tuple[int, int] | None:
    """If the file is a camera's RAW one, the size of the largest picture in it."""
    exif, offsets = image.getexif(), image.tag_v2.get(Tag.SubIFDs, ())
    offsets = offsets if isinstance(offsets, tuple) else (offsets,)
    # Pillow's public way to these also decodes them, which it cannot do with a sensor's data.
    children = [exif._get_ifd_dict(offset) or {} for offset in offsets[:_MOST_CHILDREN]]
    largest = max([image.tag_v2, *children], key=lambda tags: _size(tags)[0])
    is_raw = (
        is_named_raw
        or opening[8:10] == b"CR"
        or Tag.DNGVersion in image.tag_v2
        or largest is not image.tag_v2
        or any(own.get(Tag.PhotometricInterpretation) in _OF_A_SENSOR for own in children)
    )
    return _size(largest) if is_raw else None


def _size(tags: Mapping[int, Any]) -> tuple[int, int]:
    return int(tags.get(Tag.ImageWidth, 0)), int(tags.get(Tag.ImageLength, 0))
