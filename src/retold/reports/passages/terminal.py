"""The readable view of an alignment: the pairs that share most, with their longest passages."""

import re
from itertools import pairwise

import numpy as np
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from retold.passages.aligner import Passages
from retold.reports.passages.changes import Excerpt, changed_lengths, excerpts
from retold.reports.passages.run import AlignRun
from retold.reports.wording import counted, described, percent, printable

_MOST_PAIRS = 10
_MOST_PASSAGES = 30
_EXCERPT_CHARACTERS = 360
_SHARED, _CHANGED, _ASIDE = "green", "yellow underline", "dim"
_LEGEND = Text.assemble(("Shared", _SHARED), " and ", ("changed", _CHANGED), " text.")
_WHOLE_CHARACTERS = 2000


def show_alignment(run: AlignRun) -> None:
    console = Console()
    passages, pairs = run.passages, run.pairs
    best = np.argsort(-pairs.shared_words, kind="stable")[
        : min(_MOST_PAIRS, np.count_nonzero(pairs.passages))
    ]
    shown = 0
    for pair in best.tolist():
        rows = np.flatnonzero((pairs.of_passage == pair) & ~passages.boilerplate)
        longest = np.argsort(-passages.words[rows], kind="stable")[: _MOST_PASSAGES // len(best)]
        shown += len(longest)
        console.print(_pair_table(run, pair, passages.take(np.sort(rows[longest]))))
    if shown:
        console.print(_LEGEND)
    if shown < len(passages):
        console.print(
            f"Shown: {shown:,} of {counted(len(passages), 'passage')}"
            f"{', without boilerplate' if passages.boilerplate.any() else ''}. "
            "For all, add -o report.html or -o passages.csv.",
            highlight=False,
        )


def show_comparison(run: AlignRun) -> None:
    """Short texts are shown whole, and long ones as their longest passages."""
    passages, documents = run.passages, run.passages.corpus.documents
    if not len(run) or max(len(document.text) for document in documents) > _WHOLE_CHARACTERS:
        show_alignment(run)
        return
    table, cells = _headed_table(run, 0), []
    for (side, changes), document in zip(changed_lengths(passages).items(), documents, strict=True):
        # One character for another, so that offsets hold.
        unwrapped = re.sub(r"(?<!\n)\n(?!\r?\n)", " ", document.text)
        text = Text("".join(c if c == "\n" else printable(c) for c in unwrapped), _ASIDE)
        for start, end, lengths in zip(*passages.offsets(side), changes, strict=True):
            cuts = [start, *(start + np.cumsum(lengths, dtype=int)), end]
            for number, (first, stop) in enumerate(pairwise(cuts)):
                text.stylize(f"not dim {_CHANGED if number % 2 else _SHARED}", first, stop)
        cells.append(text)
    table.add_row(*cells)
    Console().print(table, _LEGEND)


def _headed_table(run: AlignRun, pair: int, *leading: Column) -> Table:
    pairs, corpus = run.pairs, run.passages.corpus
    table = Table(*leading, box=None, expand=True, padding=(0, 2, 1, 0), header_style="")
    for document, covered in ((pairs.a[pair], pairs.a_covered), (pairs.b[pair], pairs.b_covered)):
        size = int(corpus.lengths[document])
        share = f"{percent(covered[pair] / size)} of {counted(size, run.token_name)} shared"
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
    for number, part in enumerate(excerpt.parts):
        text.append(printable(part), _CHANGED if number % 2 else _SHARED)
    text.append(" …" if excerpt.clipped else printable(source[end : end + context]), _ASIDE)
    return text
