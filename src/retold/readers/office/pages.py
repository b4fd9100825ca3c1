"""The text of HTML that is a part of a document. All of it counts, unless its styles hide it."""

import re

from retold.readers.mail.visible import visible_page
from retold.readers.markup.raised import shifted_in_html

_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][\w:-]*+)((?:\s[^<>]*)?)/>", re.IGNORECASE)
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[|\]\]>")
# Readings above characters, and second copies of formulas.
_NOT_TEXT = "rt, rp, annotation, annotation-xml {display: none}"
_APART = re.compile(r"<(?=/?(?:figcaption|figure|caption)\b)", re.IGNORECASE)


def shown_text(markup: str, css: str = "") -> str:
    # To an HTML parser, XHTML's `<span hidden="" />` would stay open.
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", _CHARACTER_DATA.sub("", markup))
    markup = shifted_in_html(markup)
    return visible_page(f"<style>{_NOT_TEXT}\n{css}</style>{_APART.sub('<br><', markup)}").text
