"""The terminal view of near-duplicates: the largest groups, with their least similar members."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from retold.render.metadata import described, opening
from retold.results.duplicates import Duplicates
from retold.results.wording import counted, printable, similarity_figure

_MOST_GROUPS = 10
_MOST_MEMBERS = 4


def show_duplicates(result: Duplicates) -> None:
    console = Console()
    largest = result.largest(_MOST_GROUPS, _MOST_MEMBERS)
    keepers = result.sources.documents(group.keeper for group in largest)
    outside = "earlier" if result.is_after else "reference"
    for group in largest:
        role = "kept" if group.keeper < result.input_count else outside
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(justify="right", width=9)
        table.add_column(ratio=1, overflow="fold")
        table.add_row(Text(role, "green"), Text(printable(result.ids[group.keeper]), "bold"))
        keeper = keepers[group.keeper]
        for line in filter(None, [described(keeper.metadata), opening(keeper.text)]):
            table.add_row("", Text(printable(line), "dim", no_wrap=True, overflow="ellipsis"))
        for member, similarity in group.weakest:
            figure = Text(similarity_figure(similarity), "yellow")
            table.add_row(figure, Text(printable(result.ids[member])))
        if rest := group.dropped - len(group.weakest):
            table.add_row("", Text(f"and {rest:,} more", "dim"))
        console.print(table, "")
    if sum(len(group.weakest) for group in largest) < result.groups.dropped.sum():
        console.print(
            f"Shown: {len(largest)} of {counted(len(result.groups.sizes), 'group')}, "
            "largest first. For more, add -o report.html or -o groups.csv.",
            highlight=False,
        )
