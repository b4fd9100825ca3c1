"""Graphs are read back with networkx, and the apparatus gives back each witness."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest
from reprint_pages import Press, pages_of
from stories import dated, lineage

import retold

SCHEMA = Path(__file__).parents[2] / "build/tei/schemas/tei_all.rng"
TEI = "{http://www.tei-c.org/ns/1.0}"
ODD = '<b a="1">&\x01é'


@pytest.fixture
def result(prose):
    texts = lineage(prose)
    texts[ODD] = texts.pop("d").replace("quixotry65", "<i>&\x02quixotry")
    dates = "1850-01-01", "1850-01-11", "1850", None
    return retold.trace(dated(texts, *dates, papers=["Star", ODD, "", "Star"]), series="paper")


@pytest.mark.parametrize(
    ("name", "read"), [("a.gexf", nx.read_gexf), ("a.graphml", nx.read_graphml)]
)
def test_a_graph_has_the_rows(result, tmp_path, name, read):
    result.write(tmp_path / name)
    graph, odd = read(tmp_path / name), ODD.replace("\x01", "\ufffd")
    nodes = {node["label"]: node for node in graph.nodes.values()}
    edges = {
        tuple(graph.nodes[n]["document"] for n in ends): edge for ends, edge in graph.edges.items()
    }
    assert graph.is_directed()
    assert edges.keys() == {("a", "b"), ("a", "c"), ("b", odd)}
    assert [nodes["b"][key] for key in ("family", "year", "series")] == [1, 1850, odd]
    assert [edges["a", "b"][key] for key in ("changes", "delay", "order")] == [3, 10, "dated"]
    assert edges["b", odd]["confidence"] == result[-1].confidence
    assert ("date" in nodes[odd], "delay" in edges["a", "c"]) == (False, False)


def test_each_witness_can_be_read_from_the_apparatus(prose, tmp_path):
    press = Press(small_edits=0, extracts=0.3, printings=(4, 12))
    pages, _ = pages_of(prose.words(5000), 6, press, 1)
    result = retold.trace([retold.Document(p["id"], p["text"], {"date": p["date"]}) for p in pages])
    result.write(tmp_path / "a.xml")
    blocks, wrong = list(ElementTree.parse(tmp_path / "a.xml").iter(f"{TEI}ab")), []
    for each in result.witnesses():
        block = blocks[each.row.family - 1]
        text = block.text or ""
        for entry in block:
            [reading] = [rdg for rdg in entry if f"#p{each.number}" in rdg.get("wit").split()]
            text += (reading.text or "") + (entry.tail or "")
        # A printing's loose ends are not collated.
        if " ".join(each.text.split()[5:-5]) not in " ".join(re.findall(r"\w+", text)):
            wrong.append(each.number)
    assert (len(result) > 30, wrong) == (True, [])


def test_the_apparatus_is_valid_tei(result, needs, tmp_path):
    needs(shutil.which("jing"), "jing on the PATH")
    needs(SCHEMA.exists(), f"the TEI schema at {SCHEMA}")
    files = [tmp_path / "a.xml", tmp_path / "empty.xml"]
    result.write(files[0])
    retold.trace(["one", "two"]).write(files[1])
    done = subprocess.run(["jing", SCHEMA, *files], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
