"""Speed and quality of `retold align`. Each benchmark yields (what was measured, the figure)."""

import json
import random
import shutil
import string

import scores
from timing import REPEATS, RETOLD, YARDSTICK, once, side_by_side

FEDERALIST = "books/pg1404-the-federalist-papers.txt"
FRANKENSTEIN = "books/pg41445-frankenstein-or-the-modern-prometheus.txt"


def rows_in(path):
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def aligned(scratch, *arguments):
    once([*RETOLD, "align", *arguments, "-o", scratch / "out.jsonl"])
    return rows_in(scratch / "out.jsonl")


def beside_yardstick(arguments, inputs):
    once([*RETOLD, "align", *arguments])  # compiles the kernels
    ours, yardstick = side_by_side([*RETOLD, "align", *arguments], [*YARDSTICK, *inputs])
    return f"{ours.seconds / yardstick.seconds:.2f} yardsticks ({ours})"


def start_up(data, scratch):
    command = [*RETOLD, "align", data / "declarations", "-o", scratch / "out.html"]
    caches = (str(scratch / f"kernels {number}") for number in range(REPEATS))
    yield "the first run", sorted(once(command, NUMBA_CACHE_DIR=each) for each in caches)[1]
    once(command)
    yield "declarations to HTML", side_by_side(command)[0]


def books(data, scratch):
    folder = data / "books"
    for name in ("out.jsonl", "out.html"):
        cost = beside_yardstick([folder, "-o", scratch / name], [folder])
        yield f"books to {name}", f"{cost}; {(scratch / name).stat().st_size / 1e6:.1f} MB written"
    for preset in ("paraphrase", "ocr"):
        arguments = [folder, "--preset", preset, "-o", scratch / "out.jsonl"]
        yield f"books, {preset}", beside_yardstick(arguments, [folder])


def pan(data, scratch):
    corpus = data / "pan"
    sides = [corpus / "susp", corpus / "src"]
    common = [
        sides[0],
        "--against",
        sides[1],
        "--preset",
        "paraphrase",
        "-o",
        scratch / "out.jsonl",
    ]
    for name, extra in [("listed pairs", ["--only-pairs", corpus / "pairs"]), ("all pairs", [])]:
        cost = beside_yardstick([*common, *extra], sides)
        score = scores.plagdet(scores.pan_truth(corpus), rows_in(scratch / "out.jsonl"))
        yield f"pan, {name}", f"plagdet {score:.3f}; {cost}"


def bible(data, scratch):
    folder = data / "bible"
    rows = aligned(scratch, folder / "quotations.txt", "--against", folder / "books")
    recall, _ = scores.known_passages(folder / "quotations.tsv", rows, min_words=8)
    yield "quotations of 8+ words", f"recall {recall:.3f}"
    rows = aligned(scratch, data / FEDERALIST, "--against", folder / "books")
    yield "Federalist against the Bible", f"{len(rows)} passages"
    rows = aligned(scratch, folder / "books", "--within")
    recall, pieces = scores.known_passages(folder / "parallels.tsv", rows)
    yield "parallels", f"recall {recall:.3f} in {pieces:.2f} pieces"


def noisy_letters(data, scratch):
    corpus, verbatim = data / "pan", "02-no-obfuscation"
    truth = scores.pan_truth(corpus, verbatim)
    for side, folder in enumerate(("susp", "src")):
        (scratch / folder).mkdir()
        for name in {pair[side] for pair in truth}:
            text = (corpus / folder / name).read_bytes().decode()
            (scratch / folder / name).write_bytes(_with_wrong_letters(text, 0.1, name).encode())
    options = ["--only-pairs", corpus / verbatim / "pairs", "--preset", "ocr"]
    rows = aligned(scratch, scratch / "susp", "--against", scratch / "src", *options)
    yield "pan verbatim, 10% of letters wrong", f"plagdet {scores.plagdet(truth, rows):.3f}"


def real_ocr(data, scratch):
    if not shutil.which("tesseract"):
        yield "real OCR", "not run: needs Tesseract and the DejaVu fonts"
        return
    from scanning import scan

    text = (data / FRANKENSTEIN).read_text("utf-8")[100_000:124_000]
    (scratch / "clean.txt").write_text(text, "utf-8")
    for blur in (1.4, 1.8):
        (scratch / "scan.txt").write_text(scan(text, blur), "utf-8")
        rows = aligned(
            scratch, scratch / "clean.txt", "--against", scratch / "scan.txt", "--preset", "ocr"
        )
        share = scores.covered(range(len(text)), (range(r["a_start"], r["a_end"]) for r in rows))
        alike = sum(r["similarity"] * r["words"] for r in rows) / sum(r["words"] for r in rows)
        yield f"real OCR, {alike:.0%} of words right", f"{share / len(text):.1%} covered"


def _with_wrong_letters(text, share, seed):
    rng = random.Random(seed)
    return "".join(
        rng.choice(string.ascii_lowercase) if letter.isalpha() and rng.random() < share else letter
        for letter in text
    )


BENCHMARKS = [start_up, books, pan, bible, noisy_letters, real_ocr]
