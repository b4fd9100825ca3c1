"""The readable view of an alignment: the pairs that share most, with their longest passages."""

import re
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from retold.passages.aligner import Passages
from retold.render.passages.changes import Excerpt, excerpts, marks_of
from retold.render.passages.run import AlignRun
from retold.results.wording import counted, described, percent, printable

_MOST_PAIRS = 10
_MOST_PASSAGES = 30
_EXCERPT_CHARACTERS = 360
_SHARED, _CHANGED, _ASIDE = "green", "yellow underline", "dim"
_STYLES = {"shared": _SHARED, "changed": _CHANGED, "own": _ASIDE}
_LEGEND = Text.assemble(("Shared", _SHARED), " and ", ("changed", _CHANGED), " text.")
_WHOLE_CHARACTERS = 2000


def show_alignment(result: Any) -> None:
    run: AlignRun = result._run
    console = Console()
    passages, pairs, shares = run.passages, run.pairs, run.shares
    best = np.lexsort((-shares.shared_words, -shares.besides_boilerplate))[:_MOST_PAIRS]
    shown = 0
    for pair in best.tolist():
        rows = np.flatnonzero(pairs.of_passage == pair)
        order = np.lexsort((-passages.words[rows], passages.boilerplate[rows]))
        longest = order[: _MOST_PASSAGES // len(best)]
        shown += len(longest)
        console.print(_pair_table(run, pair, passages.take(np.sort(rows[longest]))))
    if shown:
        console.print(_LEGEND)
    if shown < len(passages):
        console.print(
            f"Shown: {shown:,} of {counted(len(passages), 'passage')}. "
            "For all, add -o report.html or -o passages.csv.",
            highlight=False,
        )


def show_comparison(result: Any) -> None:
    """Short texts are shown whole, and long ones as their longest passages."""
    run: AlignRun = result._run
    passages, documents = run.passages, run.passages.corpus.documents[:2]
    if not len(run) or max(len(document.text) for document in documents) > _WHOLE_CHARACTERS:
        show_alignment(run)
        return
    table, cells = _headed_table(run, 0), []
    for (side, side_marks), document in zip(marks_of(passages).items(), documents, strict=True):
        # One character for another, so that offsets hold.
        unwrapped = re.sub(r"(?<!\n)\n(?!\r?\n)", " ", document.text)
        text = Text("".join(c if c == "\n" else printable(c) for c in unwrapped), _ASIDE)
        for start, end, marks in zip(*passages.offsets(side), side_marks, strict=True):
            for first, stop, kind in marks.stretches(end - start):
                if kind != "own":
                    text.stylize(f"not dim {_STYLES[kind]}", start + first, start + stop)
        cells.append(text)
    table.add_row(*cells)
    Console().print(table, _LEGEND)


def _headed_table(run: AlignRun, pair: int, *leading: Column) -> Table:
    pairs, corpus = run.pairs, run.passages.corpus
    table = Table(*leading, box=None, expand=True, padding=(0, 2, 1, 0), header_style="")
    for document, matched in ((pairs.a[pair], run.shares.a), (pairs.b[pair], run.shares.b)):
        size = int(corpus.lengths[document])
        share = f"{percent(matched.words[pair] / size)} of {counted(size, run.token_name)} shared"
        if boilerplate := matched.boilerplate[pair]:
            share += f", including {percent(boilerplate / size)} boilerplate"
        name = printable(corpus.documents[document].id)
        about = printable(described(corpus.documents[document].metadata))
        below = "".join(f"\n{line}" for line in (about, share) if line)
        table.add_column(Text.assemble((name, "bold"), (below, _ASIDE)), ratio=1, overflow="fold")
    return table


def _pair_table(run: AlignRun, pair: int, passages: Passages) -> Table:
    count = Text(counted(int(run.pairs.passages[pair]), "passage"), _ASIDE)
    table = _headed_table(run, pair, Column(count, width=16))
    for row, sides in enumerate(excerpts(passages, _EXCERPT_CHARACTERS)):
        size = counted(int(passages.words[row]), run.token_name)
        size += f"\n{percent(passages.similarity[row])} alike"
        size += "\nboilerplate" if passages.boilerplate[row] else ""
        cells = [
            _highlighted(excerpt, passages, row, side, run.settings.context)
            for side, excerpt in zip("ab", sides, strict=True)
        ]
        table.add_row(Text(size, _ASIDE), *cells)
    return table


def _highlighted(excerpt: Excerpt, passages: Passages, row: int, side: str, context: int) -> Text:
    document = passages.corpus.documents[passages.spans[side][row]]
    start, end = (int(offsets[row]) for offsets in passages.offsets(side))
    source, text = document.text, Text()
    if locator := document.locate(start):
        text.append(f"{printable(locator)}\n", "cyan")
    text.append(printable(source[max(start - context, 0) : start]), _ASIDE)
    for part, kind in excerpt.parts:
        text.append(printable(part), _STYLES[kind])
    text.append(" …" if excerpt.clipped else printable(source[end : end + context]), _ASIDE)
    return text
