"""A text with its id and metadata."""

from bisect import bisect_right
from operator import itemgetter
from typing import Any

import msgspec

from retold.model.lines import line_at


class Document(msgspec.Struct, frozen=True):
    """A text with its id. Offsets in results count code points of `text`."""

    id: str
    text: str
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    place: str = ""
    """Where it was read, such as `letters.jsonl:12`."""
    locators: tuple[tuple[int, str], ...] = ()
    """Pairs of an offset and a label, such as a page, by ascending offset. A label says where in
    the source the text from that offset on stands."""
    line_counts: tuple[int, ...] = ()
    """For a plain text file, the table from which `locate` computes line numbers."""
    block_quotations: tuple[tuple[int, int], ...] = ()
    """The ranges of `text` that the file marks as block quotations. An index does not keep them."""

    @property
    def has_locators(self) -> bool:
        return bool(self.locators or self.line_counts)

    def locate(self, offset: int) -> str:
        """A text file's line, a PDF's page, the nearest page break and id in XML; or ""."""
        if self.line_counts:
            return f"line {line_at(self.text, self.line_counts, offset)}"
        found = bisect_right(self.locators, offset, key=itemgetter(0))
        return self.locators[found - 1][1] if found else ""
