"""A small pair of editions with every kind of link."""

from prose import Prose

prose = Prose(7)
ONE, TWO, THREE, FOUR, FIVE, SIX, SEVEN, GONE, NEW = (f"{prose(30)}." for _ in range(9))
A = {
    "same": ONE,
    "moves": SEVEN,
    "whole": f"{TWO} {THREE}",
    "gone": GONE,
    "first": FOUR,
    "second": FIVE,
    "draft": SIX,
}
B = {
    "kept": ONE,
    "left": TWO,
    "right": THREE,
    "both": f"{FOUR} {FIVE}",
    "final": prose.reworded(SIX, 0.4),
    "new": NEW,
    "moved": SEVEN,
}
LINKS = [
    ("same", "kept", "same", False),
    ("moves", "moved", "same", True),
    ("whole", "left", "split", False),
    ("whole", "right", "split", False),
    ("gone", None, "dropped", False),
    ("first", "both", "merged", False),
    ("second", "both", "merged", False),
    ("draft", "final", "revised", False),
    (None, "new", "added", False),
]


def tei(units, ids=True):
    body = "\n".join(
        f'<p xml:id="{name}">{text}</p>' if ids else f"<p>{text}</p>"
        for name, text in units.items()
    )
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>\n{body}\n</body></text></TEI>'


def written(folder, a=A, b=B, ids=True):
    paths = folder / "a.xml", folder / "b.xml"
    for path, units in zip(paths, (a, b), strict=True):
        path.write_text(tei(units, ids), "utf-8")
    return paths


def summary(links):
    return [(link.a, link.b, link.kind, link.moved) for link in links]


def pairs(links):
    return {(link.a, link.b) for link in links if link.a and link.b}
