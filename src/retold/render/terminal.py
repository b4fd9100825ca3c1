"""Shows tables, documents and campaigns on a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table as Drawing
from rich.text import Text

from retold.render.metadata import described
from retold.results.base import Listing, Result
from retold.results.documents import DocumentTable
from retold.results.wording import counted, printable, shortened, similarity_figure

if TYPE_CHECKING:
    from retold.results.mail import Campaigns


_MOST_ROWS = 200
_PROSE = ("title", "author", "subject", "text")
_LABELS = ("number", "campaign", "group")
_QUANTITIES = ("expected", "delay")
_LONGEST_PROSE = 60

_MOST_CAMPAIGNS = 30


def show_table(
    table: Result[Any], most: int = _MOST_ROWS, only: Sequence[str] = (), advice: str = "-o FILE"
) -> None:
    """Print the first `most` rows, without empty columns. `advice` says how to get the rest."""
    columns = table.rows(range(min(len(table), most)))
    names = [
        name for name in only or table.schema if any(v not in (None, "", []) for v in columns[name])
    ]
    drawing, console = Drawing(box=None, pad_edge=False, header_style="dim"), Console()
    for name in names:
        is_text = table.schema[name] not in (int, float, bool)
        drawing.add_column(
            name, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
        )
    for row in zip(*(columns[name] for name in names), strict=True):
        drawing.add_row(*(Text(_cell(*cell)) for cell in zip(names, row, strict=True)))
    if names:
        console.print(drawing)
    if len(table) > most:
        console.print(
            Text(f"Shown: {most} of {counted(len(table), 'row')}. For all, add {advice}.")
        )


def show_documents(table: DocumentTable) -> None:
    console = Console(soft_wrap=True)
    for document in table.documents():
        console.print(Text(printable(document.id), "bold green"))
        if about := described(document.metadata):
            console.print(Text(printable(about), "dim"))
        print(*map(printable, document.text.splitlines()), "", sep="\n", flush=True)


def _cell(name: str, value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:,.1f}" if name in _QUANTITIES else similarity_figure(value)
    text = (
        f"{value:,}"
        if type(value) is int and not name.endswith(_LABELS)
        else printable(str(value or ""))
    )
    return shortened(text, _LONGEST_PROSE) if name in _PROSE else text


@dataclass(frozen=True)
class _CampaignLine:
    campaign: int
    size: int
    last_seen: str
    senders: int
    subject: str


def show_campaigns(result: "Campaigns") -> None:
    from retold.render.campaigns import cleaner_for

    lines = []
    for place, each in enumerate(result.summaries):
        senders, subject = len(each.counts("sender")), each.members[each.typical].subject or ""
        # The lines beyond those that are shown are only counted.
        subject = cleaner_for(each)(subject) if place < _MOST_CAMPAIGNS else ""
        lines.append((each.number, len(each.members), each.last.date[:10], senders, subject))
    show_table(Listing(_CampaignLine, lines, "campaign", views=result.views), _MOST_CAMPAIGNS)
