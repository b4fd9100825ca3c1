"""Rewrites XHTML so that an HTML parser reads it as an XML parser would.

`<title/>` becomes `<title></title>`, and CDATA sections become escaped text. An XML parser cannot
be used instead, because much of what calls itself XHTML is not well formed.
"""

import re
from html import escape

_VOID_NAMES = "area base br col embed hr img input link meta param source track wbr"
VOID = frozenset(_VOID_NAMES.split())
"""The HTML elements that have no content and no end tag."""
_DECLARED = re.compile(r"<\?xml\s|w3\.org/1999/xhtml|//DTD XHTML")
_DECLARATION_WITHIN = 2048
# An HTML parser leaves these open when they close themselves, and they then take in the rest of the
# page. So they are rewritten even in a page that does not call itself XHTML.
_SWALLOWING = "title|script|style|textarea|iframe|noscript|template|object|video|audio|select"
_HARMFUL_IN_HTML = re.compile(rf"<(?:{_SWALLOWING})\b[^<>]*+(?<=/)>")
_ATTRIBUTES = r"""(?:\s++[^\s<>/=]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))?+)*+\s*+"""
_TOKEN = re.compile(
    r"<(?:!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    rf"|(?=[^<>]*+(?<=/)>)(?P<name>[a-zA-Z][\w:.-]*+){_ATTRIBUTES}/>"
    # Comments, scripts and styles are matched to pass over them: they hold no real tags.
    r"|!--.*?(?:-->|\Z)|(?P<raw>script|style|SCRIPT|STYLE)\b(?:[^<]++|<(?!/(?i:(?P=raw))))*+)",
    re.DOTALL,
)


def as_html(markup: str, is_xhtml: bool = False) -> str:
    needs_it = (
        is_xhtml
        or _DECLARED.search(markup, 0, _DECLARATION_WITHIN)
        or _HARMFUL_IN_HTML.search(markup)
    )
    return _TOKEN.sub(_rewritten, markup) if needs_it else markup


def _rewritten(token: re.Match[str]) -> str:
    if token["text"] is not None:
        return escape(token["text"], quote=False)
    name = token["name"]
    return f"{token[0][:-2]}></{name}>" if name and name.lower() not in VOID else token[0]
