"""Different pictures that look alike, and true copies of them, for the benchmarks and the tests."""

import io
import random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

WORDS = """budget plan review growth market team risk cost sales target launch design supply quality
north south bread milk apples coffee rice butter cheese onions pepper lemons""".split()  # noqa: SIM905
LETTERS = "bdpqnuEFOQ0CGNZMW69Il1coBR8"


def font(size):
    return ImageFont.load_default(size)


def icon(letter, colour="black", badge=None, side=128):
    image = Image.new("RGBA", (side, side))
    pen = ImageDraw.Draw(image)
    if badge:
        pen.rounded_rectangle((4, 4, side - 4, side - 4), side // 6, badge)
    pen.text((side / 2, side / 2), letter, colour, font(side * 0.7), anchor="mm")
    return image


def _phrase(seed, words):
    return " ".join(random.Random(seed).sample(WORDS, words))


def slide(number, ground="white", ink="black", photo=None):
    """One word is its own, which the first lacks. `ground` is a colour or a picture."""
    size = 1280, 720
    image = Image.new("RGB", size, ground) if isinstance(ground, str) else ground.resize(size)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 1280, 110), "#1d3f72")
    pen.ellipse((1160, 15, 1240, 95), "orange")
    pen.text((60, 28), "Quarterly review", "white", font(48))
    for line in range(5):
        own = f" {WORDS[number]}" if line == 2 and number else ""
        pen.text((80, 180 + 85 * line), f"- {_phrase(line, 3)}{own}", ink, font(32))
    if photo:
        image.paste(photo.resize((560, 520)), (700, 150))
    return image


def receipt(number):
    """Only the digits of the total are its own."""
    image = Image.new("RGB", (480, 900), "#fbfaf5")
    pen = ImageDraw.Draw(image)
    pen.text((240, 60), "CORNER SHOP", "black", font(44), anchor="mm")
    for line in range(16):
        pen.text((40, 140 + 38 * line), _phrase(line, 2), "black", font(22))
        pen.text(
            (440, 140 + 38 * line), f"{line * 37 % 9}.{line + 40}", "black", font(22), anchor="ra"
        )
    pen.text((40, 790), f"TOTAL {100 + number}.50", "black", font(22))
    return image


def form(number):
    """A page at 150 dots an inch, with one field filled in. The first is blank."""
    image = Image.new("RGB", (1240, 1754), "white")
    pen = ImageDraw.Draw(image)
    pen.text((120, 110), "Application for a permit", "black", font(50))
    for line in range(14):
        top = 240 + 100 * line
        pen.text((120, top), _phrase(line, 6), "black", font(22))
        pen.rectangle((120, top + 32, 1120, top + 80), outline="grey", width=2)
    if number:
        pen.text((135, 785), f"No. {4700 + number}", "navy", font(24))
    return image


def page(number):
    """Full of small print, of which one line is its own."""
    image = Image.new("RGB", (850, 1100), "white")
    for line in range(55):
        words = _phrase(line + 100 * number * (line == 30), 14)
        ImageDraw.Draw(image).text((30, 30 + 19 * line), words, "black", font(16))
    return image


def chart(number):
    """One bar has a height of its own."""
    image = Image.new("RGB", (800, 600), "white")
    pen = ImageDraw.Draw(image)
    pen.line((60, 40, 60, 540, 760, 540), "black", 2)
    for bar, height in enumerate([300, 420, 100 + 14 * number, 250, 380]):
        pen.rectangle((100 + 130 * bar, 540 - height, 190 + 130 * bar, 538), "#4c9be8")
        pen.text((110 + 130 * bar, 550), WORDS[bar], "black", font(18))
    return image


def laid_on(ground, image):
    ground = ground.resize((image.width * 2, image.height + 100))
    ground.paste(image, (image.width // 2, 50))
    return ground


def scanned(image, seed):
    """A little askew, on paper with a grain and uneven light."""
    rng = np.random.default_rng(seed)
    tilted = image.rotate(rng.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor="white")
    light = np.linspace(0.85, 0.95, image.width)[:, None]
    pixels = np.asarray(tilted) * light + rng.normal(0, 5, (image.height, image.width, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _legible_on(photo):
    return "white" if np.asarray(photo.convert("L")).mean() < 140 else "black"


def families(count, photo):
    """By name, pictures that all differ."""
    slope = Image.linear_gradient("L").point(lambda level: 150 + level // 3).convert("RGB")
    makers = {
        "black icons": lambda n: icon(LETTERS[n]),
        "white icons": lambda n: icon(LETTERS[n], "white"),
        "red icons": lambda n: icon(LETTERS[n], "#d22", side=256),
        "small icons": lambda n: icon(LETTERS[n], side=48),
        "badges": lambda n: icon(LETTERS[n], "white", "#2a62c9"),
        "slides": slide,
        "dark slides": lambda n: slide(n, "#15181f", "#ddd"),
        "shaded slides": lambda n: slide(n, slope),
        "slides with a photograph": lambda n: slide(n, photo=photo),
        "slides on a dimmed photograph": lambda n: slide(n, photo.point(lambda v: v // 3), "white"),
        "slides on a photograph": lambda n: slide(n, photo, _legible_on(photo)),
        "receipts": receipt,
        "scanned receipts": lambda n: scanned(receipt(n), n),
        "receipts on a table": lambda n: scanned(laid_on(photo, receipt(n)), n),
        "forms": form,
        "pages": page,
        "charts": chart,
    }
    return {name: map(make, range(count)) for name, make in makers.items()}


def copies(image):
    """By name, files that all show the picture."""
    lossy = "WEBP" if image.mode == "RGBA" else "JPEG"
    ways = {
        "original": (1, "PNG", {"compress_level": 1}),
        "recompressed": (1, lossy, {"quality": 40}),
        "smaller": (0.63, lossy, {"quality": 80}),
    }
    for name, (scale, kind, options) in ways.items():
        size = round(image.width * scale), round(image.height * scale)
        image.resize(size).save(file := io.BytesIO(), kind, **options)
        yield name, file.getvalue()


def card(number, photo, ink=None):
    """A quotation of its own, in two centred lines straight on the photograph."""
    image = photo.resize((900, 900))
    words = f"{_phrase(2 * number, 3)}\n{_phrase(2 * number + 1, 2)}"
    ink = ink or _legible_on(photo)
    ImageDraw.Draw(image).text((450, 450), words, ink, font(56), anchor="mm", align="center")
    return image


def shot(photo, subject, place, seed):
    """One shot of a burst, with a grain and a framing of its own.

    `subject` stands at `place`, in shares of the width and the height, or is absent for None.
    """
    rng, image, size = np.random.default_rng(seed), photo.copy(), (70, 110)
    if place:
        ImageDraw.Draw(outline := Image.new("L", size)).ellipse((0, 0, *size), 255)
        corner = round(place[0] * photo.width), round(place[1] * photo.height)
        image.paste(subject.resize(size), corner, outline)
    left, top = rng.uniform(0, 6, 2)
    width, height = photo.width - 6, photo.height - 6
    image = image.resize((width, height), box=(left, top, left + width, top + height))
    pixels = np.asarray(image) * rng.uniform(0.97, 1.03) + rng.normal(0, 2, (height, width, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
