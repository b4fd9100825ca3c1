"""Decodes a picture as a viewer would show it, at no more than the size that is wanted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from retold.readers.document import UnreadableError

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP")
_SUFFIXES = """.jpg .jpeg .jpe .jfif .png .webp .gif .tif .tiff .bmp .heic .heif .avif .jxl .jp2
.dng .cr2 .cr3 .nef .arw .psd"""
SUFFIXES = frozenset(_SUFFIXES.split())
"""A file with one of these is meant to be a picture, whether or not it can be read."""
_NEARLY_WHITE = 235
_LARGE_PIXELS = 20_000_000
_one_large_at_a_time = threading.Lock()


class NotAPictureError(UnreadableError):
    pass


@contextmanager
def own_pixel_limit() -> Iterator[None]:
    """Pillow's limit is global, and knows nothing of reduced decoding."""
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual or Image.MAX_IMAGE_PIXELS


def decoded(
    file: IO[bytes], side: int, most_megapixels: int
) -> tuple[Image.Image, tuple[int, int]]:
    """In RGB, with a longer side of `side` up to twice that; and its full width and height."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            width, height = image.size
            share = side / max(width, height)
            image.draft(None, (max(round(width * share), 1), max(round(height * share), 1)))
            # A progressive JPEG is held whole even to be shown small.
            pixels = width * height if image.info.get("progressive") else image.width * image.height
            if pixels > most_megapixels * 1e6:
                raise UnreadableError(
                    f"its {width:,} × {height:,} pixels pass the limit of {most_megapixels} "
                    "million; --max-megapixels raises it"
                )
            with _one_large_at_a_time if pixels > _LARGE_PIXELS else nullcontext():
                ImageOps.exif_transpose(image, in_place=True)
                small = _in_rgb(image, max(max(image.size) // side, 1))
    except UnidentifiedImageError:
        raise NotAPictureError(
            "not a JPEG, PNG, WebP, GIF, TIFF or BMP picture, or a damaged one"
        ) from None
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise UnreadableError(f"a damaged picture ({error})") from None
    longer, shorter = max(width, height), min(width, height)
    return small, (longer, shorter) if small.width >= small.height else (shorter, longer)


def _in_rgb(image: Image.Image, factor: int) -> Image.Image:
    """What is transparent becomes white, unless that would hide all the rest."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these, and files do not say how many of their bits they use.
        values = np.nan_to_num(np.asarray(image.convert("F").reduce(factor)), posinf=0, neginf=0)
        top = next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
        return Image.fromarray((values.clip(0) * (255 / top)).astype(np.uint8)).convert("RGB")
    if not image.has_transparency_data:
        return (
            (image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB"))
            .reduce(factor)
            .convert("RGB")
        )
    small = (image if image.mode == "RGBA" else image.convert("RGBA")).reduce(factor)
    on_white = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small)
    if np.asarray(on_white).min() >= _NEARLY_WHITE > np.asarray(small)[..., 3].min():
        return Image.alpha_composite(Image.new("RGBA", small.size, "black"), small).convert("RGB")
    return on_white.convert("RGB")
