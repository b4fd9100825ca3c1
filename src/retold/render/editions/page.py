"""The report on two editions, which shows them in parallel."""

from pathlib import Path

from retold.render.editions.tei import stand_off
from retold.render.editions.views import Views
from retold.render.notebook import PLAIN
from retold.render.pages import render
from retold.results.editions import KINDS, EditionLinks


def editions_page(result: EditionLinks, path: Path) -> str:
    views = Views(result.collation)
    data = {"rows": list(map(views.row, result.collation.rows)), "overview": views.overview()}
    return render("editions/report.html", run=result, data=data, kinds=KINDS)


VIEWS = PLAIN._replace(files={".html": editions_page, ".xml": stand_off})
