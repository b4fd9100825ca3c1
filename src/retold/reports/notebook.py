"""The view of an alignment in a notebook: a small table of its most telling passages."""

from retold.reports.changes import excerpts
from retold.reports.pages import render
from retold.reports.pairs import most_telling
from retold.reports.run import AlignRun

_MOST_PASSAGES = 10
_EXCERPT_CHARACTERS = 400


def notebook_view(run: AlignRun) -> str:
    numbers = most_telling(run.passages, run.pairs)[:_MOST_PASSAGES]
    rows = run.rows(numbers.tolist()).to_pylist()
    sides = excerpts(run.passages.take(numbers), _EXCERPT_CHARACTERS)
    return render("notebook.html", run=run, rows=list(zip(rows, sides, strict=True)))
