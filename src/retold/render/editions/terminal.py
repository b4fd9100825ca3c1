"""The terminal view of two editions: the number of links of each kind, and the least certain."""

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from retold.editions.links import PHRASE, UnitLink
from retold.results.editions import KINDS, EditionLinks
from retold.results.wording import printable, similarity_figure

_MOST_LINKS = 5
_MOST_CHARACTERS, _LEAD = 240, 40
_BAR = 30


def show_editions(result: EditionLinks) -> None:
    console, collation = Console(), result.collation
    counts = Table.grid(padding=(0, 2))
    for justify in ("left", "right", "left"):
        counts.add_column(justify=justify)
    for kind in (*KINDS, "moved"):
        bar = "━" * round(_BAR * result.counts[kind] / len(result))
        counts.add_row(kind, f"{result.counts[kind]:,}", Text(bar, "cyan"))
    console.print(counts, "")
    doubtful = collation.queue[:_MOST_LINKS]
    if not doubtful:
        return
    table = Table(box=None, expand=True, pad_edge=False, padding=(0, 1, 1, 1), header_style="dim")
    table.add_column("Least certain", no_wrap=True)
    for edition in collation.editions:
        table.add_column(Text(printable(edition.name)), ratio=1, overflow="fold")
    for link in doubtful:
        facts = f"{collation.kind(link)}\n{similarity_figure(link.similarity)}"
        table.add_row(Text(facts, "yellow"), _side(result, link, 0), _side(result, link, 1))
    console.print(table)
    console.print("To read all, add -o report.html; to correct them, --project DIR.")


def _side(result: EditionLinks, link: UnitLink, side: int) -> Text:
    unit = result.collation.editions[side].units[(link.a, link.b)[side]]
    spans = np.frombuffer(link.phrases, PHRASE)[:, 2 * side : 2 * side + 2].tolist()
    start = max(min(spans, default=[0])[0] - _LEAD, 0)
    part = unit.text[start : start + _MOST_CHARACTERS]
    # Cleaned one character at a time, so that the offsets still hold.
    text = Text("".join(map(printable, part)))
    for first, stop in spans:
        text.stylize("green", max(first - start, 0), max(stop - start, 0))
    ending = "…" * (start + len(part) < len(unit.text))
    return Text.assemble((printable(unit.id), "bold"), "\n", "…" * (start > 0), text, ending)
