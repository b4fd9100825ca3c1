"""The first rows of any table, for a notebook."""

from collections.abc import Sequence

from retold.render.outputs import Table
from retold.render.pages import render

_MOST_ROWS = 20


def table_view(table: Table, headline: str, advice: str = "", notes: Sequence[str] = ()) -> str:
    columns = table.rows(range(min(len(table), _MOST_ROWS)))
    return render(
        "table-notebook.html",
        headline=headline,
        advice=advice,
        notes=notes,
        names=table.schema,
        rows=list(zip(*(columns[name] for name in table.schema), strict=True)),
        count=len(table),
    )
