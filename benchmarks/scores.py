"""Scores passages and pairs against known answers."""

import csv
import math
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree


def by_pair(rows):
    """Each pair of file names, in both directions, with the two ranges of its passages."""
    pairs = defaultdict(set)
    for row in rows:
        a, b = (range(int(row[f"{side}_start"]), int(row[f"{side}_end"])) for side in "ab")
        names = Path(row["a"]).name, Path(row["b"]).name
        pairs[names].add((a, b))
        pairs[names[::-1]].add((b, a))
    return pairs


def touching(passage, others):
    return [
        other
        for other in others
        if all(x.start < y.stop and y.start < x.stop for x, y in zip(passage, other, strict=True))
    ]


def covered(span, others):
    return len(set(span).intersection(set().union(*others)))


def known_passages(truth, rows, min_words=0):
    """The share of known passages of which half is found, and the mean pieces that it takes."""
    found = by_pair(rows)
    with truth.open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    cases = [case for case in cases if int(case.get("words", min_words)) >= min_words]
    pieces = []
    for case in cases:
        known = [range(int(case[f"{s}_start"]), int(case[f"{s}_end"])) for s in "ab"]
        hits = touching(known, found[case["a"], case["b"]])
        if 2 * covered(known[0], [a for a, _ in hits]) >= len(known[0]):
            pieces.append(len(hits))
    return len(pieces) / len(cases), fmean(pieces or [0])


def pan_truth(corpus, kinds="*"):
    """The true cases of each listed pair in the folders that match `kinds`."""

    def span(case, side):
        start = int(case.get(f"{side}_offset"))
        return range(start, start + int(case.get(f"{side}_length")))

    truth = {}
    for listing in corpus.glob(f"{kinds}/pairs"):
        for a, b in map(str.split, listing.read_text().splitlines()):
            tree = ElementTree.parse(listing.with_name(f"{Path(a).stem}-{Path(b).stem}.xml"))
            cases = tree.findall("feature[@name='plagiarism']")
            truth[a, b] = {(span(case, "this"), span(case, "source")) for case in cases}
    return truth


def _share_found(passage, others):
    hits = touching(passage, others)
    inside = sum(covered(passage[side], [hit[side] for hit in hits]) for side in (0, 1))
    return inside / sum(map(len, passage))


def pan_recall(truth, rows):
    found = by_pair(rows)
    return fmean(_share_found(case, found[pair]) for pair in truth for case in truth[pair])


def plagdet(truth, rows):
    """PAN's measure: F1 over characters, macro-averaged, lowered when a case is found in pieces."""
    found, recall = by_pair(rows), pan_recall(truth, rows)
    cases = [(case, found[pair]) for pair in truth for case in truth[pair]]
    precision = fmean(_share_found(each, truth[pair]) for pair in truth for each in found[pair])
    granularity = fmean(filter(None, (len(touching(case, passages)) for case, passages in cases)))
    return 2 * precision * recall / (precision + recall) / math.log2(1 + granularity)


def cover(truth, rows):
    """F1 of side a's characters. One is right where its passage touches the true source."""
    found, cases = by_pair(rows), by_pair(truth)
    true = got = right = 0
    for pair in {(Path(row["a"]).name, Path(row["b"]).name) for row in [*truth, *rows]}:
        true += len(set().union(*(a for a, _ in cases[pair])))
        got += len(set().union(*(a for a, _ in found[pair])))
        right += len(
            {
                n
                for case in cases[pair]
                for a, _ in touching(case, found[pair])
                for n in a
                if n in case[0]
            }
        )
    return 2 * right / (true + got)


def pairs(truth, found):
    """In a process of its own, or its memory would count towards every later command's peak."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_pairs, truth, found).result()


def _pairs(truth, found):
    """Of the unordered pairs in the first two columns of two TSV files."""

    def pairs_in(path):
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file, delimiter="\t")
            next(rows)
            return {hash(frozenset(row[:2])) for row in rows}

    true, got = pairs_in(truth), pairs_in(found)
    right = len(true & got)
    return (
        f"precision {right / max(len(got), 1):.3f}, recall {right / max(len(true), 1):.3f} "
        f"({len(got) - right} extra, {len(true) - right} missed)"
    )
