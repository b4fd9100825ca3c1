"""Fifteen ways to edit a photograph, for the benchmarks and the tests."""

import random

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

CAPTIONS = [
    "when the build is green",
    "BEST PRICE TODAY",
    "summer holiday",
    "you won't believe this",
]
EXIF_ORIENTATION = 0x0112


def resize(image, rng):
    scale = rng.uniform(0.35, 0.6)
    size = (round(image.width * scale), round(image.height * scale))
    return image.resize(size, Image.Resampling.BICUBIC)


def tone(image, rng):
    """Change brightness and contrast by 25% each, up or down."""
    image = ImageEnhance.Brightness(image).enhance(rng.choice([0.75, 1.25]))
    return ImageEnhance.Contrast(image).enhance(rng.choice([0.75, 1.25]))


def watermark(image, rng):
    """Write half-transparent text across the middle."""
    layer = Image.new("RGBA", image.size)
    centre = (image.width / 2, image.height * rng.uniform(0.35, 0.65))
    font = ImageFont.load_default(image.width // 8)
    ImageDraw.Draw(layer).text(centre, "STOCK PHOTO", (255, 255, 255, 128), font, anchor="mm")
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def caption(image, rng):
    """Cover the top or bottom 12% with a black bar holding white text."""
    image = image.copy()
    bar = round(image.height * 0.12)
    top = rng.choice([0, image.height - bar])
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, top, image.width, top + bar), "black")
    font = ImageFont.load_default(max(1, bar // 2))
    draw.text((image.width / 2, top + bar / 2), rng.choice(CAPTIONS), "white", font, anchor="mm")
    return image


def crop(image, rng, share):
    """Remove `share` of the width and of the height, at a random offset."""
    dx, dy = round(image.width * share), round(image.height * share)
    left, top = rng.randint(0, dx), rng.randint(0, dy)
    return image.crop((left, top, left + image.width - dx, top + image.height - dy))


def border(image, rng):
    width = round(max(image.size) * rng.uniform(0.04, 0.10))
    return ImageOps.expand(image, width, rng.choice(["white", "black", "#b03030"]))


def letterbox(image, rng):
    bar = round(image.height * rng.uniform(0.12, 0.20))
    return ImageOps.expand(image, (0, bar), "black")


def rotate90(image, rng):
    return image.transpose(rng.choice([Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270]))


def rotate5(image, rng):
    """Tilt by 5 degrees on the same canvas; the corners turn black."""
    return image.rotate(rng.choice([-5, 5]), Image.Resampling.BICUBIC)


EDITS = {
    "none": lambda image, rng: image,
    "resize": resize,
    "jpeg30": lambda image, rng: image,  # done by save_options
    "grey": lambda image, rng: image.convert("L"),
    "tone": tone,
    "watermark": watermark,
    "caption": caption,
    "crop10": lambda image, rng: crop(image, rng, 0.10),
    "crop25": lambda image, rng: crop(image, rng, 0.25),
    "border": border,
    "letterbox": letterbox,
    "mirror": lambda image, rng: ImageOps.mirror(image),
    "rotate90": rotate90,
    # Stored sideways with an EXIF tag that makes a viewer show it upright.
    "exif_rotate": lambda image, rng: image.transpose(Image.Transpose.ROTATE_90),
    "rotate5": rotate5,
}


def save_options(edit):
    options = {"quality": 30 if edit == "jpeg30" else 88}
    if edit == "exif_rotate":
        options["exif"] = Image.Exif()
        options["exif"][EXIF_ORIENTATION] = 6
    return options


def write_edits(original, name, folder):
    """As NAME.EDIT.jpg."""
    for edit, apply in EDITS.items():
        edited = apply(original, random.Random(f"{name}/{edit}"))
        edited.save(folder / f"{name}.{edit}.jpg", **save_options(edit))
