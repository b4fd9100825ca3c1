"""Seeded pictures with detail everywhere."""

import io
import random

from PIL import Image, ImageDraw, ImageFilter


def drawing(seed, size=(400, 300)):
    rng, image = random.Random(seed), Image.new("RGB", size, "grey")
    pen = ImageDraw.Draw(image)
    for step in range(250):
        x, y, reach = rng.randrange(size[0]), rng.randrange(size[1]), size[0] / (3 + step / 15)
        corners = [
            (x + rng.uniform(-reach, reach), y + rng.uniform(-reach, reach)) for _ in range(3)
        ]
        pen.polygon(corners, tuple(rng.randbytes(3)))
    return image.filter(ImageFilter.GaussianBlur(0.7))


def saved(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()
