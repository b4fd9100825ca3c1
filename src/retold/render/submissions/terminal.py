"""The terminal view of a checked class: the submissions, with the most reused text first."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from retold.results.submissions import CheckedClass
from retold.results.wording import percent, printable, short_names

_MOST_ROWS = 30


def show_class(result: CheckedClass) -> None:
    """Print the first rows, and every later row that has a problem."""
    rows = list(result)
    names = dict(zip((row.id for row in rows), short_names([row.id for row in rows]), strict=True))
    numbers = (Column(title, justify="right") for title in ("Words", "Reused", "Quoted"))
    table = Table(
        Column("Submission", overflow="fold"),
        *numbers,
        Column("Closest match", overflow="fold"),
        box=None,
    )
    for row in (row for n, row in enumerate(rows) if n < _MOST_ROWS or row.problem):
        closest = row.top_source or ""
        last = Text(printable(names.get(closest) or closest.rpartition("/")[2]))
        last.append("\n" * bool(closest and row.problem) + printable(row.problem or ""), "yellow")
        shares = ("–" if share is None else percent(share) for share in (row.reused, row.quoted))
        table.add_row(Text(printable(names[row.id])), f"{row.words:,}", *shares, last)
    console = Console()
    console.print(table)
    shown = f"Shown: {table.row_count:,} of {len(rows):,}. " * (table.row_count < len(rows))
    console.print(f"{shown}To read the matching text, add -o class.html.", highlight=False)
