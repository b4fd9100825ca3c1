"""The HTML report of reprints, and the list of file formats that `Reprints` can be written in."""

import math
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from retold.model.arrays import Int64s
from retold.readers.dates import DAY, iso_day
from retold.render.metadata import described, opening, without_time
from retold.render.pages import render, table_view
from retold.render.reprints.apparatus import apparatus
from retold.render.reprints.graphs import gexf, graphml
from retold.reprints.collation import collate
from retold.results.base import Views
from retold.results.reprints import Reprints
from retold.results.wording import short_names
from retold.text.sentences import sentence_starts

MOST_WORDS = 4_000_000
"""The limit on the words of all printings in a report. Browsers are slow to open more."""
_SHORTEST_LINE, _LONGEST_LINE = 100, 600


def page(result: Reprints, _: Path) -> str:
    families = [_family(result, *chosen) for chosen in _families_that_fit(result)]
    printings = [each for family in families for each in family["printings"]]
    for each, name in zip(printings, short_names([each["id"] for each in printings]), strict=True):
        each["name"] = name
    data = {"families": families, "copying": list(map(astuple, result.copying))}
    return render("reprints/report.html", run=result, data=data, shown=len(printings))


def _families_that_fit(result: Reprints) -> Iterator[tuple[int, int]]:
    """Yield the number of each family to show, and how many of its printings fit.

    A family may use three quarters of the words that are left, and needs at least two printings.
    """
    printings, budget = result.printings, MOST_WORDS
    words = printings.spans.end - printings.spans.start
    for family in range(result.family_count):
        sums = np.cumsum(words[slice(*printings.bounds[family : family + 2])])
        if (count := int(sums.searchsorted(budget * 3 // 4, "right"))) > 1:
            budget -= sums.item(count - 1)
            yield family + 1, count


def _family(result: Reprints, number: int, count: int) -> dict[str, Any]:
    family, periods, settings = result.family(number), result.printings.periods, result.settings
    first, printings = family[0].number, []
    collated = collate(result.trees, number - 1, _line_starts(family[0].text))
    for each, readings in zip(family[:count], collated, strict=False):
        row, runner_up = each.row, int(result.descent["runner_up"][each.number])
        period = [column.item(each.number) / DAY for column in periods]
        besides = filter(None, [settings.date_field, settings.series])
        printings.append(
            {
                "id": row.id,
                "start": row.start,
                "end": row.end,
                "date": without_time(row.date or ""),
                "period": None if math.isinf(period[0]) else period,
                "day": iso_day(periods.start.item(each.number)),
                "series": each.series,
                "about": " · ".join(
                    filter(
                        None,
                        [
                            described(each.document.metadata, besides),
                            each.document.locate(row.start),
                        ],
                    )
                ),
                "parent": each.parent - first if each.parent >= 0 else None,
                "runnerUp": runner_up - first if min(runner_up, each.parent) >= 0 else None,
                "confidence": row.confidence,
                "order": each.order,
                "delay": each.delay,
                "text": each.text,
                "lines": readings.places.tolist(),
                "changes": readings.changes.tolist(),
                "support": readings.support.tolist(),
            }
        )
    return {
        "number": number,
        "size": len(family),
        "opening": opening(family[0].text),
        "printings": printings,
    }


def _line_starts(text: str) -> Int64s:
    """Return the offsets at which the table of versions starts a line: at sentences, if any."""
    starts = [0]
    for start in [*sentence_starts(text).tolist(), len(text)]:
        starts += range(starts[-1] + _LONGEST_LINE, start - _SHORTEST_LINE, _LONGEST_LINE)
        if starts[-1] + _SHORTEST_LINE <= start < len(text):
            starts.append(start)
    return np.array(starts[1:], np.int64)


VIEWS = Views(
    table_view, files={".html": page, ".gexf": gexf, ".graphml": graphml, ".xml": apparatus}
)
