"""Decodes a picture as a viewer would show it, at no more than the size that is wanted."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import IO, Any, NamedTuple

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from retold.model.problems import Limit
from retold.readers.document import UnreadableError

register_heif_opener()

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_RAW_SUFFIXES = ".3fr .arw .cr2 .cr3 .dng .erf .iiq .nef .nrw .orf .pef .raf .rw2 .sr2 .srw"
_SUFFIXES = """.jpg .jpeg .jpe .jfif .png .apng .webp .gif .tif .tiff .bmp .heic .heif .hif .avif
.jxl .jp2 .psd"""
RAW_SUFFIXES = frozenset(_RAW_SUFFIXES.split())
SUFFIXES = frozenset(_SUFFIXES.split()) | RAW_SUFFIXES
"""A file with one of these is meant to be a picture, whether or not it can be read."""
_NEARLY_WHITE = 235
_LARGE_PIXELS = 20_000_000
_MAX_FULL_SIZE_FRAMES = 100
"""A file's frames together may have this many times the pixels that one frame may have."""
_DEFAULT_FRAME_MILLISECONDS = 100
_one_large_at_a_time = threading.Lock()
"""Held while a large picture is decoded, so that threads do not multiply its memory."""

_PREVIEW_OR_MASK = 0b101
"""The bits of TIFF's NewSubfileType tag that mark a reduced copy or a transparency mask."""
_SENSOR_DATA = (32803, 34892)
"""The photometric interpretations for a colour filter array, and for linear RAW."""
_MAX_SUB_IFDS = 16


class NotAPictureError(UnreadableError):
    pass


