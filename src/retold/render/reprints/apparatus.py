"""Writes the variants among each family's printings as a TEI critical apparatus.

It uses parallel segmentation, with the first printing as the base text. Wherever printings differ,
an `app` element holds the base's wording, the lemma, and the other readings.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from retold.model.arrays import Int64s
from retold.model.spans import union
from retold.render.reprints.graphs import TITLE
from retold.render.xml import element, lines, tei_document
from retold.reprints.collation import collate
from retold.results.reprints import Reprints, Witness

_LONGEST_LEMMA = 80
"""In characters. A longer variant, such as a cut, is divided where other variants lie inside it."""
_ENCODING = """
<encodingDesc>
<p>Only real changes are variants. Case, punctuation and a scanner's errors are not.</p>
<variantEncoding method="parallel-segmentation" location="internal"/>
</encodingDesc>"""


def apparatus(result: Reprints, _: Path) -> str:
    sources, texts = [], []
    for family in range(1, result.family_count + 1):
        witnesses = result.family(family)
        sources.append(element("listWit", {"n": str(family)}, lines(map(_witness, witnesses))))
        if links := [_relation(each) for each in witnesses if each.parent >= 0]:
            sources.append(element("listRelation", {"n": str(family)}, lines(links)))
        variants = [
            each.variants for each in collate(result.trees, family - 1, np.empty(0, np.int64))
        ]
        text = element("ab", {}, "".join(_segments(witnesses, variants)))
        texts.append(element("div", {"type": "family", "n": str(family)}, text))
    nothing = ["<p>No reprints were found.</p>"]
    return tei_document(
        title=TITLE,
        sources=lines(sources or nothing),
        descriptions=_ENCODING,
        content=f"<text><body>{lines(texts or nothing)}</body></text>",
    )


def _witness(each: Witness) -> str:
    row = each.row
    facts = [("idno", row.id), ("title", each.series), ("date", row.date)]
    named = " ".join(element(name, {}, escape(value)) for name, value in facts if value)
    scope = element("citedRange", {"unit": "character", "from": str(row.start), "to": str(row.end)})
    return element("witness", {"xml:id": f"p{each.number}"}, element("bibl", {}, named + scope))


def _relation(each: Witness) -> str:
    ends = {"active": f"#p{each.parent}", "passive": f"#p{each.number}"}
    link = {"name": "nearestSurvivingSourceOf", "type": each.order.replace(" ", "-")}
    return element("relation", link | ends | {"cert": f"{each.row.confidence:g}"})


def _segments(family: list[Witness], variants: list[Int64s]) -> Iterator[str]:
    """Yield the base text as markup, with an entry at each span where a printing differs.

    A row of `variants` is a range in that printing, and then the range of the base that it
    replaces.
    """
    base = family[0].text
    spans = _lemmas(np.concatenate(variants)[:, 2:])
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    edits = defaultdict[int, dict[int, list[tuple[int, int, str]]]](lambda: defaultdict(list))
    for number, (each, rows) in enumerate(zip(family, variants, strict=True)):
        text = each.text
        for start, end, first, last in rows.tolist():
            new = " " * (first == len(base)) + text[start:end]
            # Find the lemmas that the variant touches. The first of them gets its whole text.
            if first == last:
                touched = range(site := bisect_left(ends, first), site + 1)
            else:
                touched = range(bisect_right(ends, first), bisect_left(starts, last))
            for site in touched:
                edits[site][number].append((first, last, new if site == touched[0] else ""))
    done = 0
    for site, (start, end) in enumerate(spans):
        yield escape(base[done:start])
        yield _entry(family, base, start, end, edits[site])
        done = end
    yield escape(base[done:])


def _lemmas(ranges: Int64s) -> list[tuple[int, int]]:
    """Return disjoint spans of the base that cover the ranges. An insertion's span is empty.

    Short ranges that overlap are merged. Long ones are cut at the edges of the others.
    """
    groups, is_short = (
        np.zeros(len(ranges), np.int64),
        ranges[:, 1] - ranges[:, 0] <= _LONGEST_LEMMA,
    )
    _, starts, ends = union(groups[is_short], *ranges[is_short].T)
    short = set(zip(starts.tolist(), ends.tolist(), strict=True))
    edges = np.unique(np.concatenate([ranges[~is_short].ravel(), starts, ends]))
    # Drop the edges that lie strictly inside a short span.
    edges = edges[starts.searchsorted(edges) <= ends.searchsorted(edges, "right")]
    # With starts and ends sorted separately, the space between two edges is in a long range if more
    # of those have started than ended.
    long = np.sort(ranges[~is_short], axis=0)
    is_covered = long[:, 0].searchsorted(edges[1:]) > long[:, 1].searchsorted(edges[:-1], "right")
    return sorted(
        short
        | set(zip(edges[:-1][is_covered].tolist(), edges[1:][is_covered].tolist(), strict=True))
    )


def _entry(
    family: list[Witness],
    base: str,
    start: int,
    end: int,
    edits: dict[int, list[tuple[int, int, str]]],
) -> str:
    """Return the `app` element for one lemma, or only its text if all printings agree."""
    lemma = base[start:end]
    readings = {(usual := _words(lemma)): (lemma, list[str]())}
    for number, each in enumerate(family):
        text, done = "", start
        for first, last, new in edits.get(number, ()):
            text, done = text + base[done : max(first, done)] + new, min(last, end)
        text += base[done:end]
        key = _words(text) if number in edits else usual
        readings.setdefault(key, (text, []))[1].append(f"#p{each.number}")
    if len(readings) == 1:
        return escape(lemma)
    parts = (
        element("rdg" if n else "lem", {"wit": " ".join(witnesses)}, escape(text))
        for n, (text, witnesses) in enumerate(readings.values())
    )
    return element("app", {}, "".join(parts))


def _words(text: str) -> str:
    """Reduce a reading to its words, so that case and punctuation make no variant."""
    return re.sub(r"[\s!-/:-@‐-‧]+", " ", text.casefold()).strip()
