"""The terminal view of reprints: the largest families as trees, and who copies from whom."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from retold.render.metadata import opening, without_time
from retold.render.terminal import show_table
from retold.results.reprints import Reprints, Witness
from retold.results.wording import counted, printable, short_names

_MOST_FAMILIES, _MOST_PRINTINGS, _MOST_PAIRS = 10, 12, 10


def show_reprints(result: Reprints) -> None:
    console = Console(highlight=False)
    for number in range(1, min(result.family_count, _MOST_FAMILIES) + 1):
        family = result.family(number)
        shown = {each.number: each for each in family[:_MOST_PRINTINGS]}
        names = short_names([each.row.id for each in shown.values()])
        tree = Tree(
            Text(printable(opening(family[0].text)), "bold", no_wrap=True, overflow="ellipsis")
        )
        nodes = {
            n: Tree(_line(each, name)) for (n, each), name in zip(shown.items(), names, strict=True)
        }
        for each in shown.values():
            if each.parent < 0 or each.parent in nodes:
                nodes.get(each.parent, tree).children.append(nodes[each.number])
        if rest := len(family) - _size(tree):
            tree.add(Text(f"and {rest:,} more", "dim"))
        console.print(
            Text(f"Family {number}: {counted(len(family), 'printing')}", "green"), tree, ""
        )
    if len(result.copying):
        console.print(Text("Who copies from whom (delay in days)", "green"))
        show_table(result.copying, _MOST_PAIRS, advice="--copying FILE")
    if result.family_count > _MOST_FAMILIES:
        families = counted(result.family_count, "family", "families")
        console.print(
            f"Shown: {_MOST_FAMILIES} of {families}, largest first. For more, add -o report.html."
        )


def _size(tree: Tree) -> int:
    return sum(1 + _size(child) for child in tree.children)


def _line(each: Witness, name: str) -> Text:
    row = each.row
    facts = [without_time(row.date or "undated"), each.series, name]
    line = Text("  ".join(map(printable, filter(None, facts))))
    if row.confidence is not None:
        doubt = f", {each.order}" * (each.order != "dated")
        line.append(
            f"  {row.confidence:.0%} sure, {counted(row.changes or 0, 'change')}{doubt}", "yellow"
        )
    return line
