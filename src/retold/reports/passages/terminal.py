"""The readable view of an alignment: the pairs that share most, with their longest passages."""

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from retold.passages.aligner import Passages
from retold.reports.passages.changes import Excerpt, excerpts
from retold.reports.passages.run import AlignRun
from retold.reports.wording import counted, printable

_MOST_PAIRS = 10
_MOST_PASSAGES = 30
_EXCERPT_CHARACTERS = 360
_SHARED, _CHANGED, _ASIDE = "green", "yellow underline", "dim"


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
        console.print(Text.assemble(("Shared", _SHARED), " and ", ("changed", _CHANGED), " words."))
    if shown < len(passages):
        console.print(
            f"Shown: {shown:,} of {counted(len(passages), 'passage')}, without boilerplate. "
            "For all, add -o report.html or -o passages.csv.",
            highlight=False,
        )


def _pair_table(run: AlignRun, pair: int, passages: Passages) -> Table:
    pairs, corpus = run.pairs, passages.corpus
    table = Table(box=None, expand=True, padding=(0, 2, 1, 0), header_style="")
    table.add_column(Text(counted(int(pairs.passages[pair]), "passage"), _ASIDE), width=14)
    for document, covered in ((pairs.a[pair], pairs.a_covered), (pairs.b[pair], pairs.b_covered)):
        share = covered[pair] / (
            corpus.tokens.bounds[document + 1] - corpus.tokens.bounds[document]
        )
        name = printable(corpus.documents[document].id)
        header = Text.assemble((name, "bold"), (f"\n{share:.1%} shared", _ASIDE))
        table.add_column(header, ratio=1, overflow="fold")
    for row, sides in enumerate(excerpts(passages, _EXCERPT_CHARACTERS)):
        size = f"{counted(int(passages.words[row]), 'word')}\n{passages.similarity[row]:.0%} alike"
        cells = [
            _highlighted(excerpt, passages, row, side, run.settings.context)
            for side, excerpt in zip("ab", sides, strict=True)
        ]
        table.add_row(Text(size, _ASIDE), *cells)
    return table


def _highlighted(excerpt: Excerpt, passages: Passages, row: int, side: str, context: int) -> Text:
    source = passages.corpus.documents[passages.spans[side][row]].text
    start, end = (int(offsets[row]) for offsets in passages.offsets(side))
    text = Text()
    text.append(printable(source[max(start - context, 0) : start]), _ASIDE)
    for number, part in enumerate(excerpt.parts):
        text.append(printable(part), _CHANGED if number % 2 else _SHARED)
    text.append(" …" if excerpt.clipped else printable(source[end : end + context]), _ASIDE)
    return text
