"""The view of an alignment in a notebook: a small table of its most telling passages."""

from retold.render.pages import render
from retold.render.passages.changes import excerpts
from retold.render.passages.run import AlignRun
from retold.results.wording import percent

_MOST_PASSAGES = 10
_EXCERPT_CHARACTERS = 400


def notebook_view(run: AlignRun) -> str:
    numbers = run.passages.most_telling(_MOST_PASSAGES)
    columns = run.rows(numbers.tolist())
    rows = [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]
    sides = excerpts(run.passages, run.passages.take(numbers), _EXCERPT_CHARACTERS)
    return render(
        "align-notebook.html", run=run, percent=percent, rows=list(zip(rows, sides, strict=True))
    )
