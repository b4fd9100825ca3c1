"""Speed and quality of the readers. Speeds are warm, on one thread, from the file to its text."""

import json
import re
import shutil
import time
from collections import Counter
from statistics import mean, median

from timing import RETOLD, side_by_side


def _megabytes_a_second(folder):
    import retold

    def once():
        started = time.perf_counter()
        for _ in retold.read(folder, strict=True):
            pass
        return time.perf_counter() - started

    size = sum(path.stat().st_size for path in folder.iterdir())
    return f"{size / 1e6 / median([once() for _ in range(7)]):.0f} MB/s"


def main_text_f1(data):
    """The means of precision and recall over pages, by word 4-grams with repeats."""
    import retold

    def grams(text):
        words = re.findall(r"\w+", text.lower())
        return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))

    precisions, recalls = [], []
    for page in map(json.loads, (data / "pages.jsonl").read_text("utf-8").splitlines()):
        [document] = retold.read(data / page["file"])
        found, wanted = grams(document.text), grams(page["article_body"])
        shared = (found & wanted).total()
        precisions.append(shared / max(found.total(), 1))
        recalls.append(shared / max(wanted.total(), 1))
    precision, recall = mean(precisions), mean(recalls)
    return 2 * precision * recall / (precision + recall)


def markup(data, scratch):
    yield "editions/tei", _megabytes_a_second(data / "editions/tei")
    yield "web/html", _megabytes_a_second(data / "web/html")
    for folder, copies in [("editions/tei", 30), ("web/html", 50)]:
        many = scratch / folder
        for copy in range(copies):
            shutil.copytree(data / folder, many / str(copy))
        size = sum(path.stat().st_size for path in many.glob("*/*")) / 1e6
        [cost] = side_by_side([*RETOLD, "read", many])
        yield f"{folder}, {size:.0f} MB, as a process", f"{size / cost.seconds:.0f} MB/s; {cost}"
    yield "web/html, main text", f"F1 {main_text_f1(data / 'web'):.3f}"


def pdfs(data, scratch):
    """The books are printed by Chromium, which must be on the PATH."""
    import html

    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for book in sorted(data.glob("books/*"))[:12]:
            text = html.escape(book.read_text("utf-8", "replace")[:500_000])
            page.set_content(f"<pre>{text}</pre>")
            page.pdf(path=scratch / f"{book.stem}.pdf")
    largest = max(scratch.iterdir(), key=lambda path: path.stat().st_size)
    for name, path in [("12 PDFs", scratch), ("the largest", largest)]:
        one, every = side_by_side([*RETOLD, "read", path, "--threads", 1], [*RETOLD, "read", path])
        yield name, f"{every.seconds:.2f} s; {one.seconds:.2f} s on one thread"


BENCHMARKS = [markup, pdfs]
