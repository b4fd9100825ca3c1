"""Writes trees of reprints as GEXF and GraphML: a node for each printing, an edge to each child."""

from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from retold.readers.dates import iso_day
from retold.render.xml import DECLARATION, element, lines, xml_safe
from retold.results.reprints import Reprints, Witness
from retold.version import __version__

TITLE = "Reprints traced by retold"
# Gephi reserves the names id, label, start and end.
_COLUMNS = {
    "node": {
        "document": "string",
        "family": "long",
        "start_offset": "long",
        "end_offset": "long",
        "date": "string",
        "year": "long",
        "series": "string",
    },
    "edge": {"confidence": "double", "changes": "long", "delay": "double", "order": "string"},
}


def gexf(result: Reprints, _: Path) -> str:
    def values(kind: str, each: Witness) -> str:
        elements = (
            element("attvalue", {"for": name, "value": v})
            for name, v in _values(result, kind, each)
        )
        return element("attvalues", {}, "".join(elements))

    parts = [
        element(
            "attributes",
            {"class": kind},
            lines(
                element("attribute", {"id": n, "title": n, "type": t}) for n, t in columns.items()
            ),
        )
        for kind, columns in _COLUMNS.items()
    ]
    nodes, edges = [], []
    for each in result.witnesses():
        nodes.append(
            element("node", {"id": f"p{each.number}", "label": each.row.id}, values("node", each))
        )
        if each.parent >= 0:
            edges.append(element("edge", _ends(each), values("edge", each)))
    parts += [element("nodes", {}, lines(nodes)), element("edges", {}, lines(edges))]
    meta = f"<meta><description>{TITLE}</description><creator>retold {__version__}</creator></meta>"
    graph = element("graph", {"defaultedgetype": "directed", "mode": "static"}, lines(parts))
    root = {"xmlns": "http://www.gexf.net/1.2draft", "version": "1.2"}
    return xml_safe(f"{DECLARATION}{element('gexf', root, lines([meta, graph]))}\n")


def graphml(result: Reprints, _: Path) -> str:
    def values(kind: str, each: Witness) -> str:
        return "".join(
            element("data", {"key": name}, escape(v)) for name, v in _values(result, kind, each)
        )

    keys = [
        element("key", {"id": name, "for": kind, "attr.name": name, "attr.type": value_type})
        for kind, columns in [("node", {"label": "string"}), *_COLUMNS.items()]
        for name, value_type in columns.items()
    ]
    nodes, edges = [], []
    for each in result.witnesses():
        label = element("data", {"key": "label"}, escape(each.row.id))
        nodes.append(element("node", {"id": f"p{each.number}"}, label + values("node", each)))
        if each.parent >= 0:
            edges.append(element("edge", _ends(each), values("edge", each)))
    graph = element("graph", {"edgedefault": "directed"}, lines([*nodes, *edges]))
    root = {"xmlns": "http://graphml.graphdrawing.org/xmlns"}
    content = lines([f"<desc>{TITLE}</desc>", *keys, graph])
    return xml_safe(f"{DECLARATION}{element('graphml', root, content)}\n")


def _ends(each: Witness) -> dict[str, str]:
    return {"id": f"e{each.number}", "source": f"p{each.parent}", "target": f"p{each.number}"}


def _values(result: Reprints, kind: str, each: Witness) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each known attribute of a printing's node or edge."""
    row, day = each.row, iso_day(result.printings.periods.start.item(each.number))
    values: dict[str, list[object]] = {
        "node": [
            row.id,
            row.family,
            row.start,
            row.end,
            row.date,
            day and int(day[:-6]),
            each.series,
        ],
        "edge": [row.confidence, row.changes, each.delay, each.order],
    }
    named = zip(_COLUMNS[kind], values[kind], strict=True)
    return ((name, str(value)) for name, value in named if value not in (None, ""))
