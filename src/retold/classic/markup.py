"""Extracts the text of XML or HTML, and maps ranges of it back to offsets in the source."""

import html
import re
from xml.parsers import expat

import numpy as np

from retold.model.arrays import Int32s, Int64s, bounds_of
from retold.model.errors import InputError

_QUOTED = r""""[^"<]*+"|'[^'<]*+'"""
# Each alternative that opens also takes the rest of the text if it never closes: no backtracking.
_COMMENT, _INSTRUCTION = r"<!--.*?(?:-->|\Z)", r"<\?.*?(?:\?>|\Z)"
_SUBSET = rf"""\[(?:{_COMMENT}|{_INSTRUCTION}|"[^"]*+"|'[^']*+'|[^\]])*+\]?"""
_MARKUP = re.compile(
    rf"""(?P<tag>{_COMMENT}|{_INSTRUCTION}|</?[\w:](?:{_QUOTED}|[^<>])*+>
        |<!(?i:DOCTYPE)(?:"[^"]*+"|'[^']*+'|{_SUBSET}|[^>])*+>?)
    |<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)
    |(?P<reference>&\#?[\w.:-]{{1,40}};)""",
    re.DOTALL | re.VERBOSE,
)
_BARE_AMPERSAND = re.compile(r"&(?!#?[\w.:-]+;)")
_OPENS_DOCUMENT = re.compile(
    r"\ufeff?(?:\s|<!--.*?-->|<\?(?!xml\s).*?\?>)*+<(?:\?xml|!DOCTYPE)", re.S
)
_WRAPPER = "retold.fragment"


class Markup:
    """The text of a source, and where its tags are.

    In `text`, a tag is one space, and a reference or a CDATA section is what it stands for.
    """

    def __init__(self, source: str) -> None:
        pieces, edges, tags = [], [0], []
        for match in _MARKUP.finditer(source):
            pieces.append(source[edges[-1] : match.start()])
            if match["tag"]:
                tags.append(match.span())
                pieces.append(" ")
            else:
                pieces.append(html.unescape(match[0]) if match["reference"] else match["literal"])
            edges += match.span()
        pieces.append(source[edges[-1] :])
        self.text = "".join(pieces)
        self.tags: Int64s = np.array(tags, np.int64).reshape(-1, 2)
        """The start and end of each tag in the source."""
        self._source_edges = np.array([*edges, len(source)])
        self._text_edges = bounds_of(list(map(len, pieces)))

    def in_source(self, starts: Int32s, ends: Int32s) -> tuple[Int32s, Int32s]:
        """Converts ranges of `text` into ranges of the source.

        A range that touches a reference or a CDATA section takes in all of it.
        """
        first = np.searchsorted(self._text_edges, starts, "right") - 1
        last = np.searchsorted(self._text_edges, ends, "left") - 1
        # The pieces alternate between text and markup, so the odd ones are markup.
        source, text = self._source_edges, self._text_edges
        moved_starts = source[first] + np.where(first % 2, 0, starts - text[first])
        moved_ends = np.where(last % 2, source[last + 1], source[last] + ends - text[last])
        return moved_starts.astype(np.int32), moved_ends.astype(np.int32)


def check_well_formed(source: str, name: str) -> None:
    """Raises `InputError` unless the source is well-formed XML. `name` is for the message.

    A fragment will do: text and elements side by side. So will a bare `&`, as in `you & I`.
    """
    opening, closing = (
        ("", "") if _OPENS_DOCUMENT.match(source) else (f"<{_WRAPPER}>", f"</{_WRAPPER}>")
    )
    parser = expat.ParserCreate("utf-8")
    # With these two, entities that the text names are neither looked up nor expanded.
    parser.UseForeignDTD(True)
    parser.DefaultHandler = lambda data: None
    try:
        wrapped = opening + _BARE_AMPERSAND.sub("_", source) + closing
        parser.Parse(wrapped.encode("utf-8", "replace"), True)
    except expat.ExpatError as error:
        column = error.offset + 1 - (len(opening) if error.lineno == 1 else 0)
        at_end = parser.ErrorByteIndex >= len(wrapped.encode("utf-8", "replace")) - len(closing)
        problem = "a tag is never closed" if at_end else expat.ErrorString(error.code)
        place = f"line {error.lineno}, column {column}"
        raise InputError(f"The {name} is not well-formed XML: {problem}, at {place}.") from None
