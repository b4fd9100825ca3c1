"""The text of HTML that is a part of a document. All of it counts, unless its styles hide it."""

import re

from retold.readers.mail.visible import visible_page
from retold.readers.markup.raised import shifted_in_html
from retold.readers.markup.xhtml import as_html

# These marks are left in a style sheet, where they would spoil a rule.
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[|\]\]>")
# Readings above characters, and second copies of formulas.
_NOT_TEXT = "rt, rp, annotation, annotation-xml {display: none}"
_APART = re.compile(r"<(?=/?(?:figcaption|figure|caption)\b)", re.IGNORECASE)


def shown_text(markup: str, css: str = "") -> str:
    markup = shifted_in_html(_CHARACTER_DATA.sub("", as_html(markup, is_xhtml=True)))
    return visible_page(f"<style>{_NOT_TEXT}\n{css}</style>{_APART.sub('<br><', markup)}").text