class Frame(NamedTuple):
    """A still picture, a page, or one moment of an animation."""

    image: Image.Image
    """The pixels, in RGB or RGBA. A large picture is reduced until its longer side is between the
    wanted length and twice that.
    """
    size: tuple[int, int]
    """The picture's width and height before it was reduced."""
    milliseconds: float
    """How long an animation shows this frame; 0 for a still picture."""
    is_raw: bool
    """Whether it is a camera's RAW file. Then `image` is its preview, and `size` the sensor's."""

    @property
    def shape(self) -> tuple[int, int]:
        """`size`, adjusted to the proportions of `image`. They can differ in a RAW file."""
        if not self.is_raw:
            return self.size
        scale = max(self.size) / max(self.image.size)
        return round(self.image.width * scale), round(self.image.height * scale)

    @property
    def extent(self) -> tuple[float, float]:
        """The size of `image` in fractional pixels, before reducing it rounded that up."""
        (width, height), (across, down) = self.shape, self.image.size
        # -(-a // b) is a / b, rounded up.
        factor = -(-max(width, height) // max(across, down))
        is_reduced = (-(-width // factor), -(-height // factor)) == (across, down)
        return (width / factor, height / factor) if is_reduced else (across, down)


@contextmanager
def without_pillow_pixel_limit() -> Iterator[None]:
    """Switch Pillow's limit on pixels off for a while, so that only `max_megapixels` applies.

    Pillow's limit is global, and does not know that a JPEG can be decoded at a reduced size.
    """
    previous, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = previous or Image.MAX_IMAGE_PIXELS


def frames(file: IO[bytes], suffix: str, side: int, max_megapixels: int) -> Iterator[Frame]:
    """Decode a file's frames one at a time, each reduced to a longer side of about `side`.

    A RAW file is read if it is a TIFF that begins with a preview, as DNG, NEF and CR2 files usually
    are.
    """
    try:
        opening, pixels = file.read(16), 0
        with Image.open(file, formats=_FORMATS) as image:
            sensor = None
            if isinstance(image, TiffImageFile):
                sensor = _sensor_size(image, opening, suffix in RAW_SUFFIXES)
            for _ in [None] if sensor else _seek_frames(image):
                size = sensor or image.size
                pixels += image.width * image.height
                small = _decoded(image, side, max_megapixels)
                if pixels > _MAX_FULL_SIZE_FRAMES * max_megapixels * 1e6:
                    raise _too_large("frames together", _MAX_FULL_SIZE_FRAMES * max_megapixels)
                # Swap the width and height if the picture was rotated by its EXIF orientation.
                width, height = sorted(size, reverse=small.width >= small.height)
                yield Frame(small, (width, height), _milliseconds(image), sensor is not None)
    except UnidentifiedImageError:
        raise NotAPictureError(
            "a RAW file with no preview that can be read"
            if suffix in RAW_SUFFIXES
            else "not a JPEG, PNG, WebP, GIF, TIFF, BMP, HEIC or AVIF picture, or a damaged one"
        ) from None
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise UnreadableError(f"a damaged picture ({str(error).strip()})") from None


def flattened(image: Image.Image) -> Image.Image:
    """Convert to RGB on a white background, or on black if white would hide the whole picture."""
    if image.mode == "RGB":
        return image
    on_white = laid_on(image, "white")
    is_hidden = np.asarray(on_white).min() >= _NEARLY_WHITE > np.asarray(image)[..., 3].min()
    return laid_on(image, "black") if is_hidden else on_white


def laid_on(image: Image.Image, colour: str) -> Image.Image:
    """Return an RGBA picture in RGB, as it looks on a background of this colour."""
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")


def _seek_frames(image: Image.Image) -> Iterator[object]:
    """Move `image` to each of its frames in turn, yielding once for each."""
    if isinstance(image, TiffImageFile):
        return _tiff_pages(image)
    # The further pictures in a JPEG are previews, depth maps and the like.
    return iter([None]) if image.format == "MPO" else ImageSequence.Iterator(image)


def _milliseconds(image: Image.Image) -> float:
    if image.format in ("TIFF", "HEIF", "MPO") or not getattr(image, "is_animated", False):
        return 0
    return float(image.info.get("duration") or _DEFAULT_FRAME_MILLISECONDS)


def _too_large(what: str, max_megapixels: int, pixels: int | None = None) -> UnreadableError:
    limit = Limit("max_megapixels", max_megapixels, "million pixels", pixels and pixels / 1e6)
    return UnreadableError(f"its {what} pass ", limit)


def _decoded(image: Image.Image, side: int, max_megapixels: int) -> Image.Image:
    """Return the current frame, reduced and rotated upright."""
    width, height = image.size
    scale = side / max(width, height)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, (max(round(width * scale), 1), max(round(height * scale), 1)))
    # A progressive JPEG takes the memory of its full size, even to be decoded small.
    pixels = width * height if image.info.get("progressive") else image.width * image.height
    if pixels > max_megapixels * 1e6:
        raise _too_large(f"{width:,} × {height:,}", max_megapixels, width * height)
    with _one_large_at_a_time if pixels > _LARGE_PIXELS else nullcontext():
        # Loading rotates a TIFF. Other formats are rotated below, in the small copy, because an
        # animation's next frame is drawn onto the unrotated one.
        image.load()
        small = _reduced(image, max(max(image.size) // side, 1))
    small.info = {}
    small.getexif()[Tag.Orientation] = image.getexif().get(Tag.Orientation, 1)
    ImageOps.exif_transpose(small, in_place=True)
    return small


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """Return a copy that is `factor` times smaller: RGBA if any of it is transparent, else RGB."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip integer and float pixels to 8 bits. Files do not say how many bits they
        # use, so scale from the smallest usual range that holds all values.
        values = np.nan_to_num(np.asarray(image.convert("F").reduce(factor)), posinf=0, neginf=0)
        top = next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
        return Image.fromarray((values.clip(0) * (255 / top)).astype(np.uint8)).convert("RGB")
    if image.has_transparency_data:
        small = _in_mode(image, "RGBA").reduce(factor)
        return small if any(small.getchannel("A").histogram()[:255]) else small.convert("RGB")
    can_reduce = image.mode in ("RGB", "L", "CMYK")
    return _in_mode((image if can_reduce else image.convert("RGB")).reduce(factor), "RGB")


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _tiff_pages(image: TiffImageFile) -> Iterator[None]:
    """Move `image` to each page in turn. If it has only previews and masks, use the first."""
    count = 0
    for number in range(image.n_frames):
        image.seek(number)
        if not image.tag_v2.get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            count += 1
            yield
    if not count:
        image.seek(0)
        yield


def _sensor_size(
    image: TiffImageFile, opening: bytes, is_named_raw: bool
) -> tuple[int, int] | None:
    """Return the size of the largest picture in a camera's RAW file, or None for another TIFF."""
    exif, offsets = image.getexif(), image.tag_v2.get(Tag.SubIFDs, ())
    offsets = offsets if isinstance(offsets, tuple) else (offsets,)
    # Pillow's public way to these also decodes them, which it cannot do with a sensor's data.
    children = [exif._get_ifd_dict(offset) or {} for offset in offsets[:_MAX_SUB_IFDS]]
    largest = max([image.tag_v2, *children], key=lambda tags: _tiff_size(tags)[0])
    is_raw = (
        is_named_raw
        or opening[8:10] == b"CR"
        or Tag.DNGVersion in image.tag_v2
        or largest is not image.tag_v2
        or any(tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA for tags in children)
    )
    return _tiff_size(largest) if is_raw else None


def _tiff_size(tags: Mapping[int, Any]) -> tuple[int, int]:
    return int(tags.get(Tag.ImageWidth, 0)), int(tags.get(Tag.ImageLength, 0))
