"""The terminal views of `trim` and `decontaminate`."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from retold.results.leaks import Leaks
from retold.results.trimming import Trimming
from retold.results.wording import counted, percent, printable, shortened

_MOST_SHOWN, _LONGEST_TEXT = 10, 200


def show_trimming(result: Trimming) -> None:
    console, spans = Console(), result.most_repeated(_MOST_SHOWN)
    for span in spans:
        title = f"{counted(span.cuts, 'cut')} of {counted(span.words, 'word')}"
        share = percent(span.cuts * span.words / result.words)
        _show(console, share, f"{title}, first in {span.source}", [("", span.text)])
    if (shown := sum(span.cuts for span in spans)) < len(result):
        _say_more(console, f"{shown:,} of {counted(len(result), 'cut')}", "cuts.csv")


def show_leaks(result: Leaks) -> None:
    console, examples = Console(), result.examples(_MOST_SHOWN)
    for leak, records, texts in examples:
        others = f" and {records - 1:,} more" * (records > 1)
        title = f"{leak.item} of {leak.benchmark}, in {leak.id}{others}"
        _show(
            console, percent(leak.share), title, list(zip(("item", "record"), texts, strict=True))
        )
    if len(examples) < len(result):
        _say_more(console, f"{len(examples)} of {counted(len(result), 'leak')}", "leaks.csv")


def _show(console: Console, figure: str, title: str, texts: Sequence[tuple[str, str]]) -> None:
    table = Table.grid(padding=(0, 2), expand=True)
    table.add_column(justify="right", width=9)
    table.add_column(ratio=1, overflow="fold")
    table.add_row(Text(figure, "yellow"), Text(printable(title), "bold"))
    for label, text in texts:
        line = shortened(printable(text[: 10 * _LONGEST_TEXT]).strip(), _LONGEST_TEXT)
        table.add_row(Text(label, "dim"), Text(line))
    console.print(table, "")


def _say_more(console: Console, shown: str, file: str) -> None:
    console.print(Text(f"Shown: {shown}. For more, add -o report.html or -o {file}."))
