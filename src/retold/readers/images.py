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
_MOST_LARGEST_FRAMES = 100
"""All frames together may have the pixels of so many of the largest allowed."""
_USUAL_MILLISECONDS = 100
_one_large_at_a_time = threading.Lock()

_PREVIEW_OR_MASK = 0b101
_OF_A_SENSOR = (32803, 34892)
"""The photometric interpretations for a colour filter array, and for linear RAW."""
_MOST_CHILDREN = 16


class NotAPictureError(UnreadableError):
    pass


class Frame(NamedTuple):
    """A still picture, a page, or one moment of an animation."""

    image: Image.Image
    """In RGB or RGBA, with a longer side of what was wanted up to twice that."""
    size: tuple[int, int]
    """The full width and height."""
    milliseconds: float
    """0 unless it is of an animation."""
    is_raw: bool
    """Then the image is the file's preview, and the size is that of the sensor's data."""

    @property
    def shape(self) -> tuple[int, int]:
        """The size, in the image's proportions. A preview's can differ from the sensor's."""
        if not self.is_raw:
            return self.size
        scale = max(self.size) / max(self.image.size)
        return round(self.image.width * scale), round(self.image.height * scale)

    @property
    def extent(self) -> tuple[float, float]:
        """The image's size, less the part of a pixel by which reducing it has rounded that up."""
        (width, height), (across, down) = self.shape, self.image.size
        factor = -(-max(width, height) // max(across, down))
        is_reduced = (-(-width // factor), -(-height // factor)) == (across, down)
        return (width / factor, height / factor) if is_reduced else (across, down)


@contextmanager
def own_pixel_limit() -> Iterator[None]:
    """Pillow's limit is global, and knows nothing of reduced decoding."""
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual or Image.MAX_IMAGE_PIXELS


def frames(file: IO[bytes], suffix: str, side: int, most_megapixels: int) -> Iterator[Frame]:
    """Decodes one at a time."""
    try:
        opening, pixels = file.read(16), 0
        with Image.open(file, formats=_FORMATS) as image:
            sensor = None
            if isinstance(image, TiffImageFile):
                sensor = _sensor_size(image, opening, suffix in RAW_SUFFIXES)
            for _ in [None] if sensor else _steps(image):
                size = sensor or image.size
                pixels += image.width * image.height
                small = _decoded(image, side, most_megapixels)
                if pixels > _MOST_LARGEST_FRAMES * most_megapixels * 1e6:
                    raise _too_large("frames together", _MOST_LARGEST_FRAMES * most_megapixels)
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
    """In RGB. What is transparent becomes white, unless that would hide all the rest."""
    if image.mode == "RGB":
        return image
    on_white = laid_on(image, "white")
    is_hidden = np.asarray(on_white).min() >= _NEARLY_WHITE > np.asarray(image)[..., 3].min()
    return laid_on(image, "black") if is_hidden else on_white


def laid_on(image: Image.Image, colour: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")


def _steps(image: Image.Image) -> Iterator[object]:
    """Moves to each frame in turn."""
    if isinstance(image, TiffImageFile):
        return _tiff_pages(image)
    # The further pictures in a JPEG are previews, depth maps and the like.
    return iter([None]) if image.format == "MPO" else ImageSequence.Iterator(image)


def _milliseconds(image: Image.Image) -> float:
    if image.format in ("TIFF", "HEIF", "MPO") or not getattr(image, "is_animated", False):
        return 0
    return float(image.info.get("duration") or _USUAL_MILLISECONDS)


def _too_large(what: str, most_megapixels: int, pixels: int | None = None) -> UnreadableError:
    limit = Limit("max_megapixels", most_megapixels, "million pixels", pixels and pixels / 1e6)
    return UnreadableError(f"its {what} pass ", limit)


def _decoded(image: Image.Image, side: int, most_megapixels: int) -> Image.Image:
    width, height = image.size
    share = side / max(width, height)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, (max(round(width * share), 1), max(round(height * share), 1)))
    # A progressive JPEG is held whole even to be shown small.
    pixels = width * height if image.info.get("progressive") else image.width * image.height
    if pixels > most_megapixels * 1e6:
        raise _too_large(f"{width:,} × {height:,}", most_megapixels, width * height)
    with _one_large_at_a_time if pixels > _LARGE_PIXELS else nullcontext():
        # Loading turns a TIFF. Others are turned once small, and the next frame is drawn unturned.
        image.load()
        small = _reduced(image, max(max(image.size) // side, 1))
    small.info = {}
    small.getexif()[Tag.Orientation] = image.getexif().get(Tag.Orientation, 1)
    ImageOps.exif_transpose(small, in_place=True)
    return small


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """A copy, in RGBA if any of it is transparent, and otherwise in RGB."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these, and files do not say how many of their bits they use.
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


def _sensor_size(
    image: TiffImageFile, opening: bytes, is_named_raw: bool
) -> tuple[int, int] | None:
    """If the file is a camera's RAW one, the size of the largest picture in it."""
    exif, offsets = image.getexif(), image.tag_v2.get(Tag.SubIFDs, ())
    offsets = offsets if isinstance(offsets, tuple) else (offsets,)
    # Pillow's public way to these also decodes them, which it cannot do with a sensor's data.
    children = [exif._get_ifd_dict(offset) or {} for offset in offsets[:_MOST_CHILDREN]]
    largest = max([image.tag_v2, *children], key=lambda tags: _tiff_size(tags)[0])
    is_raw = (
        is_named_raw
        or opening[8:10] == b"CR"
        or Tag.DNGVersion in image.tag_v2
        or largest is not image.tag_v2
        or any(tags.get(Tag.PhotometricInterpretation) in _OF_A_SENSOR for tags in children)
    )
    return _tiff_size(largest) if is_raw else None


def _tiff_size(tags: Mapping[int, Any]) -> tuple[int, int]:
    return int(tags.get(Tag.ImageWidth, 0)), int(tags.get(Tag.ImageLength, 0))
