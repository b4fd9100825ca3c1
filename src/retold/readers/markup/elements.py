"""The names of elements, by what they mean for the text."""

from retold.readers.markup.layout import LINE, PARAGRAPH
from retold.readers.markup.parsing import Root

WORKS = ("TEI", "TEI.2")
CORPORA = ("teiCorpus", "teiCorpus.2")

_PARAGRAPHS = """p ab head div div0 div1 div2 div3 div4 div5 div6 div7 lg sp list table text front
body back group floatingText figure opener closer argument epigraph trailer byline titlePage
titlePart docImprint castList postscript entry u para simpara section sec chapter blockquote
abstract h1 h2 h3 h4 h5 h6"""
_LINES = "l speaker item row dateline salute signed castItem addrLine line li tr br listitem"
_SPACED = "cell stage label space td th"
_IN_WORDS = """hi seg c m unclear supplied add corr reg sic orig abbr damage restore emph lem rdg
mod retrace anchor span b i em strong italic bold sc emphasis"""
AROUND = {
    name: sign
    for names, sign in [(_PARAGRAPHS, PARAGRAPH), (_LINES, LINE), (_SPACED, " "), (_IN_WORDS, "")]
    for name in names.split()
}
RUNNING_TEXT = ("p", "ab", "l", "head", "para", "simpara")

LEFT_OUT = ("teiHeader", "fw", "del", "figDesc", "standOff", "metamark", "binaryObject", "listApp")
# Elsewhere these are ordinary words, and name ordinary text.
LEFT_OUT_OF_TEI = ("desc", "facsimile", "surplus", "index", "certainty", "wit", "witDetail")
CODE = ("script", "style")
NOTES = ("note", "footnote", "fn")

PREFERRED_READINGS = ("corr", "reg", "expan", "lem")
VARIANTS = ("lem", "rdg", "rdgGrp")
EDITED = (*PREFERRED_READINGS, "sic", "orig", "abbr")


def is_tei(root: Root, markup: str) -> bool:
    """A chapter in a file of its own has only the namespace; a work may come in a wrapper."""
    has_namespace = any("tei-c.org" in namespace for namespace in root.namespaces)
    return root.name in WORKS + CORPORA or has_namespace or "<teiHeader" in markup
