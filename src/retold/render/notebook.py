"""The first rows of any result, for a notebook."""

from typing import Any

from retold.render.pages import render
from retold.results.base import Result, Views

_MOST_ROWS = 20


def table_view(result: Result[Any]) -> str:
    columns = result.rows(range(min(len(result), _MOST_ROWS)))
    return render(
        "table-notebook.html",
        headline=result.headline(),
        advice=result.hint(),
        notes=result.notes,
        names=result.schema,
        rows=list(zip(*(columns[name] for name in result.schema), strict=True)),
        count=len(result),
    )


PLAIN = Views(table_view)
"""For a result that is only a table."""
