"""Reads hOCR, which is HTML whose classes mark the pages, lines and words."""

import re
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser

from retold.readers.document import Reading, ReadSettings, Source, UnreadableError, wrong_format
from retold.readers.markup.parsing import too_deep
from retold.readers.markup.superscripts import as_super_or_subscript
from retold.readers.markup.xhtml import VOID
from retold.readers.plain import whole_text
from retold.readers.scans.lines import Page, document_of, numbered, whole_number
from retold.readers.tags import split_at_uncounted

_PAGE, _BLOCK, _LINE, _WORD, _HIDDEN, _RAISED, _LOWERED, _OTHER = range(8)
_LINES = "ocr_line ocrx_line ocr_header ocr_footer ocr_caption ocr_textfloat ocr_pageno"
_CLASSES = {
    "ocr_page": _PAGE,
    **dict.fromkeys(["ocr_par", "ocr_carea", "ocr_column", "ocrx_block"], _BLOCK),
    **dict.fromkeys(_LINES.split(), _LINE),
    **dict.fromkeys(["ocrx_word", "ocr_word"], _WORD),
}
_TAGS = {
    **dict.fromkeys(["p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "td", "th", "li"], _BLOCK),
    **dict.fromkeys(["title", "script", "style", "del"], _HIDDEN),
    "sup": _RAISED,
    "sub": _LOWERED,
}
# The ids under which Tesseract lists the letters that it considered.
_REJECTED = ("lstm_choices_", "choice_", "timestep", "symbol_")
_PAGE_NUMBER = re.compile(r"""\b([lp])pageno\s+["']?([^\s;"']+)""")


def read_hocr(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    markup = yield from whole_text(source, settings)
    parser = _Parser(settings)
    pieces = split_at_uncounted(markup, settings.start_tags, settings.omit_tags, re.IGNORECASE)
    try:
        for number, piece in enumerate(pieces):
            parser.is_omitting = number % 2 == 1
            parser.feed(piece)
    except AssertionError as error:  # how the library refuses a malformed declaration
        raise UnreadableError(f"broken hOCR at line {parser.getpos()[0]}: {error}") from None
    if markup.strip() and not parser.is_hocr:
        raise wrong_format("hOCR", "a page with no ocr_page")
    if any(parser.inside[kind] for kind in (_PAGE, _LINE, _WORD)):
        raise UnreadableError(f"broken hOCR at line {parser.getpos()[0]}: cut short")
    yield document_of(source.name, numbered(parser.pages))


class _Parser(HTMLParser):
    """Collects pages of lines. Unlike a browser's parser, it understands XHTML's `<title/>`."""

    def __init__(self, settings: ReadSettings) -> None:
        super().__init__()
        self.pages: list[Page] = []
        self.is_hocr = self.is_omitting = False
        self._settings = settings
        self._open: list[tuple[str, int]] = []
        self.inside: Counter[str | int] = Counter()
        """How many elements are open, counted both by tag and by kind."""
        self._line: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in VOID:
            self._boundary(_LINE if tag == "br" else _OTHER)
            return
        attributes = {name: value or "" for name, value in attrs}
        kinds = [_CLASSES[name] for name in attributes.get("class", "").split() if name in _CLASSES]
        self.is_hocr |= bool(kinds)
        kind = min(kinds, default=_TAGS.get(tag, _OTHER))
        if not kinds and self.inside[_WORD] and attributes.get("id", "").startswith(_REJECTED):
            kind = _HIDDEN
        if tag == "p" and self._open and self._open[-1][0] == "p":
            self.handle_endtag("p")  # which HTML lets one leave out
        self._boundary(kind)
        if kind == _PAGE:
            numbers = dict(_PAGE_NUMBER.findall(attributes.get("title", "")))
            self.pages.append(Page([[]], numbers.get("l", ""), whole_number(numbers.get("p")) + 1))
        self._open.append((tag, kind))
        self.inside.update((tag, kind))
        if len(self._open) > self._settings.max_depth:
            raise too_deep(self._settings)

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while closed != tag and self.inside[tag]:
            closed, kind = self._open.pop()
            self.inside[closed] -= 1
            self.inside[kind] -= 1
            self._boundary(kind)

    def handle_data(self, data: str) -> None:
        inside = self.inside
        if inside[_HIDDEN] or self.is_omitting or not (self.pages or inside[_LINE] + inside[_WORD]):
            return
        if inside[_WORD] and "\n" in data:  # indentation around a letter or a style
            data = data.strip()
        if inside[_RAISED] or inside[_LOWERED]:
            data = as_super_or_subscript(data, bool(inside[_RAISED]))
        self._line.append(data)

    def _boundary(self, kind: int) -> None:
        """Handle the start or end of an element, which may end the current word, line or block."""
        if kind == _WORD:
            self._line.append(" ")
        elif kind <= _LINE:
            line = "".join(self._line).strip()
            self._line.clear()
            if line and not self.pages:
                self.pages.append(Page([[]]))
            if line:
                self.pages[-1].blocks[-1].append(line)
            if kind != _LINE and self.pages and self.pages[-1].blocks[-1]:
                self.pages[-1].blocks.append([])
