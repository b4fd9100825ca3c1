"""The views that passages carry with them: their report, and a small table for a notebook."""

from typing import Any

from retold.render.notebook import PLAIN
from retold.render.pages import render
from retold.render.passages.changes import excerpts
from retold.render.passages.page import align_page
from retold.results.alignment import PassageResult
from retold.results.wording import percent

_MOST_PASSAGES = 10
_EXCERPT_CHARACTERS = 400


def notebook_view(result: PassageResult[Any]) -> str:
    numbers = result.passages.most_telling(_MOST_PASSAGES)
    columns = result.rows(numbers.tolist())
    rows = [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]
    sides = excerpts(result.passages, result.passages.take(numbers), _EXCERPT_CHARACTERS)
    return render(
        "align-notebook.html", run=result, percent=percent, rows=list(zip(rows, sides, strict=True))
    )


VIEWS = PLAIN._replace(notebook=notebook_view, files={".html": align_page})
