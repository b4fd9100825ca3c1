"""The terminal view of an alignment: the pairs that share most, with their longest passages."""

import re
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from retold.model.arrays import Records
from retold.passages.records import shorter_side
from retold.render.metadata import described
from retold.render.passages.changes import Excerpt, excerpts, marks_of
from retold.results.alignment import PassageResult
from retold.results.wording import counted, percent, printable

_MOST_PAIRS = 10
_MOST_PASSAGES = 30
_EXCERPT_CHARACTERS = 360
_SHARED, _CHANGED, _ASIDE = "green", "yellow underline", "dim"
_STYLES = {"shared": _SHARED, "changed": _CHANGED, "inserted": _ASIDE}
_LEGEND = Text.assemble(("Shared", _SHARED), " and ", ("changed", _CHANGED), " text.")
_WHOLE_CHARACTERS = 2000


def show_alignment(result: PassageResult[Any]) -> None:
    console = Console()
    passages, best, shown = result.passages, result.shares.closest_pairs(_MOST_PAIRS), 0
    for pair in best:
        rows = passages.take(pair["first"] + np.arange(pair["passages"]))
        ranked = np.lexsort((-shorter_side(rows), rows["boilerplate"]))
        longest = ranked[: _MOST_PASSAGES // len(best)]
        shown += len(longest)
        console.print(_pair_table(result, pair, rows[np.sort(longest)]))
    if shown:
        console.print(_LEGEND)
    if shown < len(passages):
        console.print(
            f"Shown: {shown:,} of {counted(len(passages), 'passage')}. "
            "For all, add -o report.html or -o passages.csv.",
            highlight=False,
        )


def show_comparison(result: PassageResult[Any]) -> None:
    """Print two short texts whole with their matches marked, or long ones' longest passages."""
    passages, documents = result.passages, list(map(result.passages.corpus.document, (0, 1)))
    if not len(result) or max(len(document.text) for document in documents) > _WHOLE_CHARACTERS:
        show_alignment(result)
        return
    table, cells = _headed_table(result, result.shares.closest_pairs(1)[0]), []
    rows = passages.take(np.arange(len(result)))
    for (side, side_marks), document in zip(
        marks_of(passages, rows).items(), documents, strict=True
    ):
        # Both lines replace one character by one, so that the offsets still hold.
        unwrapped = re.sub(r"(?<!\n)\n(?!\r?\n)", " ", document.text)
        text = Text("".join(c if c == "\n" else printable(c) for c in unwrapped), _ASIDE)
        for start, end, marks in zip(*rows[f"{side}_offsets"].T, side_marks, strict=True):
            for first, stop, kind in marks.stretches(end - start):
                if kind != "inserted":
                    text.stylize(f"not dim {_STYLES[kind]}", start + first, start + stop)
        cells.append(text)
    table.add_row(*cells)
    Console().print(table, _LEGEND)


def _headed_table(result: PassageResult[Any], pair: Records, *leading: Column) -> Table:
    corpus = result.passages.corpus
    table = Table(*leading, box=None, expand=True, padding=(0, 2, 1, 0), header_style="")
    for side in "ab":
        document, size = corpus.document(int(pair[side])), int(corpus.lengths[pair[side]])
        words, boilerplate = pair[f"{side}_matched"].item()
        share = f"{percent(words / size)} of {counted(size, result.token_name)} shared"
        if boilerplate:
            share += f", including {percent(boilerplate / size)} boilerplate"
        name = printable(document.id)
        about = printable(described(document.metadata))
        below = "".join(f"\n{line}" for line in (about, share) if line)
        table.add_column(Text.assemble((name, "bold"), (below, _ASIDE)), ratio=1, overflow="fold")
    return table


def _pair_table(result: PassageResult[Any], pair: Records, rows: Records) -> Table:
    count = Text(counted(int(pair["passages"]), "passage"), _ASIDE)
    table = _headed_table(result, pair, Column(count, width=16))
    for row, sides in zip(rows, excerpts(result.passages, rows, _EXCERPT_CHARACTERS), strict=True):
        size = counted(int(shorter_side(row)), result.token_name)
        size += f"\n{percent(row['similarity'])} alike"
        size += "\nin meaning" if row["by_meaning"] else ""
        size += "\nboilerplate" if row["boilerplate"] else ""
        cells = [
            _highlighted(result, excerpt, row, side)
            for side, excerpt in zip("ab", sides, strict=True)
        ]
        table.add_row(Text(size, _ASIDE), *cells)
    return table


def _highlighted(result: PassageResult[Any], excerpt: Excerpt, row: Records, side: str) -> Text:
    document, context = result.passages.corpus.document(int(row[side])), result.settings.context
    start, end = row[f"{side}_offsets"].tolist()
    source, text = document.text, Text()
    if locator := document.locate(start):
        text.append(f"{printable(locator)}\n", "cyan")
    text.append(printable(source[max(start - context, 0) : start]), _ASIDE)
    for part, kind in excerpt.parts:
        text.append(printable(part), _STYLES[kind])
    text.append(" …" if excerpt.clipped else printable(source[end : end + context]), _ASIDE)
    return text
