"""Real OCR: prints a text on worn pages and has Tesseract read them back."""

import io
import os
import subprocess
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

LINES_A_PAGE = 50
PAGE_PIXELS = (1100, 1500)


def scan(text: str, blur: float, seed: int = 0) -> str:
    lines = textwrap.wrap(text, 80)
    random = np.random.default_rng(seed)
    pages = (lines[first : first + LINES_A_PAGE] for first in range(0, len(lines), LINES_A_PAGE))
    return "\n".join(_read(_print(page, blur, random)) for page in pages)


def _print(lines: list[str], blur: float, random: np.random.Generator) -> Image.Image:
    page = Image.new("L", PAGE_PIXELS, 255)
    font = ImageFont.truetype("DejaVuSerif.ttf", 20)
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((60, 50 + 28 * number), line, font=font, fill=0)
    ink = np.asarray(page.rotate(0.4, fillcolor=255).filter(ImageFilter.GaussianBlur(blur)))
    return Image.fromarray(ink + random.normal(0, 16, ink.shape) > 180)


def _read(page: Image.Image) -> str:
    picture = io.BytesIO()
    page.save(picture, "PNG")
    return subprocess.run(
        ["tesseract", "-", "-", "--psm", "6"],
        input=picture.getvalue(),
        capture_output=True,
        check=True,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
    ).stdout.decode()
