"""Reads XML of any kind. The root element shows whether it is OCR output, TEI or a TEI corpus.

With `split`, a document's title is from its header, a `title`, `headline` or TEI `head`, or a
`title` attribute. Its date is from its header, a `date`, `docDate`, `pubDate` or `published`, or a
`date` or `when` attribute. A file without the element is unreadable.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from retold.model.document import Document
from retold.model.problems import Option
from retold.readers.document import Notice, Reading, ReadSettings, Source, UnreadableError
from retold.readers.markup.elements import CORPORA, WORKS, is_tei
from retold.readers.markup.layout import PARAGRAPH
from retold.readers.markup.parsing import Attributes, Builder, local, parse, root_of, too_deep
from retold.readers.markup.tei import TextBuilder
from retold.readers.plain import whole_text
from retold.readers.scans.kinds import SCANS, scan_format
from retold.readers.scans.lines import document_of, numbered
from retold.readers.scans.tree import Scan

_MAX_NAMES_LISTED = 5
_NOTABLE_SHARE = 0.2
"""The user is told if more than this share of the text is outside the split elements."""


def read_xml(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    name = source.name
    markup = yield from whole_text(source, settings)
    root = root_of(markup)
    if scan := scan_format(root, markup) or (settings.format in SCANS and settings.format):
        yield from _read_scan(name, markup, SCANS[scan](settings), settings)
    elif settings.split or root.name in CORPORA:
        splitter = _Splitter(name, settings, is_tei(root, markup))
        notices = parse(name, markup, splitter, settings)
        if not (documents := splitter.documents()):
            raise UnreadableError("; ".join([splitter.why_none(), *(n.message for n in notices)]))
        yield from notices + splitter.notices()
        yield from documents
    else:
        builder = TextBuilder(settings, is_tei(root, markup))
        yield from parse(name, markup, builder, settings)
        yield builder.document(name, name)


def _read_scan(name: str, markup: str, scan: Scan, settings: ReadSettings) -> Iterator[Reading]:
    if settings.split and local(settings.split).lower() != "page":
        raise UnreadableError(
            "a scan splits only into pages; give ", Option("split", scan.page_element)
        )
    yield from parse(name, markup, scan, settings)
    pages = numbered(scan.pages)
    if markup.strip() and not pages:
        raise UnreadableError(f"not a scan, since it has no <{scan.page_element}>")
    if settings.split:
        yield from (document_of(f"{name}:{n}", [page]) for n, page in enumerate(pages, 1))
    else:
        yield document_of(name, pages)


class _Part(NamedTuple):
    """An open element that has a builder of its own.

    It is the whole file, a document, or a TEI work whose header gives metadata to the documents in
    it.
    """

    builder: TextBuilder
    depth: int
    slot: int | None
    """Its index among the documents, or None if it is not one."""
    line: int
    inherited: dict[str, str]
    id: list[str]
    """The pieces of its id, from an attribute or from the text of a child element."""


class _Splitter(Builder):
    """Makes many documents of one file: the works of a `teiCorpus`, or each `--split` element.

    A document inside another is not part of the outer one's text.
    """

    def __init__(self, name: str, settings: ReadSettings, is_tei: bool) -> None:
        super().__init__(settings)
        self._name = name
        self._elements = (local(settings.split),) if settings.split else WORKS
        self._parts = [_Part(TextBuilder(settings, is_tei), 0, None, 0, {}, [])]
        self._found: list[Document | None] = []
        self._names: Counter[str] = Counter()
        self._depth = self._id_depth = self._outside = 0

    def write(self, text: str) -> None:
        part = self._parts[-1]
        if self._id_depth:
            part.id.append(text)
        else:
            part.builder.write(" " if self.is_omitting else text)

    def start(self, name: str, attributes: Attributes) -> None:
        self._depth += 1
        if self._depth > self._settings.max_depth:
            raise too_deep(self._settings)
        if self._id_depth:
            return
        name, part = local(name), self._parts[-1]
        self._names[name] += 1
        if (name in self._elements or name in WORKS) and not part.builder.is_leaving_out():
            self._begin(name, attributes)
        elif self._is_id(name, part):
            self._id_depth = self._depth
            return
        builder = self._parts[-1].builder
        builder.is_omitting = self.is_omitting
        builder.start(name, attributes)

    def end(self, name: str) -> None:
        if not self._id_depth:
            builder = self._parts[-1].builder
            builder.is_omitting = self.is_omitting
            builder.end(name)
            if self._parts[-1].depth == self._depth:
                self._finish(self._parts.pop())
        elif self._id_depth == self._depth:
            self._id_depth = 0
        self._depth -= 1

    def documents(self) -> list[Document]:
        """Return the documents in the order of their start tags. Those without ids are numbered."""
        return [
            replace(found, id=found.id or f"{self._name}:{number}")
            for number, found in enumerate(filter(None, self._found), 1)
        ]

    def notices(self) -> list[Notice]:
        outside = self._outside + len(self._parts[0].builder.document("", "").text)
        total = outside + sum(len(found.text) for found in filter(None, self._found))
        if outside <= _NOTABLE_SHARE * total:
            return []
        message = f"left out the {outside / total:.0%} of its text that is in no"
        return [Notice(self._name, f"{message} <{self._elements[0]}>")]

    def why_none(self) -> str:
        """Return the message for a file in which no element to split at was found."""
        common = ", ".join(f"<{name}>" for name, _ in self._names.most_common(_MAX_NAMES_LISTED))
        advice = f"; its commonest elements are {common}" if common and self._settings.split else ""
        return f"its text has no <{self._elements[0]}> to split at{advice}"

    def _is_id(self, name: str, part: _Part) -> bool:
        is_child = part.slot is not None and self._depth == part.depth + 1
        return is_child and not part.id and name.lower() == self._settings.id_field.lower()

    def _begin(self, name: str, attributes: Attributes) -> None:
        outer, is_work = self._parts[-1], name in WORKS
        builder = TextBuilder(self._settings, outer.builder.is_tei or is_work)
        # A work inherits nothing: a corpus's header describes the corpus, and each work has its own
        # pages.
        inherited = {} if is_work else outer.inherited | outer.builder.context()
        if not is_work:
            builder.continue_page_of(outer.builder)
        slot = len(self._found) if name in self._elements else None
        self._found += [None] * (slot is not None)
        wanted = self._settings.id_field.lower()
        key = next((key for key in attributes if wanted in (key.lower(), local(key).lower())), "")
        id_pieces = [attributes[key]] if key else []
        self._parts.append(
            _Part(builder, self._depth, slot, self.position()[0], inherited, id_pieces)
        )

    def _finish(self, part: _Part) -> None:
        outer = self._parts[-1].builder
        outer.pieces.append(PARAGRAPH)
        outer.continue_page_of(part.builder)
        found = part.builder.document("".join(part.id).strip(), f"{self._name}:{part.line}")
        if part.slot is None:
            self._outside += len(found.text)
        elif found.text or part.slot == len(self._found) - 1:  # else it only wraps others
            for field, value in part.inherited.items():
                found.metadata.setdefault(field, value)
            self._found[part.slot] = found
