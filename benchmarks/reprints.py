"""Quality and speed of `retold trace`."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace

from editions import rows_of, units_of
from reprint_pages import Press, pages_of, revisions_of, score
from timing import RETOLD, side_by_side

import retold

SCANS = (0.002, 0.01, 0.02, 0.04, 0.06)
PRESSES = {
    "clean": Press(),
    "clean, only endings change": Press(small_edits=1.0, extracts=0.0),
    "scans": Press(SCANS),
    "scans, 30% lost": Press(SCANS, lost=0.3),
    "10% of letters wrong, 15% lost": Press((0.1,), lost=0.15),
    "three articles a page": Press(SCANS, lost=0.15, articles_a_page=3),
    "three a page, some copied together": Press(SCANS, lost=0.15, articles_a_page=3, together=0.2),
}
LICENCES = "AFL APSL Apache CC-BY CECILL EUPL GFDL GPL LPPL MPL OGL-UK OLDAP OSL SGI-B ZPL"


def novels(data):
    paths = [path for name in ("pg145-", "pg1260-") for path in (data / "books").glob(f"{name}*")]
    return " ".join(path.read_text("utf-8", "replace")[30_000:-30_000] for path in paths).split()


def traced(pages):
    return retold.trace(
        [retold.Document(page["id"], page["text"], {"date": page["date"]}) for page in pages]
    )


def reprint_trees(data, scratch):
    words = novels(data)
    for seed, (name, press) in enumerate(PRESSES.items()):
        pages, truth = pages_of(words, 120, press, seed)
        yield name, score(truth, traced(pages))
    pages, truth = pages_of(words, 120, Press(SCANS, lost=0.15), len(PRESSES))
    for name, share, letters in (
        ("months", 1, 7),
        ("20% only years", 0.2, 4),
        ("20% undated", 0.2, 0),
    ):
        chance = random.Random(0)
        vague = [
            page | {"date": page["date"][:letters]} if chance.random() < share else page
            for page in pages
        ]
        yield f"scans, 15% lost, {name}", score(truth, traced(vague))


def revised_texts(folder, most):
    """Runs of linked paragraphs, as their words in both editions."""
    old, new = (units_of(folder / f"{side}.xml") for side in "ab")
    linked, pairs = dict(row[:2] for row in rows_of(folder / "links.tsv")), [([], [])]
    for name in (name for name in old if name in linked):
        if len(pairs[-1][0]) > 500:
            pairs.append(([], []))
        for words, text in zip(pairs[-1], (old[name], new[linked[name]]), strict=True):
            words += re.findall(r"\w+", text.lower())
    return pairs[:most]


def licence_histories(data):
    """Each version of a licence is taken to come from the one numbered before it."""
    versions = defaultdict(list)
    with (data / "records/spdx.jsonl").open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            found = re.fullmatch(r"(.*?)-(\d[\d.]*[a-z]?)(-only)?", record["id"])
            if found and found[1] in LICENCES.split():
                versions[found[1]].append((found[2], record["text"]))
    for name, history in versions.items():
        history = sorted(dict(history).items())
        ids = [f"{name}-{version}" for version, _ in history]
        pages = [
            {"id": ids[n], "date": str(1990 + n), "text": text}
            for n, (_, text) in enumerate(history)
        ]
        yield (
            pages,
            [
                (ids[n], 0, len(text), name, ids[n - 1] if n else None)
                for n, (_, text) in enumerate(history)
            ],
        )


def real_revisions(data, scratch):
    truth, rows = [], []
    for number, (pages, parents) in enumerate(licence_histories(data)):
        truth += parents
        rows += [replace(row, family=(number, row.family)) for row in traced(pages)]
    yield "licences' versions", score(truth, rows)
    for name in ("frankenstein", "geneva-kjv"):
        pairs = revised_texts(data / "editions" / name, 100)
        for noise in (0.0, 0.02):
            pages, truth = revisions_of(pairs, noise, 0)
            yield f"edits of {name}, {noise:.0%} misread", score(truth, traced(pages))


def reprint_speed(data, scratch):
    words, path, out = novels(data), scratch / "pages.jsonl", scratch / "out.jsonl"
    for name, articles, press in (
        ("600 articles", 600, Press(SCANS, lost=0.15)),
        ("one family of 1,250", 1, Press(SCANS, printings=(1250, 1250), extracts=0.0)),
        ("one family of 5,000", 1, Press(SCANS, printings=(5000, 5000), extracts=0.0)),
    ):
        pages, truth = pages_of(words, articles, press, 0)
        path.write_text("".join(json.dumps(page) + "\n" for page in pages))
        yield name, score(truth, traced(pages))
        ours, aligned, report = side_by_side(
            [*RETOLD, "trace", path, "-o", out],
            [*RETOLD, "align", "--preset", "ocr", path, "-o", out],
            [*RETOLD, "trace", path, "-o", scratch / "out.html"],
        )
        yield name, f"{ours}; {ours.seconds / aligned.seconds:.2f} times align; to HTML {report}"


BENCHMARKS = [reprint_trees, real_revisions, reprint_speed]
