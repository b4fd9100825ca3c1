"""Takes the README's pictures again, from the reports that its commands write.

Run `python tests/screenshots.py`, with Chromium on the PATH.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
WINDOW = {"width": 1200, "height": 1400}
MARGIN = 10
MAX_BYTES = 80_000


class View(NamedTuple):
    """Selectors for a picture's top and bottom elements, and for what to open first."""

    top: str
    bottom: str
    click: str | None = None


VIEWS = {
    "trace.png": View("#family h2", "#family .hint", click="#families tbody a"),
    "check.png": View("#class-overview h2", "#class-overview ol"),
    "dedup.png": View("#bars", "#matches > *"),
    "mail.png": View("#rows table", "#rows table", click="text=Your parcel is waiting"),
}


def examples():
    """Each block of commands in the README, with the name of the picture below it."""
    readme = (ROOT / "README.md").read_text("utf-8")
    return re.findall(r"```console\n([^`]*)```\s*!\[.*\]\(docs/pictures/(.*)\)", readme)


def write_report(block, folder):
    """Runs a block of commands in the folder, and returns the path of its report."""
    for line in re.findall(r"^\$ retold (.*)", block, re.M):
        command = [sys.executable, "-m", "retold", *shlex.split(line)]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return folder / re.search(r"-o (\S+\.html)", block)[1]


def photograph(page, report, view):
    page.goto(report.as_uri())
    if view.click:
        page.locator(view.click).first.click()
    page.mouse.move(0, 0)  # A row under the pointer would be highlighted.
    top, bottom = (
        page.locator(f"{selector} >> visible=true").first.bounding_box()
        for selector in (view.top, view.bottom)
    )
    start, end = top["y"] - MARGIN, bottom["y"] + bottom["height"] + MARGIN
    clip = {"x": 0, "y": start, "width": WINDOW["width"], "height": end - start}
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
    return picture.quantize(256, dither=Image.Dither.NONE)


def main():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        sys.exit("The pictures need Chromium on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        shutil.copytree(ROOT / "docs/samples", folder / "docs/samples")
        browser = playwright.chromium.launch(
            executable_path=chromium, args=[*QUIET, "--disable-lcd-text"]
        )
        page = browser.new_page(viewport=WINDOW, color_scheme="light")
        for block, name in examples():
            path = ROOT / "docs/pictures" / name
            photograph(page, write_report(block, folder), VIEWS[name]).save(path, optimize=True)
            if (size := path.stat().st_size) > MAX_BYTES:
                sys.exit(f"{name} has {size:,} bytes, and may have {MAX_BYTES:,}. Crop it closer.")


if __name__ == "__main__":
    main()
